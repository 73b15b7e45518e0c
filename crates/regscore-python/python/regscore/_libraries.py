"""Tells other libraries' objects apart without importing those libraries."""

import sys


def is_a(value: object, library: str, *classes: str) -> bool:
    """If the library was never imported, the value can't be from it."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, name, ()) for name in classes))
