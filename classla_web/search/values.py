"""Which strings a comparison accepts. Regular expressions mean what they do in the engines, which use PCRE.

RE2 runs them, in linear time. What it lacks, such as lookarounds and back-references, runs under a time limit.
"""

import math
import re
import time
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from classla_web.errors import SettingsError
from classla_web.index.arrays import Mask, Strings, as_mask, indices_in, joined, strings

_LITERAL = r"(?:[^\\.^$*+?()\[\]{}|]|\\[^0-9A-Za-z])*+"
_LITERALS = re.compile(rf"(?s){_LITERAL}(?:\|{_LITERAL})*+")
_AFFIX = re.compile(rf"(?s)(\.\*)?({_LITERAL})(\.\*)?")
_PART = re.compile(
    r"""(?xs)(?P<quoted>\\Q.*?(?:\\E|\Z))
    |(?P<set>\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*+\])
    |(?P<escape>\\[pPx]\{[^}]*\}|\\[pP].|\\.)
    |(?P<count>\{\d+(?:,\d*)?\})
    |(?P<group>\(\?(?:[:=!>]|<[=!]|P?<\w+>|-?i[:)])?|\(\*)
    |\{,\d+\}|."""
)
_IN_SET = re.compile(r"(?s)\[:\^?\w+:\]|\\[pPx]\{[^}]*\}|\\[pP].|\\.|.")
_OVER_ESCAPED = re.compile(r"(?<!\\)\\\\([.^$*+?()\[\]{}|dDwWsSpb])")
_WORD, _SPACE = r"\p{L}\p{N}_", r"\p{Z}\t\n\v\f\r"
_SETS = {
    r"\w": _WORD,
    r"\d": r"\p{Nd}",
    r"\D": r"\P{Nd}",
    r"\s": _SPACE,
    r"\h": r"\p{Zs}\t",
    "[:alpha:]": r"\p{L}",
    "[:alnum:]": r"\p{L}\p{N}",
    "[:digit:]": r"\p{Nd}",
    "[:word:]": _WORD,
    "[:upper:]": r"\p{Lu}",
    "[:lower:]": r"\p{Ll}",
    "[:space:]": _SPACE,
    "[:blank:]": r"\p{Zs}\t",
    "[:punct:]": r"\p{P}$+<=>\^`|~",
    "[:xdigit:]": "0-9A-Fa-f",
    "[:ascii:]": r"\x00-\x7f",
    "[:^alpha:]": r"\P{L}",
    "[:^digit:]": r"\P{Nd}",
    "[:^upper:]": r"\P{Lu}",
    "[:^lower:]": r"\P{Ll}",
    "[:graph:]": r"\p{L}\p{M}\p{N}\p{P}\p{S}\p{Cf}",
    "[:print:]": r"\p{L}\p{M}\p{N}\p{P}\p{S}\p{Cf}\p{Zs}",
}
_ESCAPES = {r"\W": f"[^{_WORD}]", r"\S": f"[^{_SPACE}]", r"\N": ".", r"\A": "^", r"\z": "$", r"\Z": "$"}
_ESCAPES[r"\b"] = f"(?:(?<=[{_WORD}])(?![{_WORD}])|(?<![{_WORD}])(?=[{_WORD}]))"
_ESCAPES[r"\B"] = f"(?:(?<=[{_WORD}])(?=[{_WORD}])|(?<![{_WORD}])(?![{_WORD}]))"
_BY_CASE = re.compile(r"\\[pP]\{\^?L[ult]\}|\[:\^?(?:upper|lower):\]")
_LEAST_REPEATS = re.compile(r"\{(\d+)[\d,]*\}|\)\+")
_SHORTEST_PREFILTER, _WORTH_A_PREFILTER = 3, 5_000  # characters, and values
_BYTES_AT_ONCE = 1 << 17  # which stay in the processor's cache
_MAX_UNROLLED = 100_000  # a library writes out each repeat's least count when it compiles
# What an expression that can backtrack may take on one segment's values. Ordinary ones need a fiftieth.
_SECONDS, _SECONDS_PER_VALUE = 1.0, 5e-5


@dataclass(frozen=True)
class Values:
    accepts: Callable[[Strings], Mask]
    literals: tuple[str, ...] = ()  # if any: it accepts nothing but these, in some letter case


def equal_to(*literals: str) -> Values:
    return Values(lambda values: as_mask(pc.is_in(values, strings(literals))), literals)


def escaped(literal: str) -> str:
    """As a regular expression between the quotes of a query."""
    return re.sub(r'[.^$*+?()\[\]{}|"]|\\', lambda sign: r"\x5c" if sign[0] == "\\" else "\\" + sign[0], literal)


def quoted(literal: str) -> str:
    """As the value of `==` in a query."""
    return '"' + re.sub(r'["\\]', r"\\\g<0>", literal) + '"'


