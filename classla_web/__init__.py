"""Turn a web crawl into an annotated corpus for Sketch Engine and CWB."""

import sys
from types import FunctionType, ModuleType
from typing import Any

import lazy_loader

# So that `--help` and each command load only what they need.
_imported, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    setattr(_package, name, _imported(name))
    return globals()[name]


class _Package(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        if name in __all__ and isinstance(value, ModuleType):
            return  # importing a subpackage binds it here, which would hide a function such as `build`
        if isinstance(value, FunctionType) and value.__module__.startswith(f"{__name__}."):
            from classla_web.arguments import checked

            value = checked(value)
            value.__module__ = __name__  # where pickle is to find it
        super().__setattr__(name, value)


_package = sys.modules[__name__]
_package.__class__ = _Package
