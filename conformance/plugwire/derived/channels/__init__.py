"""A module for each binding, which carries the messages of any protocol."""
