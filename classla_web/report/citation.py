"""What can be said of how a corpus was made, also when it came from other corpora or from annotated files."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from classla_web.languages import language_of_corpus
from classla_web.run.job import Tally

Manifest = Mapping[str, Any]

_IS_FREE = re.compile(r"(?:CC-BY(?:-SA)?|CC0|Apache|L?GPL|ODbL)-[\d.]+(?:-only|-or-later)?|MIT").fullmatch


def citation(manifest: Manifest, data: Tally) -> str:
    """A paragraph for a paper."""
    counts, is_from_crawl = manifest["counts"], _knows_crawl(manifest)
    text = (
        f"The {language_of_corpus(dict(manifest)).name} web corpus {manifest['name']} holds "
        f"{data.totals['words']:,} words in {counts['texts']:,} texts"
    )
    text += f", kept from {counts['documents']:,} crawled documents. " if is_from_crawl else ". "
    if wholes := [each["of"] for each in manifest.get("subset", ())]:
        text += f"It is a subcorpus of {wholes[0]}. "
    if _is_annotated_again(manifest):
        crawled = [_tools(each) for each in _builds(manifest) if not _is_annotated_again(each)]
        cleaners = dict.fromkeys(tool for tools in crawled for tool in tools if tool.startswith("classla-web "))
        text += f"Its texts were cleaned with {_listed(cleaners)}. " if cleaners else ""
        text += "It was built from annotated texts"
    else:
        text += "It was built"
    text += f" with {_listed(_tools(manifest))}"
    if models := [_model(name, pin) for name, pin in manifest["models"].items()]:
        text += f", and the models {_listed(models)}"
    return f"{text}." if manifest["settings"].get("annotator") == "none" else f"{text}. Its annotation is automatic."


def is_non_commercial(licence: str) -> bool:
    return bool(re.search(r"\bNC\b", licence))


def is_free(licence: str) -> bool:
    """It is known to allow commercial use. Terms that a user typed may be neither this nor non-commercial."""
    return all(map(_IS_FREE, licence.split(" AND ")))


def knows_duplicates(manifest: Manifest) -> bool:
    """Whether duplicates were looked for, and its rejects still list them."""
    return not _is_subset(manifest) and any(
        each["settings"].get("drop_duplicates") and "drop_duplicates" in each.get("filters", ["drop_duplicates"])
        for each in _builds(manifest)
    )


def _knows_crawl(manifest: Manifest) -> bool:
    return not _is_subset(manifest) and not all(map(_is_annotated_again, _builds(manifest)))


def _builds(manifest: Manifest) -> list[Manifest]:
    return [*manifest.get("origins", ()), manifest]


def _is_annotated_again(build: Manifest) -> bool:
    return "filters" in build


def _is_subset(manifest: Manifest) -> bool:
    return any("subset" in each for each in _builds(manifest))


def _tools(build: Manifest) -> list[str]:
    return [f"{tool} {version}" for tool, version in build["tools"].items()]


def _model(name: str, pin: Mapping[str, str]) -> str:
    terms = "; ".join(filter(None, (pin.get("revision"), pin.get("licence"))))
    return f"{name} ({terms})" if terms else name


def _listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last
