"""Records what a real plugin and its real host say to each other, and judges that afterwards."""
