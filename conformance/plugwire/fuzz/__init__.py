"""Fuzzing over the wire, for a testee in any language: docs/guides/wire-fuzzing.md."""
