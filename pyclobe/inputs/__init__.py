"""Converts what users pass as people and as models, once, to `Sample` and `ModelSource`."""
