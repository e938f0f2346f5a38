"""Ordinal patterns and g-distance: the R package clobe, in Python and torch."""

import lazy_loader

__version__ = "0.2.0"

# The names in __init__.pyi load on first use, so that the command line starts without torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
