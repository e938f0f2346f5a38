"""Ordinal patterns: the rule, keys, schema, pattern sets, distances and g-distance."""
