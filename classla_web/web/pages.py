"""The templates, the helpers that they call, and the files that they load."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import jinja2

from classla_web import report
from classla_web.report.citation import is_non_commercial
from classla_web.report.tree import draw
from classla_web.search.values import quoted
from classla_web.web import glossary
from classla_web.web.request import HIT_FILTERS, MAX_DOWNLOAD_ROWS, TEXT_FILTERS, ViewRequest
from classla_web.web.views import CONTEXT, MAX_SENTENCES, MAX_WINDOW, VIEWS, Row

_HERE, _REPORT = Path(__file__).parent, Path(report.__file__).parent
_SHOWN_CHARACTERS = 1_500  # of a hit or a context
_TAGS = re.compile(r"(?<=\S)(/\S+)")
_PLAIN_WORD = re.compile(r'([\w-]+)|\[lemma==?"([\w-]+)"(?: & upos==?"\w+")?\]')


class Asset(NamedTuple):
    content: bytes
    media_type: str


def _asset(media_type: str, *files: Path) -> Asset:
    return Asset(b"".join(file.read_bytes() for file in files), media_type)


# All the files that are served. No path in a request reaches the disk.
ASSETS = {
    "style.css": _asset("text/css", _REPORT / "tree.css", _HERE / "static/style.css"),
    "script.js": _asset("text/javascript", _HERE / "static/script.js"),
    "icon.svg": _asset("image/svg+xml", _HERE / "static/icon.svg"),
}


def _pieces(row: Row, side: str, has_tags: bool) -> Iterator[tuple[str, str]]:
    """A part of a concordance line, as pairs of a text and whether it is plain, a `mark` or `tags`."""
    text: str = row[side]
    edges = [0, *(edge for mark in row["marks"] if mark.side == side != "match" for edge in mark[1:]), len(text)]
    if len(text) > _SHOWN_CHARACTERS:
        text = f"…{text[-_SHOWN_CHARACTERS:]}" if side == "left" else f"{text[:_SHOWN_CHARACTERS]}…"
        edges = [0, len(text)]
    for number, (start, end) in enumerate(pairwise(edges)):
        for index, piece in enumerate(_TAGS.split(text[start:end]) if has_tags else [text[start:end]]):
            if piece:
                yield piece, "tags" if index % 2 else "mark" if number % 2 else ""


def _tab_link(request: ViewRequest, name: str) -> str:
    """Another view of the same query and texts, as far as that view can take them."""
    view, plain = VIEWS[name], _PLAIN_WORD.fullmatch(request.text("q"))
    if view.needs_syntax:
        is_same_kind = request.view in VIEWS and VIEWS[request.view].needs_syntax
        word = request.text("q") if is_same_kind else plain and (plain[1] or plain[2])
        return request.link(name, ("q", *TEXT_FILTERS, *["pos"] * is_same_kind), q=word)
    return request.link(name, [each for each in ("q", *TEXT_FILTERS, *HIT_FILTERS) if each in view.parameters])


def _runs(rows: Sequence[Row], key: str) -> list[tuple[Any, list[Row]]]:
    """Like the `groupby` filter, but in the order of the rows."""
    return [(value, list(run)) for value, run in groupby(rows, itemgetter(key))]


def _rate(number: float) -> str:
    return f"{number:,.{0 if number >= 100 or not number else 1 if number >= 10 else 2}f}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader([_HERE / "templates", _REPORT]),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {"number": "{:,}".format, "rate": _rate, "runs": _runs, "quoted": quoted}
_TEMPLATES.tests["non_commercial"] = is_non_commercial
_TEMPLATES.tests["web_address"] = lambda url: bool(re.match(r"(?i)https?://[^\s/\\]", url))
_TEMPLATES.globals |= {
    "ASSET_VERSION": f"{crc32(b''.join(each.content for each in ASSETS.values())):x}",
    "CONTEXT": CONTEXT,
    "MAX_DOWNLOAD_ROWS": MAX_DOWNLOAD_ROWS,
    "MAX_SENTENCES": MAX_SENTENCES,
    "MAX_WINDOW": MAX_WINDOW,
    "TEXT_FILTERS": TEXT_FILTERS,
    "VIEWS": VIEWS,
    "draw": draw,
    "glossary": glossary,
    "pieces": _pieces,
    "tab_link": _tab_link,
}


def compile_templates() -> None:
    for file in (_HERE / "templates").iterdir():
        _TEMPLATES.get_template(file.name)


def render(template: str, request: ViewRequest, **context: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(request=request, **context)
