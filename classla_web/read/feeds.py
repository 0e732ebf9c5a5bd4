"""Feeds and 2channel's .dat files. Like a page, each is one record of undecoded bytes."""

import re
from collections.abc import Iterator

from classla_web.document import Rejection
from classla_web.io.files import Member
from classla_web.read import pages
from classla_web.read.record import Fields, Parsed, Record

NAME = "an RSS, Atom or RDF feed; a 2channel .dat file"

_FEED = re.compile(rb"(?si)\s*+(?=<).*?<(?:(rss|feed|rdf:RDF)|html|head|body|doc|text|tei)\b")
_FILE_NAME = re.compile(r"(?i)\.(?:rss|rdf|atom)(?:\.\w+)?$")


def recognises(member: Member) -> bool:
    is_dat = member.head.lstrip().partition(b"\n")[0].count(b"<>") >= 4 and not member.head.startswith(b"{")
    return is_dat or bool(((root := _FEED.match(member.head)) and root[1]) or _FILE_NAME.search(member.name))


def records(member: Member) -> Iterator[Record]:
    return (record._replace(parser=parse) for record in pages.records(member))


def parse(record: Record, fields: Fields) -> Parsed:
    """Only `ja timed` finds posts in them."""
    return record.blank_document(), Rejection("no_page", "it is a feed or a .dat file, not a page")
