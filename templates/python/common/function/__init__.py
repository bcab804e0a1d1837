"""The server imports `new` from this package."""

from .handler import new

__all__ = ["new"]
