"""Meets a testee as a peer of another version, and pairs real builds: spec/versioning.md."""
