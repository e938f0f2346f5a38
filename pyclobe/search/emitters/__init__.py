"""Emitters: strategies that propose points. They are registered in `allocation.EMITTERS`."""