def matching(expression: str, ignores_case: bool = False, ignores_diacritics: bool = False) -> Values:
    """The expression must match a whole value."""
    if ignores_diacritics:
        plain = matching(_without_diacritics(strings([expression]))[0].as_py(), ignores_case)
        return Values(lambda values: plain.accepts(_without_diacritics(values)))
    if expression.startswith("(?i)"):
        expression, ignores_case = expression[4:], True
    if twice := _OVER_ESCAPED.search(expression):
        _refuse(expression, rf"the engines read {twice[0]} differently. Write \{twice[1]}, or \x5c for a backslash")
    literals = tuple(map(_unescaped, re.findall(f"(?s)({_LITERAL})\\|", expression + "|")))
    literals *= bool(_LITERALS.fullmatch(expression))
    if literals and not ignores_case:
        return equal_to(*literals)
    if (affix := _AFFIX.fullmatch(expression)) and not ignores_case:
        test = pc.match_substring if affix[1] and affix[3] else pc.ends_with if affix[1] else pc.starts_with
        return Values(lambda values: as_mask(test(values, _unescaped(affix[2]))))
    compiled = _compiled(expression, ignores_case)
    return Values(compiled if ignores_case else _prefiltered(compiled, _required_literal(expression)), literals)


def _required_literal(expression: str) -> str:
    """The longest run of letters and digits that every match holds."""
    runs, depth = [""], 0
    for part in _PART.finditer(expression):
        text = part[0]
        if (text == "|" and not depth) or part["quoted"] or text.endswith("i)") or re.fullmatch(r"\\[x0-9]", text):
            return ""
        depth += text.startswith("(") - (text == ")")
        if text.isalnum() and not depth:
            runs[-1] += text
        else:
            runs[-1:] = runs[-1][: -1 if text in "?*" or part["count"] else None], ""
    return max(runs, key=len)


