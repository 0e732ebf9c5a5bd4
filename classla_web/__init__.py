"""Turn a web crawl into an annotated corpus for Sketch Engine and CWB."""

from types import FunctionType
from typing import Any

import lazy_loader

# So that `--help` and each command load only what they need.
_imported, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    value = _imported(name)
    if isinstance(value, FunctionType):
        from classla_web.arguments import checked

        value = checked(value)
        value.__module__ = __name__  # where pickle is to find it
    globals()[name] = value
    return value
