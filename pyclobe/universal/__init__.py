"""Universal sets: every pattern that a design makes possible."""