def _prefiltered(accepts: Callable[[Strings], Mask], required: str) -> Callable[[Strings], Mask]:
    """Finding a literal in the bytes of a whole lexicon is several times faster than testing each of its values."""
    if len(required) < _SHORTEST_PREFILTER:
        return accepts
    needle = required.encode()
    shifts = [len(required[:end].encode()) - 1 for end in (1, len(required) // 2 + 1, len(required))]
    wanted = [needle[shift] for shift in shifts]  # the last bytes of three letters, which tell Cyrillic ones apart

    def accepts_candidates(values: Strings) -> Mask:
        if len(values) < _WORTH_A_PREFILTER:
            return accepts(values)
        offsets = np.frombuffer(values.buffers()[1], np.int32, len(values) + 1, 4 * values.offset)
        codes = np.frombuffer(values.buffers()[2], np.uint8)[offsets[0] : offsets[-1]]
        first, middle, last = (codes[shift:][: max(len(codes) - len(needle) + 1, 0)] for shift in shifts)
        found = []
        for start in range(0, len(first), _BYTES_AT_ONCE):
            part = slice(start, start + _BYTES_AT_ONCE)
            is_alike = (first[part] == wanted[0]) & (middle[part] == wanted[1]) & (last[part] == wanted[2])
            found.append(np.flatnonzero(is_alike) + start)
        starts = joined(found)
        candidates, mask = indices_in(offsets, starts + offsets[0], "right") - 1, np.zeros(len(values), np.bool_)
        mask[candidates] = accepts(values.take(candidates))
        return mask

    return accepts_candidates


def lowered(text: str) -> str:
    """Letter by letter, as a column such as `lc` is."""
    return str(pc.utf8_lower(strings([text]))[0].as_py())


def for_lower_case(name: str, expression: str) -> str:
    """Sketch Engine lowers the whole expression for such a column, escapes too."""
    for part in _PART.finditer(expression):
        if (part["set"] or part["escape"]) and part[0] != part[0].lower():
            _refuse(expression, f"{name} has no capitals, and {part[0]} has. Use it on a column such as word")
    return lowered(expression)


def ordered(bound: str, is_least: bool) -> Values:
    """From a bound on, or up to it. As in Sketch Engine, runs of digits are compared as numbers."""
    if re.fullmatch(r"\d+\.\d+", bound):
        raise SettingsError(
            f"The query cannot be run: {bound} would be compared like a version, where 0.25 is above 0.5. "
            "Use a filter such as --max-generated, or a regular expression."
        )
    if not re.search("[0-9]", bound):
        return Values(lambda values: as_mask((pc.greater_equal if is_least else pc.less_equal)(values, bound)))
    edge = _version(bound)

    def accepts(values: Strings) -> Mask:
        compare = edge.__le__ if is_least else edge.__ge__
        return np.fromiter(map(compare, map(_version, values.to_pylist())), np.bool_, len(values))

    return Values(accepts)


def _version(value: str) -> str:
    """A run of digits with a leading zero is a fraction, and comes before every whole number."""

    def key(digits: re.Match[str]) -> str:
        zeros = len(digits[0]) - len(digits[0].lstrip("0") or "0")
        return f"0{chr(0xFFFF - min(zeros, 999))}{digits[0]}" if zeros else f"1{chr(len(digits[0]))}{digits[0]}"

    return re.sub("[0-9]+", key, value)


def _without_diacritics(values: Strings) -> Strings:
    is_marked = pc.invert(pc.string_is_ascii(values))
    plain = pc.replace_substring_regex(pc.utf8_normalize(values.filter(is_marked), "NFD"), r"\p{M}", "")
    return pc.replace_with_mask(values, is_marked, plain)


def _unescaped(literal: str) -> str:
    return re.sub(r"(?s)\\(.)", r"\1", literal)


def _compiled(expression: str, ignores_case: bool) -> Callable[[Strings], Mask]:
    if math.prod(max(int(count[:9] or 2), 1) for count in _LEAST_REPEATS.findall(expression)) > _MAX_UNROLLED:
        _refuse(expression, "it repeats too much")
    may_ignore_case = ignores_case or "(?i" in expression
    pattern = "".join(_portable(part, may_ignore_case) for part in _PART.finditer(expression))
    pattern = f"(?i){pattern}" if ignores_case else pattern
    try:
        for each in (pattern, whole := f"^(?:{pattern})$"):  # alone, it cannot close a group that it has not opened
            pc.match_substring_regex(strings([""]), each)
    except pa.ArrowInvalid:
        return _backtracking(expression, pattern)
    return lambda values: as_mask(pc.match_substring_regex(values, whole))


def _portable(part: re.Match[str], ignores_case: bool) -> str:
    """In a spelling that means the same to PCRE, RE2 and the regex library."""
    text = part[0]
    if part["quoted"]:
        return "".join(map(_character, text[2:].removesuffix(r"\E")))
    if part["set"]:
        return _set(part, ignores_case)
    if part["group"] in ("(?", "(*") or text.startswith("{,"):
        _refuse(part.string, f"{text} is not supported. Of the flags, use (?i); and write a repeat as {{0,2}}")
    if not part["escape"]:
        return rf"\{text}" if text in "{}" else text
    if text in _SETS or text in _ESCAPES:
        return _ESCAPES.get(text) or f"[{_SETS[text]}]"
    if _BY_CASE.fullmatch(text):  # which PCRE leaves alone when it ignores case
        return f"(?-i:{text})"
    return text if text[1] in "123456789" else _escape(text, part.string)


def _set(part: re.Match[str], ignores_case: bool) -> str:
    opening = "[^" if part[0].startswith("[^") else "["
    members = _IN_SET.findall(part[0][len(opening) : -1])
    if re.fullmatch(r"\[:\w+:\]", part[0]):
        _refuse(part.string, f"{part[0]} belongs inside a second pair of brackets")
    if ignores_case and any(map(_BY_CASE.fullmatch, members)):
        _refuse(part.string, "it ignores letter case, and asks for one inside brackets. Drop either")
    outside = [_ESCAPES[each] for each in members if each in (r"\W", r"\S")]
    inside = "".join(
        _SETS.get(each) or (each if each == "-" else _character(each) if len(each) == 1 else _escape(each, part.string))
        for each in members
        if each not in (r"\W", r"\S")
    )
    if not outside:
        return f"{opening}{inside}]"
    either = "|".join(outside + [f"[{inside}]"] * bool(inside))
    return f"(?:(?!{either}).)" if opening == "[^" else f"(?:{either})"


def _escape(text: str, expression: str) -> str:
    if code := re.fullmatch(r"\\x\{0*([0-9A-Fa-f]{1,5})\}", text):
        return _character(chr(int(code[1], 16)))
    if text[0] == "\\" and text[1] in "pPxtnrf":
        return text
    if text[0] != "\\" or (text[1].isalnum() and text[1].isascii()):
        _refuse(expression, f"{text} is not supported")
    return _character(text[1])


def _character(character: str) -> str:
    return f"\\{character}" if character.isascii() and unicodedata.category(character)[0] in "PS" else character


def _backtracking(expression: str, pattern: str) -> Callable[[Strings], Mask]:
    import regex  # for its time limit

    try:
        match: Any = regex.compile(pattern).fullmatch
    except (regex.error, ValueError, KeyError, RecursionError) as error:
        _refuse(
            expression, f"{getattr(error, 'msg', error)}. Put a backslash before a character such as ? or ( to find it"
        )

    def accepts(values: Strings) -> Mask:
        allowed, now = _SECONDS + _SECONDS_PER_VALUE * len(values), time.monotonic
        deadline = now() + 5 * allowed  # by the clock, which is quicker to read, but runs on while others have the core
        try:
            found = [match(value, timeout=allowed * (now() < deadline)) is not None for value in values.to_pylist()]
        except (TimeoutError, MemoryError):
            _refuse(expression, "it is too slow on this corpus. Avoid a repeat inside a repeat")
        return np.array(found, np.bool_)

    return accepts


def _refuse(expression: str, problem: str) -> NoReturn:
    raise SettingsError(f'"{expression[:80]}" cannot be used as a regular expression: {problem}.') from None
