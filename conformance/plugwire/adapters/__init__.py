"""Stand-ins for editors, under which a plugin runs unmodified."""
