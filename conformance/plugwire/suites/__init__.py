"""Cases that apply to any protocol."""
