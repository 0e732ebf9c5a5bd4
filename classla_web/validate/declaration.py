"""What an engine has been told about a vertical file, whether by a registry or by encoder flags."""

import errno
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from classla_web.formats.dialects import CWB, Dialect
from classla_web.formats.schema import GLUE, TEXT
from classla_web.validate.faults import Finding, Kind

MAX_INT32 = 2**31 - 1
_MAX_SMALL_FILE_BYTES = 1 << 20

_CWB_KEYWORDS = re.compile(
    "asc|ascending|by|cat|cd|collocate|contains|count|cut|def|define|delete|desc|descending|diff|difference"
    "|discard|dump|exclusive|exit|expand|farthest|foreach|group|host|inclusive|info|inter|intersect"
    "|intersection|join|keyword|left|leftmost|macro|maximal|match|matchend|matches|meet|nearest|no|not|off|on"
    "|randomize|reduce|reverse|right|rightmost|save|set|show|size|sleep|sort|source|subset|tabulate"
    "|target[0-9]?|to|union|unlock|user|where|with|within|without|yes|MU|NULL|RE|TAB"
    "|NAME|ID|INFO|HOME|DIR|CORPUS|USER|GROUP|HOST|ATTRIBUTE|STRUCTURE|ALIGNED|DYNAMIC"
)


@dataclass
class Structure:
    attributes: tuple[str, ...] | None = ()  # None: any are accepted
    optional: frozenset[str] = frozenset()  # attributes with a default value
    max_depth: int = 1  # how many may be open at once
    counts_depth: bool = False  # CWB's `:N`, under which <x/> stays open
    discarded: bool = False


@dataclass
class Declaration:
    dialect: Dialect
    inferred: bool = False  # there is no registry, so columns and structures are taken from the file
    columns: list[str] = field(default_factory=list)
    structures: dict[str, Structure] = field(default_factory=dict)
    text_structure: str = TEXT
    set_columns: set[str] = field(default_factory=set)
    suffixed_column: str | None = None  # the lemma is this column less two bytes
    is_utf8: bool = True
    max_tokens: int | None = None
    flags: frozenset[str] | None = None  # of cwb-encode, if they are known

    def assume_glue(self) -> Self:
        """For when nothing says how glue is treated: a CWB registry cannot record the usual `-0 g`."""
        self.structures.setdefault(GLUE, Structure(None, discarded=True))
        return self

    @property
    def is_cwb(self) -> bool:
        return self.dialect is CWB

    @property
    def engine(self) -> str:
        return "CWB" if self.is_cwb else "Manatee"

    @property
    def strips_spaces(self) -> bool:
        return not self.is_cwb or self.encodes_with("-B")

    def encodes_with(self, flag: str) -> bool:
        """Unknown flags are taken to be the usual ones."""
        return self.is_cwb and flag in (("-x", "-s", "-B") if self.flags is None else self.flags)

    def check_name(self, name: str) -> Iterator[Finding]:
        pattern = r"[A-Za-z_][\w-]*" if self.is_cwb else r"[A-Za-z_]\w*"
        if not re.fullmatch(pattern, name, re.ASCII) or (self.is_cwb and _CWB_KEYWORDS.fullmatch(name)):
            yield Finding(Kind.NAME, f"{self.engine} cannot query the name `{name}`")


def read_small_file(path: Path) -> str:
    if not path.is_file():
        raise FileNotFoundError(errno.ENOENT, "No such file", str(path))
    if path.stat().st_size > _MAX_SMALL_FILE_BYTES:
        raise OSError(errno.EFBIG, "Too large to be a registry or definition file", str(path))
    return path.read_text(encoding="utf-8", errors="replace")
