"""japanese_crawl.py DATA mobile|timed TEXTS FILE: real text, each piece once, wrapped as a WARC of pages.

The texts are livedoor articles and threads of open2ch posts. For `timed`, an article is an RSS feed under
its real date, five lines to an item, and a thread is a forum page. For `mobile`, both are pages in Shift_JIS
with a carrier's emoji after some of their lines.
"""

import csv
import io
import lzma
import random
import sys
import tarfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from email.utils import format_datetime
from html import escape
from pathlib import Path
from typing import NamedTuple

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

POSTS_PER_THREAD = 50


class Text(NamedTuple):
    url: str
    date: datetime
    posts: list[list[str]]  # the lines of each


def articles(data: Path) -> Iterator[Text]:
    with tarfile.open(data / "text" / "livedoor-4-sections.tar.xz") as archive:
        for entry in archive:
            if entry.isfile() and entry.name[-5].isdigit():
                url, date, *rest = archive.extractfile(entry).read().decode().split("\n")
                lines = list(filter(str.strip, rest))
                yield Text(url, datetime.fromisoformat(date), [lines[at : at + 5] for at in range(0, len(lines), 5)])


def threads(data: Path, chance: random.Random) -> Iterator[Text]:
    rows = [row for path in sorted(data.glob("forum/*.xz")) for row in lzma.decompress(path.read_bytes()).splitlines()]
    distinct = dict.fromkeys(post for row in rows for post in row.decode().split("\t")[1:])
    posts = [post.split(" __BR__ ") for post in distinct]
    for at in range(0, len(posts), POSTS_PER_THREAD):
        date = datetime(2009, 1, 1) + timedelta(days=chance.randrange(4 * 365))  # they have none of their own
        yield Text(f"http://bbs.example.jp/test/read.cgi/{at}/", date, posts[at : at + POSTS_PER_THREAD])


def timed_page(text: Text) -> tuple[str, bytes]:
    bodies = ["<br>".join(map(escape, lines)) for lines in text.posts]
    if "article" in text.url:
        items = "".join(
            f"<item><link>{text.url}</link><pubDate>{format_datetime(text.date)}</pubDate>"
            f"<description>{escape(body)}</description></item>\n"
            for body in bodies
        )
        return "application/rss+xml", f'<?xml version="1.0"?>\n<rss><channel>{items}</channel></rss>'.encode()
    date = f"{text.date:%Y/%m/%d}({'月火水木金土日'[text.date.weekday()]}) 12:00:00"
    posts = "".join(
        f'<dt>{number} ：<font color="green"><b>名無しさん</b></font>：{date} ID:{number:08x}<dd> {body} <br><br>\n'
        for number, body in enumerate(bodies, 1)
    )
    return "text/html; charset=UTF-8", f"<html><body><dl>\n{posts}</dl></body></html>".encode()


def mobile_page(text: Text, codes: list[bytes], chance: random.Random) -> tuple[str, bytes]:
    def line(words: str) -> bytes:
        emoji = chance.choices(codes, [1 / rank for rank in range(1, len(codes) + 1)], k=chance.choice([0, 0, 1, 2]))
        return escape(words).encode("cp932", "xmlcharrefreplace") + b"".join(emoji) + b"<br>\n"

    posts = b"".join(b'<div><font size="2">%b</font></div><hr>\n' % b"".join(map(line, each)) for each in text.posts)
    return "text/html; charset=Shift_JIS", b"<html><body>%b</body></html>" % posts


def write(data: Path, kind: str, most_texts: int, path: Path) -> None:
    chance = random.Random(0)
    texts = [*articles(data), *threads(data, chance)]
    chance.shuffle(texts)
    codes: dict[str, list[bytes]] = {}
    with (data / "emoji" / "carrier-codes.tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            codes.setdefault(row["carrier"], []).append(bytes.fromhex(row["shift_jis"]))
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=True)
        for text in texts[:most_texts]:
            if kind == "timed":
                content_type, page = timed_page(text)
            else:
                content_type, page = mobile_page(text, chance.choice(list(codes.values())), chance)
            headers = StatusAndHeaders("200 OK", [("Content-Type", content_type)], protocol="HTTP/1.1")
            writer.write_record(writer.create_warc_record(text.url, "response", io.BytesIO(page), http_headers=headers))


if __name__ == "__main__":
    write(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), Path(sys.argv[4]))
