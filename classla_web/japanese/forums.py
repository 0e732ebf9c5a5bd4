"""The posts of forum pages, found by their dates, and of 2channel's raw .dat files."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise

from classla_web.japanese.dates import month_name
from classla_web.japanese.posts import BADLY_DATED, EMPTY, UNDATED, LeftOut, Post, lines_of

BODY_LINES = 3
MAX_POSTS = 100
_FIRST_YEAR = 1992  # that two digits can stand for

_DATE = re.compile(r"(?a)(?<!\d)(\d\d(?:\d\d)?)/(\d\d?)/(\d\d?) ?\([月火水木金土日]\) ?(\d\d?):(\d\d)(?::(\d\d))?")


def forum_posts(page: str, is_markup: bool) -> Iterator[Post | LeftOut]:
    taken = 0
    is_dat = page.lstrip().partition("\n")[0].count("<>") >= 4
    for post in _dat_posts(page) if is_dat else _page_posts(page, is_markup):
        taken += isinstance(post, Post)
        yield "posts_past_a_page's_first_100" if taken > MAX_POSTS else post


def _page_posts(page: str, is_markup: bool) -> Iterator[Post | LeftOut]:
    lines = lines_of(page, is_markup)
    dates = {place: date for place, line in enumerate(lines) if "/" in line and (date := _DATE.search(line))}
    for place, following in pairwise([*dates, len(lines)]):
        yield _post(dates[place], lines[place + 1 : following])


def _dat_posts(page: str) -> Iterator[Post | LeftOut]:
    for line in filter(str.strip, re.split("[\r\n]", page)):
        fields = line.split("<>")  # name, mail, date, body, title
        date = _DATE.search(fields[2]) if len(fields) > 3 else None
        yield _post(date, lines_of(fields[3])) if date else UNDATED


def _post(date: re.Match[str], lines: list[str]) -> Post | LeftOut:
    year, month, day, hour, minute, second = map(int, date.groups("0"))
    if len(date[1]) == 2:
        year = _FIRST_YEAR + (year - _FIRST_YEAR) % 100
    try:
        datetime(year, month, day, hour, minute, second)
    except ValueError:
        return BADLY_DATED
    return Post(month_name(year, month), lines[:BODY_LINES]) if lines else EMPTY
