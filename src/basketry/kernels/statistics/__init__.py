"""Screen and test rules."""
