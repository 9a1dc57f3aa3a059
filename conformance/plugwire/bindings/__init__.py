"""How messages travel. A binding knows no profile."""
