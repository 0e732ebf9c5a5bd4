"""Parses CQL as Sketch Engine and CWB write it, with `head(...)` and `child(...)` for trees."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn, TypeVar

import numpy as np

from classla_web.document import DEPREL, NO_VALUE, SYNTAX
from classla_web.errors import QueryError, SettingsError
from classla_web.formats.schema import TEXT
from classla_web.formats.table import LOWER_CASE
from classla_web.index.arrays import strings
from classla_web.index.encoding import text_fields
from classla_web.index.segment import OF_HEAD, UPOS
from classla_web.index.whole import Index
from classla_web.search import operators, values
from classla_web.search.conditions import Condition, Not, Relative, Test, all_of, any_of
from classla_web.search.operators import Constraint, Near, Operand, Related, SameRegion
from classla_web.search.patterns import Boundary, Choice, Inside, Pattern, Region, Repeat, Series, Structure, Token
from classla_web.search.simple import simple_query

Part = TypeVar("Part")

OPEN_REPEATS = 100  # what `*`, `+` and `{n,}` reach, as in Sketch Engine
MAX_STEPS = 2000  # token patterns, with all repetitions written out
MAX_NESTING = 40
MAX_CHARACTERS = 100_000
MAX_WINDOW = 1000

_SYMBOL = re.compile(
    r"""\s*(?:(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
    |(?P<count>\{\s*\d{0,9}\s*(?:,\s*\d{0,9}\s*)?\})
    |(?P<word>\w(?:[\w\u0300-\u036f]|[-.'’@/](?=\w))*+\.?)
    |(?P<sign>!==|![<>]=|==|!=|<=|>=|::|</|/>|-\d+|%[a-z]+|\S))""",
    re.VERBOSE | re.DOTALL,
)
# Plain text, which may hold punctuation, and then perhaps an operator.
_SIMPLE = re.compile(
    r"""(?s)(?!')((?:(?!\s!?(?:within|containing)\s)[^\[\]()<>"=|*+?{}])++)(?:\s!?(?:within|containing)\s.*)?"""
)
_OPERATORS = ("within", "containing")
_REPEATS = {"?": (0, 1), "*": (0, OPEN_REPEATS), "+": (1, OPEN_REPEATS)}
_COMPARISONS = ("=", "!=", "==", "!==", "<=", ">=", "!<=", "!>=", "<", ">", "contains", "matches")
_NEGATIONS = {"!=": "=", "!==": "==", "!<=": "<=", "!>=": ">=", "<": ">=", ">": "<="}
_REFUSED = {
    "@": "a target marker (@)",
    "#": "a token position (#)",
    "~": "the thesaurus (~). Use the thesaurus command",
    "$": "a variable ($)",
    "/": "a macro (/)",
    "!": 'negation (!) outside brackets, but in !within and !containing. Put it inside, as in [!lemma="i"]',
    "=": 'a named query, or a comparison outside brackets (=). Write it as [lemma="čaj"]',
    **{word: f"{word}. Quote it if it is a word" for word in ("TAB", "cut", "expand", "sort", "group")},
}


class _Symbol(NamedTuple):
    kind: str
    text: str
    start: int


@dataclass
class Parsed:
    pattern: Pattern
    labels: list[str]
    doubtful: list[tuple[Test, str]]  # comparisons with a closed set of values, in which a slip finds nothing


def parse(query: str, index: Index) -> Parsed:
    if len(query) > MAX_CHARACTERS:
        raise QueryError(f"The query cannot be run: it has over {MAX_CHARACTERS:,} characters.", MAX_CHARACTERS)
    text = unicodedata.normalize("NFC", query.encode(errors="replace").decode())
    return _Parser(text.rstrip().removesuffix(";"), index).parsed()


@dataclass
class _Parser:
    text: str
    index: Index
    _labels: list[str] = field(default_factory=list)
    _tree_labels: list[str] = field(default_factory=list)
    _doubtful: list[tuple[Test, str]] = field(default_factory=list)
    _cursor: int = 0
    _depth: int = 0
    _may_label: bool = True

    def __post_init__(self) -> None:
        simple = _SIMPLE.fullmatch(self.text) if self.text.strip() else None
        self._symbols = [_Symbol("simple", simple[1], 0)] if simple else []
        for match in _SYMBOL.finditer(self.text.rstrip(), simple.end(1) if simple else 0):
            kind = str(match.lastgroup)
            self._symbols.append(_Symbol(kind, match[kind], match.start(kind)))
        self._symbols += [_Symbol("end", "", len(self.text))] * 3
        self._structures = self.index.schema.structures | {TEXT: tuple(text_fields(self.index.schema))}

    def parsed(self) -> Parsed:
        pattern = self._checked(self._query())
        if self._next.kind != "end":
            self._fail("within, containing or the end of the query")
        return Parsed(pattern, self._labels + self._tree_labels, self._doubtful)

    def _checked(self, pattern: Pattern) -> Pattern:
        if pattern.steps > MAX_STEPS:
            self._refuse(f"its repetitions make over {MAX_STEPS:,} token patterns. Use fewer, or bound them: {{1,5}}")
        if not pattern.shortest:
            self._refuse('it matches even where no token is. For a word\'s beginning, write "kuć.*" with quotes')
        return pattern

    def _query(self) -> Pattern:
        pattern, depth = self._choice(), self._depth
        while self._is_operator or self._next.text in ("&", "::"):
            self._descend()
            if self._is_operator:
                is_wanted = not self._take("!")
                pattern = self._related(pattern, self._advance().text == "within", is_wanted)
            else:
                self._advance()
                pattern = self._constrained(pattern)
        self._depth = depth
        return pattern

    @property
    def _is_operator(self) -> bool:
        return self._symbols[self._cursor + (self._next.text == "!")].text in _OPERATORS and self._cursor > 0

    def _related(self, pattern: Pattern, is_within: bool, is_wanted: bool) -> Pattern:
        if self._next.text == "!":
            self._refuse("put the ! before the operator, as in !within <name/>")
        if self._next.text.isdigit():
            self._refuse("within a number of tokens is not supported. Bound the gaps, as in []{0,5}")
        if is_within and self._next.text in self._structures:
            other: Pattern = Region(Structure(self._advance().text, None))
        else:
            may_label, self._may_label = self._may_label, False
            other, self._may_label = self._choice(), may_label
            if is_within and isinstance(other, Boundary) and not other.closes:  # `within <s>`
                other = Region(other.structure)
        self._checked(pattern)
        if is_within and is_wanted and isinstance(other, Region):
            return Inside(pattern, other.structure)
        return Related(pattern, Operand(self.index, self._checked(other)), is_within, is_wanted)

    def _choice(self) -> Pattern:
        options = self._separated("|", self._series)
        conditions = [
            each.condition for each in options if isinstance(each, Token) and each.is_plain and each.condition
        ]
        return (
            options[0]
            if len(options) == 1
            else Token(any_of(conditions))
            if len(conditions) == len(options)
            else Choice(options)
        )

    def _series(self) -> Pattern:
        parts = [self._repeat()]
        while self._next.text not in ("", "|", ")", "&", "::") and not self._is_operator:
            parts.append(self._repeat())
            _pair_tags(parts)
        return parts[0] if len(parts) == 1 else Series(parts)

    def _repeat(self) -> Pattern:
        is_bare = self._next.kind == "word" and not self._is_label and self._next.text != "MU"
        pattern = self._item()
        if self._next.kind != "count" and self._next.text not in _REPEATS:
            return pattern
        if is_bare:
            self._refuse('a bare word is no regular expression. Put one in quotes: "kuć.*"')
        if not pattern.longest:
            self._refuse("a tag cannot be repeated")
        symbol = self._next.text
        if symbol in _REPEATS:
            least, most = _REPEATS[symbol]
        else:
            first, comma, last = "".join(symbol[1:-1].split()).partition(",")
            least = int(first or 0)
            most = int(last) if last else max(least, OPEN_REPEATS) if comma else least
        if most < max(least, 1):
            self._refuse(f"{symbol} allows no token. Write it as {{1,3}}")
        self._advance()
        return Repeat(pattern, least, most)

    def _item(self) -> Pattern:
        if self._next.kind == "simple":
            return simple_query(self._advance().text, self.index)
        if self._is_label or self._next.kind == "string" or self._next.text == "[" or self._is_meet_or_union:
            return self._token()
        if self._take("("):
            pattern = self._query()
            self._expect(")")
            return pattern
        if self._next.text in ("<", "</"):
            return self._tag()
        first = last = self._next
        while self._next.kind == "word" and self._next.text not in (*_OPERATORS, *_REFUSED) and not self._is_label:
            last = self._advance()
        if self._next is first:
            self._fail('a token such as [lemma="čaj"], "čaj" or čaj')
        return simple_query(self.text[first.start : last.start + len(last.text)], self.index)

    @property
    def _is_label(self) -> bool:
        return self._next.kind == "word" and self._symbols[self._cursor + 1].text == ":"

    @property
    def _is_meet_or_union(self) -> bool:
        first, second = self._symbols[self._cursor + (self._next.text == "MU") :][:2]
        return first.text == "(" and second.text in ("meet", "union")

    def _label(self, among: list[str]) -> str | None:
        if not self._is_label:
            return None
        label = self._next.text
        if not self._may_label:
            self._refuse("a label cannot stand after within or containing, in a meet or union, or under ! or |")
        if label == "match" or "." in label or label in self._structures:
            self._refuse(f"{label!r} cannot be a label. Use a number, as in 1:[]")
        among.append(label)
        self._cursor += 2
        return label

    def _token(self) -> Token:
        label, known = self._label(self._labels), len(self._tree_labels)
        condition = self._position()
        return Token(condition, label, has_labels=len(self._tree_labels) > known)

    def _position(self) -> Condition | None:
        if self._next.kind == "string":
            return self._test("word", "=", None)
        if self._is_meet_or_union:
            return self._meet_or_union()
        if not self._take("["):
            self._fail('a single token such as [lemma="čaj"] or "čaj"')
        condition = None if self._next.text == "]" else self._any_of(None)
        self._expect("]")
        return condition

    def _meet_or_union(self) -> Condition | None:
        self._take("MU")
        self._advance()
        self._descend()
        is_meet, may_label, self._may_label = self._advance().text == "meet", self._may_label, False
        first, second = self._position(), self._position()
        window: tuple[int, int] | str = (1, 1)
        if is_meet and self._next.text in self._structures:
            window = self._advance().text
        elif is_meet and self._next.text != ")":
            window = self._distance(), self._distance()
            if window[0] > window[1]:
                self._refuse("the window of meet ends before it begins. Write it as -3 3")
        self._expect(")")
        self._depth, self._may_label = self._depth - 1, may_label
        if not is_meet:
            return any_of([first, second]) if first and second else None
        near = SameRegion(self.index, second, window) if isinstance(window, str) else Near(self.index, second, *window)
        return all_of([*filter(None, [first]), near])

    def _distance(self) -> int:
        if not re.fullmatch("-?[0-9]{1,9}", self._next.text) or abs(int(self._next.text)) > MAX_WINDOW:
            self._fail(f"a distance of up to {MAX_WINDOW:,} tokens, such as -3")
        return int(self._advance().text)

    def _tag(self) -> Pattern:
        closes = self._advance().text == "</"
        conditions, name = [], self._next.text
        if name.partition("_")[0] in self._structures and name not in self._structures:
            self._refuse(f"write <{name}=...> as <{name.replace('_', ' ', 1)}=...>")
        self._name(list(self._structures), "structure")
        while self._next.text not in (">", "/>", ""):
            conditions.append(self._any_of(name))
        structure = Structure(name, all_of(conditions) if conditions else None)
        if not closes and self._take("/>"):
            return Region(structure)
        self._expect(">")
        return Boundary(structure, closes)

    def _any_of(self, structure: str | None) -> Condition:
        """A condition on a token's columns, or on the attributes of `structure`."""
        known = len(self._tree_labels)
        options = self._separated("|", lambda: all_of(self._separated("&", lambda: self._comparison(structure))))
        if len(options) > 1 and len(self._tree_labels) > known:
            self._refuse("a label in head() or child() cannot stand under |")
        return any_of(options)

    def _comparison(self, structure: str | None) -> Condition:
        is_negated = False
        while self._take("!"):
            is_negated = not is_negated
        may_label, self._may_label = self._may_label, self._may_label and not is_negated
        if self._take("("):
            condition = self._any_of(structure)
            self._expect(")")
        elif structure is None and self._next.text in ("head", "child") and self._symbols[self._cursor + 1].text == "(":
            condition = self._relative()
        else:
            known = self._structures[structure] if structure else self.index.columns
            condition = self._compared(
                self._name(known, f"<{structure}> attribute" if structure else "column"), structure
            )
        self._may_label = may_label
        return Not(condition) if is_negated else condition

    def _relative(self) -> Condition:
        if SYNTAX not in self.index.schema.layers:
            self._refuse(f"the corpus has no trees. {self.index.how_to_add_syntax}")
        is_head = self._advance().text == "head"
        self._advance()
        label = self._label(self._tree_labels)
        condition = self._any_of(None)
        self._expect(")")
        return Relative(condition, is_head, label)

    def _compared(self, name: str, structure: str | None) -> Condition:
        is_negated = self._take("not")
        if self._next.text not in _COMPARISONS:
            self._fail("=, !=, ==, <= or >=")
        operator = self._advance().text
        if operator == "matches":
            self._refuse("matches is not supported. Use contains, or = with a regular expression")
        condition = self._test(name, _NEGATIONS.get(operator, operator), structure)
        return Not(condition) if is_negated != (operator in _NEGATIONS) else condition

    def _test(self, name: str, operator: str, structure: str | None) -> Condition:
        is_set = structure is None and any(each.is_set and each.name == name for each in self.index.schema.columns)
        if operator == "contains" and not is_set:
            self._refuse(f'{name} is no set, so it contains nothing. Write {name}=".*part.*"')
        if self._next.kind != "string":
            self._fail('a value in straight double quotes, such as "čaj"')
        start, written = self._next.start, self._advance().text[1:-1]
        flags = self._next.text[1:] if self._next.text.startswith("%") else ""
        if not set(flags) <= set("cdl") or (flags and operator not in ("=", "contains")):
            self._refuse("the flags are %c, %d and %l, and they go with = alone")
        self._cursor += bool(flags)
        try:
            accepted = _values(name, operator, written, flags, is_lower_case=not structure and name in LOWER_CASE)
        except SettingsError as error:
            raise QueryError(str(error), start) from None
        if name in OF_HEAD and not structure and not accepted.accepts(strings([NO_VALUE]))[0]:
            return Relative(Test(OF_HEAD[name], accepted), is_head=True)  # which can start from the head's postings
        test = Test(name, accepted, structure, whole=operator != "contains", members=is_set)
        if operator in ("=", "==") and (structure or name in (UPOS, DEPREL)):
            self._doubtful.append((test, written))
        return test

    def _constrained(self, pattern: Pattern) -> Pattern:
        names_start = any(symbol.text.startswith("match.") for symbol in self._symbols[self._cursor :])
        return operators.constrained(pattern, self._either_constraint(), "match" if names_start else None)

    def _either_constraint(self) -> Constraint:
        def both() -> Constraint:
            return operators.junction(self._separated("&", self._constraint), np.logical_and)

        return operators.junction(self._separated("|", both), np.logical_or)

    def _constraint(self) -> Constraint:
        is_negated = self._take("!")
        if self._take("("):
            constraint = self._either_constraint()
            self._expect(")")
        else:
            label, structure, name = self._reference()
            if self._next.text in ("=", "!=") and self._symbols[self._cursor + 1].kind == "word":
                is_wanted, other = self._advance().text == "=", self._reference()
                if structure or other[1]:
                    self._refuse("only columns can be compared with each other")
                constraint = operators.labels_agree((label, name), (other[0], other[2]), is_wanted)
            else:
                constraint = operators.label_meets(label, self._compared(name, structure), structure)
        return operators.negation(constraint) if is_negated else constraint

    def _reference(self) -> tuple[str, str | None, str]:
        """A label, and a column or else a structure with its attribute: `1.lemma`, or `match.text_genre`."""
        label, dot, name = self._next.text.partition(".")
        if self._next.kind != "word" or not dot:
            self._fail("a label with its column, such as 1.lemma")
        if label in self._tree_labels:
            self._refuse(f"the label {label} stands in head() or child(), so it serves only for counting")
        if label not in (*self._labels, "match"):
            self._refuse(f"no token has the label {label}. Give one, as in {label}:[]")
        structure, _, attribute = name.partition("_")
        if name not in self.index.columns and attribute not in self._structures.get(structure, ()):
            self._refuse(f"the corpus has no column {name!r}. Use one of {', '.join(self.index.columns)}")
        self._advance()
        return (label, None, name) if name in self.index.columns else (label, structure, attribute)

    def _name(self, known: Sequence[str], what: str) -> str:
        if self._next.kind != "word":
            self._fail(f"the name of a {what}")
        if self._next.text not in known:
            self._refuse(f"the corpus has no {what} {self._next.text!r}. Use one of {', '.join(known)}")
        return self._advance().text

    def _separated(self, sign: str, part: Callable[[], Part]) -> list[Part]:
        self._descend()
        parts = [part()]
        while self._take(sign):
            parts.append(part())
            if len(parts) > MAX_STEPS:
                self._refuse(f'it has over {MAX_STEPS:,} parts. List words in one expression, as in "a|b|c"')
        self._depth -= 1
        return parts

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            self._refuse("its parentheses are nested too deeply")

    @property
    def _next(self) -> _Symbol:
        return self._symbols[self._cursor]

    def _advance(self) -> _Symbol:
        self._cursor += 1
        return self._symbols[self._cursor - 1]

    def _take(self, text: str) -> bool:
        return self._next.text == text and bool(self._advance())

    def _expect(self, text: str) -> None:
        if not self._take(text):
            self._fail(text)

    def _fail(self, expected: str) -> NoReturn:
        _, text, start = self._next
        if text in _REFUSED:
            self._refuse(f"search does not support {_REFUSED[text]}")
        if text in ('"', "'"):
            self._refuse(f"the quote at character {start + 1} is not closed")
        self._refuse(f"{f'character {start + 1} is {text[:20]!r}' if text else 'it ends'} where {expected} belongs")

    def _refuse(self, problem: str) -> NoReturn:
        raise QueryError(f"The query cannot be run: {problem}.", self._next.start)


def _values(name: str, operator: str, written: str, flags: str, is_lower_case: bool) -> values.Values:
    literal = re.sub(r"""\\(["'\\])""", r"\1", written)
    if operator in ("<=", ">="):
        return values.ordered(literal, is_least=operator == ">=")
    if operator == "==":
        return values.equal_to(values.lowered(literal) if is_lower_case else literal)
    expression = values.escaped(literal) if "l" in flags else written
    if is_lower_case:
        expression = values.for_lower_case(name, expression)
    return values.matching(expression, "c" in flags, "d" in flags)


def _pair_tags(parts: list[Pattern]) -> None:
    """If the last part closes a tag, all since its opening must lie in one region, as in CWB."""
    closing = parts[-1]
    if isinstance(closing, Boundary) and closing.closes:
        for index in reversed(range(len(parts) - 1)):
            opening = parts[index]
            if isinstance(opening, Boundary) and opening.structure.name == closing.structure.name:
                if not opening.closes:
                    parts[index:] = [Inside(Series(parts[index:]), opening.structure)]
                return
