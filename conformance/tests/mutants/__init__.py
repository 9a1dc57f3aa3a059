"""Small changes to conforming programs that each break a rule (docs/reference/verdicts.md)."""

from mutants.planting import mutant_of, mutate

__all__ = ["mutant_of", "mutate"]
