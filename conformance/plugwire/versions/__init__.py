"""The checks of spec/versioning.md, for any protocol that declares a handshake."""
