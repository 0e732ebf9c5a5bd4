"""Writes `report.html`, one page that loads nothing."""

import re
from collections import Counter
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

import jinja2

from classla_web.clean.blocklist import BLOCKED, Blocklist
from classla_web.corpus.corpus import Corpus
from classla_web.corpus.manifest import REPORT, REPORT_DATA, Counts
from classla_web.errors import ClasslaWebError, writing
from classla_web.formats.registry import MAX_TOKENS_PER_CWB_CORPUS
from classla_web.labels import GENRES, MIX, REASONS
from classla_web.languages import find_language
from classla_web.report import examples, sections
from classla_web.report.gathering import condensed, encode_data, read_data
from classla_web.run.tally import Tally
from classla_web.text.address import public_url, without_secrets

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.tests["non_commercial"] = lambda licence: bool(re.search(r"\bNC\b", licence))
_TEMPLATES.filters["number"] = "{:,}".format
_TEMPLATES.filters["percent"] = lambda share: "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"
_TEMPLATES.filters["width"] = "width:{:.2%}".format
# Release 0.1.0 stored URLs and paths as they came.
_TEMPLATES.filters["public_url"] = public_url
_TEMPLATES.filters["public_text"] = without_secrets
_TEMPLATES.filters["public"] = lambda path: PurePath(path).name if PurePath(path).is_absolute() else public_url(path)


def write_report(corpus: str | PathLike[str], output: str | PathLike[str] | None = None) -> Path:
    """Write the corpus's report.html again, or a copy of it to `output`, which must not exist. Gives its path."""
    folder = Path(corpus)
    page = _page(Corpus(folder).manifest, read_data(folder))
    path = folder / REPORT if output is None else Path(output)
    if output is not None and path.exists():
        raise ClasslaWebError(f"{path}: it exists already. Remove it, or choose another name.")
    with writing(path):
        path.write_bytes(page)
    return path


def add_report(folder: Path, manifest: dict[str, Any], total: Tally, blocklist: Blocklist | None = None) -> None:
    """Writes the page and its data for a corpus that is being put together. It quotes no text of the block list."""
    data = condensed(total)
    if blocklist is not None:
        examples.remove_samples(data, lambda _, example: any(map(blocklist.is_quoted_by, examples.quoted_in(example))))
        data.samples = {key: samples for key, samples in data.samples.items() if samples}
    (folder / REPORT_DATA).write_bytes(encode_data(data))
    (folder / REPORT).write_bytes(_page(manifest, data))


def _tools_that_ran(manifest: dict[str, Any]) -> dict[str, str]:
    """Release 0.1.0 listed all that was installed."""
    tools, settings = manifest["tools"], manifest["settings"]
    if not {"obeliks", "reldi-tokeniser"} <= tools.keys():
        return dict(tools)
    official_kind = "classla" if find_language(settings["lang"]).classla else "stanza"
    annotator = settings["annotator"] or ("compact" if settings["models"] == "compact" else official_kind)
    is_slovene = settings["lang"] == "sl" and settings["annotator_type"] != "nonstandard"
    ran = {
        "obeliks": annotator in ("compact", "classla") and is_slovene,
        "reldi-tokeniser": annotator in ("compact", "classla") and not is_slovene,
        "onnxruntime": annotator == "compact",
        "classla": annotator == "classla",
        "stanza": annotator == "stanza",
        "trafilatura": not all(re.search(r"\.(xml|jsonl?|parquet|txt)\b", each["path"]) for each in manifest["inputs"]),
    }
    return {tool: version for tool, version in tools.items() if ran.get(tool, True)}


def _page(manifest: dict[str, Any], data: Tally) -> bytes:
    counts = Counts.from_json(manifest["counts"])
    page = _TEMPLATES.get_template("page.html").render(
        manifest=manifest,
        language=find_language(manifest["settings"]["lang"]),
        counts=counts,
        totals=data.totals,
        colours={genre: number for number, genre in enumerate(GENRES)},
        mix=MIX,
        tools=_tools_that_ran(manifest),
        withheld=(sections.TAKEN_DOWN, REASONS[BLOCKED.reason]),
        funnel=sections.funnel(counts, manifest.get("taken_down", 0), data),
        dropped_paragraphs=sections.dropped_paragraphs(counts, data),
        charts={
            "genres": sections.bars(counts.genres),
            "topics": sections.bars(counts.topics),
            "lengths": sections.length_bars(data),
            "qualities": sections.bars(Counter({key or "none": n for key, n in counts.qualities.items()})),
        },
        domains=sections.domains(data),
        genres=sections.genres(counts, data),
        drawing=sections.drawing(data),
        is_split_for_cwb=counts.tokens > MAX_TOKENS_PER_CWB_CORPUS,
    )
    return page.encode(errors="replace")
