"""The search of a model's parameter space."""
