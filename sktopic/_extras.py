"""Importing optional dependencies."""

from importlib import import_module
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra of sktopic provides it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {error.name or module}, which is not installed. "
            f"Install it with: pip install 'sktopic[{extra}]'",
            name=error.name,
        ) from error
