"""Plots of finished tables. Each function draws on `ax`, or on a new figure, and returns it."""
