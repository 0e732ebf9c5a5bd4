"""What a build asks of its input's fields: URLs for a block list, and the attributes that it is to carry over."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

from classla_web.clean.blocklist import Entry
from classla_web.document import Document
from classla_web.formats.schema import BATCH, YEAR, Schema
from classla_web.read import Crawl
from classla_web.run.job import Tally
from classla_web.settings import Settings

log = logging.getLogger(__name__)

_FOUND, _READ, _ADDRESS = "fields found", "read documents", "an address"  # in the tally


def with_paragraph_attributes(schema: Schema, crawl: Crawl, settings: Settings) -> Schema:
    """An attribute goes where the input has it: on texts, on paragraphs, or on both."""
    sources = {name: settings.fields_to_read.get(name, name).lower() for name in _carried(settings.attributes)}
    of_texts = crawl.paragraph_fields(set(sources.values()))
    names = [name for name, source in sources.items() if source in of_texts]
    moved = {name for name in names if not of_texts[sources[name]]}
    return replace(
        schema,
        text_attributes=tuple(name for name in schema.text_attributes if name not in moved),
        paragraph_attributes=tuple(dict.fromkeys([*schema.paragraph_attributes, *names])),
    )


def _carried(attributes: Iterable[str]) -> list[str]:
    """Without those that a build works out where the input lacks them."""
    return [name for name in attributes if name not in (YEAR, BATCH, "lang")]


def count_fields(document: Document, settings: Settings, tally: Tally) -> None:
    attributes, found = document.attributes, tally.tables[_FOUND]
    found[_READ] += 1
    found[_ADDRESS] += bool(attributes.get("url") or attributes.get("domain"))
    for name in settings.attributes:
        found[name] += attributes.get(name, "") != "" or any(name in (p.given or ()) for p in document.paragraphs)


def unmet_request(tally: Tally, attributes: Iterable[str], blocked: Sequence[Entry]) -> str:
    """What no document has, with the remedy; empty if nothing is lacking."""
    found, kinds = tally.tables[_FOUND], {entry.kind for entry in blocked}
    if not found[_READ]:
        return ""
    if lacking := [name for name in _carried(attributes) if not found[name]]:
        return (
            f"No document has the attribute {lacking[0]!r}. Check its spelling, map it to the input's name as in "
            f"--field {lacking[0]}=NAME, or drop it."
        )
    if kinds & {"domain", "url"} and found[_ADDRESS] < found[_READ]:
        # A list of take-downs also knows its texts by their content.
        if not found[_ADDRESS] and not kinds & {"text", "passage"}:
            return (
                "No document has a URL, so the block list's domains and URLs can block nothing. Name the field that "
                "holds it, as in --field url=link, or give a list without them."
            )
        log.warning(
            "%s of the documents have no URL, so the block list's domains and URLs cannot block them.",
            f"{found[_READ] - found[_ADDRESS]:,}",
        )
    return ""
