"""What scripts/fuzz runs. It needs only the standard library."""
