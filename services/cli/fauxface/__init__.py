"""The command, the Python client and the local supervisor."""

from fauxface.client import Client

__all__ = ["Client"]
