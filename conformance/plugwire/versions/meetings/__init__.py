"""A module for each binding that has a handshake, which meets a testee as some version."""
