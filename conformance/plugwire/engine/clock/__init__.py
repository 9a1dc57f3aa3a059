"""--fake-clock: a case that waits on timers runs on a fast clock, and so does its testee."""
