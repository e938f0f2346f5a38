"""Conversion of data between R and pyclobe, and checks that the two implementations agree."""

import lazy_loader

# The names in __init__.pyi load on first use. Only `converter` and `RClobe` start R.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
