"""Pages for the Japanese tests, and what the two methods make of them."""

import io
from collections import Counter
from html import escape
from pathlib import Path

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from classla_web.japanese import mobile, timed
from classla_web.japanese.timed import Post

EXAMPLES = Path(__file__).parents[1] / "examples" / "ja"
SHIFT_JIS = "text/html; charset=Shift_JIS"
BLOG, FORUM = "http://blog.example.jp/feed", "http://bbs.example.jp/1"


def read_mobile(content, content_type=SHIFT_JIS, with_unicode=False):
    """The carrier, and the unfiltered sentences with their emoji spelt out."""
    carrier, sentences, tokens = mobile.read_page(content, content_type, True, with_unicode)
    return carrier, ["".join(tokens.get(char, char) for char in sentence) for sentence in sentences]


def posts(page, url=BLOG):
    return timed.posts_of(page, True, url, "", False)


def sentences(page, url=BLOG, split=False):
    found = [each for each in posts(page, url) if isinstance(each, Post)]
    return [sentence for _, run in timed.sentences_of(found, split, Counter()) for sentence in run]


def rss(*items):
    """Each item is a date and the HTML of a body."""
    units = (f"<item><pubDate>{date}</pubDate><description>{escape(body)}</description></item>" for date, body in items)
    return f"<rss><channel><description>題</description>{''.join(units)}</channel></rss>"


def warc(*pages):
    """Each page is a URL, a content type and bytes."""
    archive = io.BytesIO()
    writer = WARCWriter(archive)
    for url, content_type, content in pages:
        headers = StatusAndHeaders("200 OK", [("Content-Type", content_type)], protocol="HTTP/1.1")
        writer.write_record(writer.create_warc_record(url, "response", io.BytesIO(content), http_headers=headers))
    return archive.getvalue()
