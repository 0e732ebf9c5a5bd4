"""All that we know of earlier corpus formats. Their files stay as they are, and are migrated as they are read.

Format 1 (release 0.1.0) recorded no schema, no batches and nothing about single paragraphs. It stored URLs and paths
as they came, and took texts down by their address or id alone. Format 2 kept all boilerplate. In annotated input it
left a URL's secrets wherever the URL was split into several tokens, and lost the `sensitive` flags of a corpus that
had them only in its catalogue, or not at all.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from msgspec import structs

from classla_web.formats import OUTPUT_FORMATS
from classla_web.formats.catalogue import UNKNOWN, Listing
from classla_web.formats.jsonl import render_rows
from classla_web.formats.redaction import redact_tokens
from classla_web.formats.schema import (
    BATCH,
    CRAWL_DATE,
    DATE,
    DATES,
    FIRST_BATCH,
    ID,
    MACOCU_GENRE_FIELDS,
    SENSITIVE,
    SIX_COLUMNS,
    TEXT,
    VARIETY_ATTRIBUTES,
    YEAR,
    Schema,
)
from classla_web.formats.stored import StoredTexts, as_text_attributes
from classla_web.io.drafts import DECIDED, UNFINISHED
from classla_web.languages import language_of_corpus
from classla_web.run.job import ELIDED
from classla_web.text.address import public_attributes, public_url, secrets_in, without_secrets
from classla_web.text.dates import iso_date

FORMAT_VERSION = 3
Manifest = dict[str, Any]
Row = dict[str, Any]

_FIRST_FORMAT = "first_format"  # in the manifest: that of the oldest shards, unless it is the current one
_HOLDS_NO_FLAGS = re.compile(r"\.(jsonl?|parquet|warc|wet|html?)(\.\w+)?$", re.IGNORECASE)


def resume_takedown(folder: Path) -> None:
    """Puts a take-down that release 0.1.0 had decided, but not finished, where the next command finishes it."""
    if (decided := folder / ".takedown").is_dir():
        with suppress(FileNotFoundError):  # another reader was first
            (folder / UNFINISHED).mkdir(exist_ok=True)
            decided.rename(folder / UNFINISHED / DECIDED)


def current_manifest(stored: Manifest, has_takedowns: bool) -> Manifest:
    if stored["format_version"] == FORMAT_VERSION:
        return stored
    settings = stored["settings"]
    is_format_1 = "layers" not in settings  # `add` raised the version of such a corpus to 2
    manifest = stored | {
        "format_version": FORMAT_VERSION,
        _FIRST_FORMAT: 1 if is_format_1 else 2,
        "settings": {"keep_boilerplate": True, **settings},
    }
    if is_format_1:
        manifest["tools"] = _tools_that_ran(stored)
        manifest["inputs"] = [each | {"path": _elided(each["path"])} for each in stored["inputs"]]
        manifest.setdefault("schema", _format_1_schema(stored).to_json())
        # Its block list may have been the list of take-downs alone, which None leaves open.
        manifest.setdefault("own_blocklist", bool(stored["blocklist"]) and (None if has_takedowns else True))
    return manifest


def _elided(path: str) -> str:
    return ELIDED + PurePath(path).name if PurePath(path).is_absolute() else public_url(path)


def _tools_that_ran(manifest: Manifest) -> dict[str, str]:
    """Format 1 lists all that was installed."""
    settings, language = manifest["settings"], language_of_corpus(manifest)
    official = "classla" if language.classla else "stanza"
    annotator = settings["annotator"] or ("compact" if settings["models"] == "compact" else official)
    tokeniser = language.tokeniser_library(settings["annotator_type"]) if annotator in ("compact", "classla") else ""
    ran = {
        "obeliks": tokeniser == "obeliks",
        "reldi-tokeniser": tokeniser == "reldi-tokeniser",
        "onnxruntime": annotator == "compact",
        "classla": annotator == "classla",
        "stanza": annotator == "stanza",
        "trafilatura": not all(re.search(r"\.(xml|jsonl?|parquet|txt)\b", each["path"]) for each in manifest["inputs"]),
    }
    return {tool: version for tool, version in manifest["tools"].items() if ran.get(tool, True)}


def _format_1_schema(manifest: Manifest) -> Schema:
    language, labels = language_of_corpus(manifest), ("genre", "topic", "generated")
    further = (*VARIETY_ATTRIBUTES * language.has_varieties, *manifest["settings"]["attributes"])
    return Schema(
        SIX_COLUMNS,
        ("title", "url", "domain", "tld", *labels, *further),
        ("lang", "quality"),
        (*MACOCU_GENRE_FIELDS, "genre_confidence", "topic", "topic_confidence", "generated", "lang", DATE, "source_id"),
        "xpos" if language.classla else "upos",
    )


def schema_for_adding(schema: Schema) -> Schema:
    """With room for what a later crawl brings and format 1 lacks.

    Dates stay out of the verticals, where a query by date would silently pass over the old texts.
    """
    dates = [name for name in DATES if name not in schema.json_fields]
    grown = schema.including(replace(schema, text_attributes=(BATCH,), paragraph_attributes=(SENSITIVE,)))
    return replace(grown, leading_json_fields=(*schema.json_fields, *dates)) if dates else grown


def attributes_not_always_stored(manifest: Manifest) -> set[str]:
    """Those of the schema that the files of the oldest shards lack."""
    return {BATCH, CRAWL_DATE, YEAR, SENSITIVE} if manifest.get(_FIRST_FORMAT) == 1 else set()


def has_outdated_texts(manifest: Manifest) -> bool:
    first = manifest.get(_FIRST_FORMAT)
    return first == 1 or (first == 2 and "filters" in manifest)


def public_source_id(source_id: str, manifest: Manifest) -> str:
    """Format 1 names a file by its whole path. Of that, the input and what lies inside it stay."""
    if manifest.get(_FIRST_FORMAT) == 1 and PurePath(source_id).is_absolute():
        for each in manifest["inputs"]:
            if each["path"].startswith(ELIDED) and (start := source_id.find(f"/{PurePath(each['path']).name}")) >= 0:
                return source_id[start + 1 :]
    return source_id


def current_listing(listing: Listing, manifest: Manifest, schema: Schema) -> Listing:
    if listing.paragraphs:
        return structs.replace(listing, flags_lost=True) if _may_lack_flags(listing, manifest) else listing
    row = public_attributes(listing.attributes)
    row["source_id"] = public_source_id(row["source_id"] or "", manifest)
    if BATCH in schema.text_attributes:
        implied = {CRAWL_DATE: "", YEAR: iso_date(row.get(DATE))[:4], BATCH: FIRST_BATCH}
        row |= {name: value for name, value in implied.items() if name not in row}
    crawls = (each["path"] for each in manifest["inputs"] if BATCH not in each)
    are_flags_lost = not all(map(_HOLDS_NO_FLAGS.search, crawls))
    return Listing(row, listing.words, listing.sentences, listing.tokens, listing.qualities, flags_lost=are_flags_lost)


def hides_lost_flags(manifest: Manifest) -> bool:
    """Whether its files may have an empty `sensitive` for a paragraph whose flag was lost."""
    return manifest.get(_FIRST_FORMAT) == 2 and "batches_before" in manifest


def _may_lack_flags(listing: Listing, manifest: Manifest) -> bool:
    if not hides_lost_flags(manifest) or listing.sensitive:
        return False
    return all(each["batch"] != listing.attributes.get(BATCH) for each in manifest.get("additions", ()))


def current_reject(row: Row, manifest: Manifest) -> Row:
    if manifest.get(_FIRST_FORMAT) != 1:
        return row
    paths = {name: public_source_id(row[name], manifest) for name in ("source_id", "file") if row.get(name)}
    return public_attributes(row | paths)


def current_examples(samples: dict[str, list[tuple[int, Row]]]) -> dict[str, list[tuple[int, Row]]]:
    """The report's samples, without the sentences whose tokens spell a URL with a secret."""
    public = (
        (key, [each for each in ranked if not secrets_in("".join(form for form, *_ in each[1].get("tokens", ())))])
        for key, ranked in samples.items()
    )
    return {key: ranked for key, ranked in public if ranked}


