"""Small changes to conforming programs, each of which breaks a requirement (docs/verdicts.md)."""

from mutants.planting import mutant_of, mutate

__all__ = ["mutant_of", "mutate"]
