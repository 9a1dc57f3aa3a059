"""Plays one role of a protocol for as long as it is wanted."""
