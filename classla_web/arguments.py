"""Holds the arguments of the public functions to their annotations, so that `confirm="no"` cannot mean yes."""

import inspect
import reprlib
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from functools import wraps
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, ParamSpec, TypeVar, Union, Unpack, get_args, get_origin

from classla_web.errors import SettingsError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_NUMBERS: dict[Any, type] = {int: Integral, float: Real}  # numpy's numbers count too
_WORDS = {
    "str": "a string",
    "int": "a whole number",
    "float": "a number",
    "bool": "True or False",
    "PathLike": "a path",
    "Callable": "a function",
    "Mapping": "a dict",
}


def checked(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    signature = inspect.signature(function)

    @wraps(function)
    def checking(*given: Parameters.args, **named: Parameters.kwargs) -> Result:
        for name, value in signature.bind(*given, **named).arguments.items():
            parameter = signature.parameters[name]
            if parameter.kind is not parameter.VAR_KEYWORD:
                _check(name, value, parameter.annotation)
            elif hints := _declared_options(parameter.annotation):
                _check_options(value, hints, signature)
        return function(*given, **named)

    return checking


def _declared_options(hint: Any) -> dict[str, Any]:
    """`**options` are the fields of the classes in `Unpack[Class]` or `Annotated[Any, Class, ...]`."""
    holders = get_args(hint) if get_origin(hint) is Unpack else getattr(hint, "__metadata__", ())
    return {name: kind for holder in holders for name, kind in holder.__annotations__.items()}


def _check_options(options: dict[str, Any], hints: dict[str, Any], signature: inspect.Signature) -> None:
    for name, value in options.items():
        if name not in hints:
            likely = get_close_matches(name, [*hints, *signature.parameters], 1) or hints
            raise SettingsError(f"Unknown option {name!r}. Use {' or '.join(likely)}.")
        if value is not None:  # which stands for an option that is not given
            _check(name, value, hints[name])


def _check(name: str, value: Any, hint: Any) -> None:
    if not _fits(value, hint):
        raise SettingsError(f"{name} cannot be {reprlib.repr(value)}. Give {_described(hint)}.")


def _fits(value: Any, hint: Any) -> bool:
    kind, inner = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        return any(_fits(value, each) for each in inner)
    if kind is Annotated:
        return _fits(value, inner[0])
    if kind is Literal:
        return _fits(value, type(inner[0]))  # the function itself says which it knows, in any letter case
    if kind in _NUMBERS:
        return isinstance(value, _NUMBERS[kind]) and not isinstance(value, bool)
    if kind in (Any, inspect.Parameter.empty) or not isinstance(kind, type):
        return True
    if not isinstance(value, kind):
        return False
    if isinstance(value, Mapping) and len(inner) == 2:
        return all(_fits(key, inner[0]) and _fits(item, inner[1]) for key, item in value.items())
    # An iterator is left alone, since looking into it would use it up.
    if isinstance(value, list | tuple | set | frozenset | bytes) and len(inner) == 1:
        return all(_fits(item, inner[0]) for item in value)
    return True


def _described(hint: Any) -> str:
    kind, inner = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        return " or ".join(dict.fromkeys(_described(each) for each in inner if each is not NoneType))
    if kind is Annotated:
        return _described(inner[0])
    if kind is Literal:
        return " or ".join(map(repr, inner))
    name = getattr(kind, "__name__", str(kind))
    return _WORDS.get(name) or (f"a list (each {_described(inner[0])})" if inner else f"a {name}")


def listed_names(given: str | Iterable[str] | None) -> list[str]:
    """Of columns or attributes, with commas or spaces between them."""
    return " ".join([given] if isinstance(given, str) else given or ()).replace(",", " ").split()
