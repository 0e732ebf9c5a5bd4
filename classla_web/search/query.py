"""Parses the part of CQL that Sketch Engine and CWB share. Whatever else they know is refused by name."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, NoReturn, TypeVar

from classla_web.errors import SettingsError
from classla_web.formats.schema import Schema
from classla_web.formats.table import LOWER_CASE, column_names
from classla_web.search.patterns import (
    AllOf,
    AnyOf,
    Boundary,
    Choice,
    Condition,
    Not,
    Pattern,
    Query,
    Repeat,
    Series,
    Structure,
    Test,
    Token,
)

Part = TypeVar("Part")

OPEN_REPEATS = 100  # what `*`, `+` and `{n,}` reach, as in Sketch Engine
MAX_STEPS = 2000  # token patterns, with all repetitions written out
MAX_NESTING = 40
BARE_WORD_COLUMNS = ("word", "lemma", "latin")

_SYMBOL = re.compile(
    r"""\s*(?:(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
    |(?P<count>\{\s*\d{0,9}\s*(?:,\s*\d{0,9}\s*)?\})
    |(?P<word>\w(?:[\w\u0300-\u036f]|[-.'’@/](?=\w))*+\.?)
    |(?P<sign>!==|==|!=|<=|>=|::|</|/>|%[a-z]+|\S))""",
    re.VERBOSE | re.DOTALL,
)
_ONLY_WORDS = re.compile(r"""[^\[\]()<>"=]*""")
_REPEATS = {"?": (0, 1), "*": (0, OPEN_REPEATS), "+": (1, OPEN_REPEATS)}
_REFUSED = {
    "::": 'a global constraint (::). For a text\'s attributes, write within <text genre="News"/>',
    ":": "a label (:)",
    "@": "a target marker (@)",
    "#": "a token position (#)",
    "~": "the thesaurus (~)",
    "$": "a variable ($)",
    "/": "a macro (/)",
    "&": "a global condition (&). Put the condition inside the brackets",
    "!": 'negation (!) outside brackets. Put it inside, as in [!lemma="i"]',
    "=": 'a named query, or a comparison outside brackets (=). Write it as [lemma="čaj"]',
    **{sign: f"the comparison {sign}. Use = or != with a regular expression" for sign in ("==", "!==", "<=", ">=")},
    **{flag: f"the flag {flag}. Only %c is known" for flag in ("%d", "%l", "%cd", "%dc")},
}
_REFUSED_WORDS = {
    *("containing", "meet", "union", "ws", "term", "swap", "ccoll"),
    *("MU", "TAB", "cut", "expand", "matches", "not", "sort", "group"),
}


class _Symbol(NamedTuple):
    kind: str
    text: str
    start: int


def parse(query: str, schema: Schema) -> Query:
    return _Parser(unicodedata.normalize("NFC", query).strip().removesuffix(";"), schema).query()


@dataclass
class _Parser:
    text: str
    schema: Schema

    def __post_init__(self) -> None:
        found = [(str(match.lastgroup), match) for match in _SYMBOL.finditer(self.text.rstrip())]
        self._symbols = [_Symbol(kind, match[kind], match.start(kind)) for kind, match in found]
        self._symbols.append(_Symbol("end", "", len(self.text)))
        self._place = self._depth = 0
        self._has_tags = False
        self._refused_words = set() if _ONLY_WORDS.fullmatch(self.text) else _REFUSED_WORDS

    def query(self) -> Query:
        pattern = self._whole_structure() or self._choice()
        within = []
        while self._take("within"):
            within.append(self._within())
        if self._next.kind != "end":
            self._fail("within or the end of the query")
        if not isinstance(pattern, Structure):
            if pattern.steps > MAX_STEPS:
                self._refuse(
                    f"its repetitions make over {MAX_STEPS:,} token patterns. Use fewer, or bound them: {{1,5}}"
                )
            if not pattern.shortest:
                self._refuse('it matches even where no token is. For a word\'s beginning, write "kuć.*" with quotes')
        return Query(pattern, tuple(within), self._has_tags)

    def _choice(self) -> Pattern:
        options = self._separated("|", self._series)
        return options[0] if len(options) == 1 else Choice(options)

    def _series(self) -> Pattern:
        parts = [self._repeat()]
        while self._next.text not in ("", "|", ")", "within"):
            parts.append(self._repeat())
        return Series(tuple(parts))

    def _repeat(self) -> Pattern:
        is_bare = self._next.kind == "word"
        pattern = self._item()
        if self._next.kind != "count" and self._next.text not in _REPEATS:
            return pattern
        if is_bare:
            self._refuse('a bare word is taken letter for letter. Put a regular expression in quotes: "kuć.*"')
        if isinstance(pattern, Boundary):
            self._refuse("a tag cannot be repeated")
        symbol = self._advance().text
        if symbol in _REPEATS:
            return Repeat(pattern, *_REPEATS[symbol])
        first, comma, last = "".join(symbol[1:-1].split()).partition(",")
        least = int(first or 0)
        most = int(last) if last else max(least, OPEN_REPEATS) if comma else least
        if most < max(least, 1):
            self._refuse(f"{symbol} allows no token. Write it as {{1,3}}")
        return Repeat(pattern, least, most)

    def _item(self) -> Pattern:
        if self._take("["):
            condition = None if self._next.text == "]" else self._any_of(None)
            self._expect("]")
            return Token(condition)
        if self._take("("):
            pattern = self._choice()
            if self._next.text == "within":
                self._refuse("search does not support within inside parentheses. Put it last")
            self._expect(")")
            return pattern
        if self._next.text in ("<", "</"):
            return self._tag()
        if self._next.kind == "string":
            return Token(self._test("word"))
        if self._next.kind != "word" or self._next.text in {"within", *self._refused_words}:
            self._fail('a token such as [lemma="čaj"], "čaj" or čaj')
        word, names = re.escape(self._advance().text), column_names(self.schema.columns)
        return Token(AnyOf(tuple(Test(name, word) for name in BARE_WORD_COLUMNS if name in names)))

    def _tag(self) -> Boundary:
        closes = self._advance().text == "</"
        structure = self._structure()
        if self._next.text == "/>":
            name = structure.name
            self._refuse(f"search does not support <{name}/> as a part of a sequence. Write <{name}> []+ </{name}>")
        self._expect(">")
        self._has_tags = True
        return Boundary(structure, closes)

    def _whole_structure(self) -> Structure | None:
        if self._take("<"):
            structure = self._structure()
            if self._take("/>") and self._next.text in {"", "within", *self._refused_words}:
                return structure
        self._place = 0
        return None

    def _within(self) -> Structure:
        if self._next.kind == "word" and not self._next.text.isdigit():
            return Structure(self._name(list(self.schema.structures), "structure"), None)
        if not self._take("<"):
            self._refuse('search supports within only before a structure, such as <s/> or <text genre="News"/>')
        structure = self._structure()
        if not self._take(">"):
            self._expect("/>")
        return structure

    def _structure(self) -> Structure:
        name, conditions = self._name(list(self.schema.structures), "structure"), []
        while self._next.text not in (">", "/>", ""):
            conditions.append(self._any_of(name))
        return Structure(name, AllOf(tuple(conditions)) if conditions else None)

    def _any_of(self, structure: str | None) -> Condition:
        """A condition on a token's columns, or on the attributes of `structure`."""
        return AnyOf(self._separated("|", lambda: AllOf(self._separated("&", lambda: self._comparison(structure)))))

    def _comparison(self, structure: str | None) -> Condition:
        is_negated = False
        while self._take("!"):
            is_negated = not is_negated
        if self._take("("):
            condition = self._any_of(structure)
            self._expect(")")
        else:
            if structure is None:
                name = self._name(column_names(self.schema.columns), "column")
            else:
                name = self._name(self.schema.structures[structure], f"<{structure}> attribute")
            operator = self._next.text
            if operator not in ("=", "!=", "contains"):
                self._fail("= or !=")
            sets = [column.name for column in self.schema.columns if column.is_set and structure is None]
            if operator == "contains" and name not in sets:
                self._refuse(f'{name} is no set, so it contains nothing. Write {name}=".*part.*"')
            self._advance()
            is_negated ^= operator == "!="
            condition = self._test(name, whole=operator != "contains", members=name in sets)
        return Not(condition) if is_negated else condition

    def _test(self, name: str, whole: bool = True, members: bool = False) -> Test:
        if self._next.kind != "string":
            self._fail('a value in straight double quotes, such as "čaj"')
        expression = self._advance().text[1:-1]
        return Test(name, expression, self._take("%c") or name in LOWER_CASE, whole, members)

    def _name(self, known: Sequence[str], what: str) -> str:
        if self._next.kind != "word" or self._next.text in self._refused_words - set(known):
            self._fail(f"the name of a {what}")
        name = self._advance().text
        if name not in known:
            self._refuse(f"the corpus has no {what} {name!r}. Use one of {', '.join(known)}")
        return name

    def _separated(self, sign: str, part: Callable[[], Part]) -> tuple[Part, ...]:
        self._depth += 1
        if self._depth > MAX_NESTING:
            self._refuse("its parentheses are nested too deeply")
        parts = [part()]
        while self._take(sign):
            parts.append(part())
        self._depth -= 1
        return tuple(parts)

    @property
    def _next(self) -> _Symbol:
        return self._symbols[self._place]

    def _advance(self) -> _Symbol:
        self._place += 1
        return self._symbols[self._place - 1]

    def _take(self, text: str) -> bool:
        return self._next.text == text and bool(self._advance())

    def _expect(self, text: str) -> None:
        if not self._take(text):
            self._fail(text)

    def _fail(self, expected: str) -> NoReturn:
        _, text, start = self._next
        if text in self._refused_words:
            self._refuse(f"search does not support {text}. Use an engine for that, or quote it if it is a word")
        if text in _REFUSED:
            self._refuse(f"search does not support {_REFUSED[text]}")
        if text in ('"', "'"):
            self._refuse(f"the quote at character {start + 1} is not closed")
        self._refuse(f"{f'character {start + 1} is {text[:20]!r}' if text else 'it ends'} where {expected} belongs")

    def _refuse(self, problem: str) -> NoReturn:
        raise SettingsError(f"The query cannot be run: {problem}.")
