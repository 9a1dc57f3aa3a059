"""Fuzzing over the wire, for a testee in any language: docs/wire-fuzzing.md."""
