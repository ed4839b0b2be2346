"""Running queries where the integer arrays do not hold the facts."""
