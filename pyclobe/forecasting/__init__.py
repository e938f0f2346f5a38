"""Forecasts of the patterns that have not been observed yet."""
