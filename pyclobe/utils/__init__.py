"""Validation, memory, parallelism, progress and messages. Nothing here knows about patterns."""
