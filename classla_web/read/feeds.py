"""Feeds and 2channel's .dat files. Like a page, each is one record of undecoded bytes."""

import re

from classla_web.io.files import Member
from classla_web.read import pages

NAME = "an RSS, Atom or RDF feed; a 2channel .dat file"

_FEED = re.compile(rb"(?si)(?:\xef\xbb\xbf)?\s*+(?=<).*?<(?:rss|feed|rdf:RDF)\b")
_FILE_NAME = re.compile(r"(?i)\.(?:rss|rdf|atom)(?:\.\w+)?$")

records = pages.records


def recognises(member: Member) -> bool:
    is_dat = member.head.lstrip().partition(b"\n")[0].count(b"<>") >= 4 and not member.head.startswith(b"{")
    return is_dat or bool(_FEED.match(member.head) or _FILE_NAME.search(member.name))