def current_texts(
    stored: StoredTexts, format_name: str, outdated: Mapping[str, Listing], schema: Schema
) -> StoredTexts:
    """`outdated` are the current listings of the texts whose attributes have changed, by id."""
    texts, rows = list(stored.texts), stored.attributes()
    # Tokens are slow to read, so only texts with a URL besides their own are looked into.
    indices = [
        index
        for index, (text, row) in enumerate(zip(texts, rows, strict=True))
        if row.get(ID) in outdated or _count_urls(text) > _count_urls(str(row.get("url")).encode())
    ]
    plains = dict(zip(indices, stored.plains(indices), strict=True))
    indices = [index for index in indices if rows[index].get(ID) in outdated or secrets_in(plains[index])]
    if not indices:
        return stored
    listings = [outdated.get(rows[index][ID]) for index in indices]
    if format_name == "jsonl":
        for index, listing in zip(indices, listings, strict=True):
            row = (listing.attributes if listing else rows[index]) | {TEXT: without_secrets(plains[index])}
            texts[index] = render_rows([{name: row[name] for name in schema.json_fields if name in row}])
    else:
        documents, annotation = stored.annotated(indices)
        redact_tokens([each for document in documents for each in document.paragraphs], annotation, secrets_in)
        for document, listing in zip(documents, listings, strict=True):
            if listing:
                document.attributes = as_text_attributes(listing.attributes)
                for paragraph in document.paragraphs:
                    paragraph.sensitive = UNKNOWN * listing.flags_lost
        rendered = stored.reader.split(OUTPUT_FORMATS[format_name].render(documents, annotation, schema))
        for index, text in zip(indices, rendered, strict=True):
            texts[index] = text
    return replace(stored, data=b"".join(texts))


def _count_urls(text: bytes) -> int:
    return sum(map(text.lower().count, (b"http", b"ftp", b"www")))


def unlisted_copies(manifest: Manifest, listings: Iterable[Listing], rejects: Iterable[Row]) -> list[Row]:
    """The duplicates of texts that release 0.1.0 took down. It left them among the rejects, and off its list."""
    if manifest.get(_FIRST_FORMAT) != 1:
        return []
    copies = [row for row in rejects if row.get("duplicate_of")]
    originals, names = {row["duplicate_of"] for row in copies}, {row["url"] or row["source_id"] for row in copies}
    for listing in listings:
        originals.discard(listing.attributes[ID])
        names.discard(listing.attributes["url"] or listing.attributes["source_id"])  # it would block that text too
    return [row for row in copies if row["duplicate_of"] in originals and (row["url"] or row["source_id"]) in names]
