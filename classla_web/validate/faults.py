"""What a validation can find, and the record of what it found."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, unique
from pathlib import Path
from typing import NamedTuple

from classla_web.errors import printable

KEPT_PER_KIND = 20
_EXCERPT_LENGTH = 50


@unique
class Kind(Enum):
    """Each kind of finding, with its remedy."""

    # Bytes and lines
    UNREADABLE = "Copy the file again, or write it again."
    ENCODING = "Write the file in UTF-8, and declare that."
    NUL = "Remove the NUL bytes."
    BYTE_ORDER_MARK = "Save the file without a byte-order mark."
    CONTROL_CHARACTER = "Remove the control characters, and encode without -C."
    NOT_NFC = "Normalise the text to NFC."
    LONG_LINE = "Shorten the values on this line."
    BLANK_LINE = "Remove the line, or encode with -s."
    COMMENT = "Remove the line."
    # Tokens and values
    COLUMN_COUNT = "Give every token one tab-separated value for each declared column."
    EMPTY_COLUMN = "Write a placeholder such as _."
    OUTER_SPACE = "Remove the spaces around the value."
    LONG_VALUE = "Cut the value on a character boundary."
    LOST_TOKEN = "Write < as &lt; in tokens, and encode with -x."
    LEMPOS_SUFFIX = "End every lempos in a hyphen and one ASCII letter."
    UNSEARCHABLE_SET = "Write |a|b|, and declare the column with a final slash, as in -P feats/."
    NO_TOKENS = "Check that this is a vertical file, with a line feed after each token."
    CORPUS_SIZE = "Split the corpus; in Manatee, set TYPE to FD_FGD on columns and map64 on structures."
    # Structures
    UNDECLARED_STRUCTURE = "Declare the structure, or remove its tags."
    MALFORMED_TAG = 'Write name="value". Inside it, Manatee needs \\" and \\\\, and CWB needs &quot;.'
    UNDECLARED_ATTRIBUTE = "Declare the attribute, or remove it."
    MISSING_ATTRIBUTE = "Give every tag all the attributes of its structure, empty if need be."
    REPEATED_ATTRIBUTE = "Keep one of the values."
    UNCLOSED_STRUCTURE = "Add the closing tag, or declare that the structure nests."
    UNOPENED_STRUCTURE = "Add the opening tag, or remove this one."
    EMPTY_STRUCTURE = "Remove structures that hold no tokens."
    # Registries
    REGISTRY_SYNTAX = "Put each setting and each closing brace on its own line, and quote every value."
    REGISTRY_SETTING = "Correct the registry."
    MISSPELT_KEY = "Correct the key."
    NAME = "Use a name that matches [a-z][a-z0-9_]* and is no CQP keyword."
    DANGEROUS_PATH = "Give PATH a directory of its own."
    SUBCORPUS = 'Give each subcorpus three lines: =name, a declared structure, and attribute="value".'
    SCRIPT_MISMATCH = "Declare the same attributes in the script and the registry."
    # Corpus folders
    MISSING_FILE = "Restore it, or build the corpus again."
    STRAY_SHARD = "Move it out of the corpus."
    BAD_ROW = "Restore the shard, or build the corpus again."
    COUNT = "Restore the files that were changed, or build the corpus again."
    # Only ever warnings
    LITERAL_ENTITY = "If it stands for a character, write that character."
    UNKNOWN_KEY = "Check the key against the manual of your Sketch Engine."
    LOCALE = "Install the locale where the corpus is compiled, or use C.UTF-8."
    UNSPLIT_SET = 'To search for one member, declare MULTIVALUE and MULTISEP "|", or write |a|b| for CWB.'


class Finding(NamedTuple):
    """A warning is something suspect that the engine nevertheless stores as written."""

    kind: Kind
    problem: str
    is_warning: bool = False


@dataclass(frozen=True)
class Fault:
    file: Path
    line: int  # 0 for the file as a whole
    kind: str
    problem: str
    remedy: str

    def __str__(self) -> str:
        location = f"{self.file}:{self.line}" if self.line else str(self.file)
        return printable(f"{location}: {self.problem}. {self.remedy}")


@dataclass
class Validation:
    """The lists hold the first findings of each kind; the counters count all of them, by kind."""

    faults: list[Fault] = field(default_factory=list)
    warnings: list[Fault] = field(default_factory=list)
    fault_counts: Counter[str] = field(default_factory=Counter)
    warning_counts: Counter[str] = field(default_factory=Counter)
    tokens: int = 0
    texts: int = 0

    @property
    def ok(self) -> bool:
        return not self.faults

    def add(self, file: Path, line: int, finding: Finding) -> None:
        kept, counts = self.faults, self.fault_counts
        if finding.is_warning:
            kept, counts = self.warnings, self.warning_counts
        kind = finding.kind.name.lower()
        counts[kind] += 1
        if counts[kind] <= KEPT_PER_KIND:
            kept.append(Fault(file, line, kind, finding.problem, finding.kind.value))


def excerpt(data: bytes) -> str:
    text = data[: 4 * _EXCERPT_LENGTH + 1].decode(errors="replace")
    return f"`{text[:_EXCERPT_LENGTH]}…`" if len(text) > _EXCERPT_LENGTH else f"`{text}`"
