"""Checks of pyclobe against clobe's recorded answers, and against an installed R package."""
