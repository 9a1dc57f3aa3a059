"""Runs cases against testees. It knows no profile and no binding."""
