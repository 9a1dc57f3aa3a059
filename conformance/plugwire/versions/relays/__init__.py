"""Stands between a real plugin and a real host, and reads what they say to each other."""
