"""Dates, as crawls, pages and people spell them, to ISO dates."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache, lru_cache

_YEARS = range(1000, 2100)
_EPOCH = date(1970, 1, 1)  # what a program writes when it has no date
# Each month's forms in the South Slavic languages, English and German. A form's start of three letters or more counts.
_MONTH_NAMES = """\
januara januarja january jänner siječanj siječnja sijecanj sijecnja јануара јануари януари
februara februarja february veljača veljače veljaca veljace фебруара февруари
marta marec marca march märz ožujak ožujka ozujak ozujka марта
aprila travanj travnja априла
maja may mai svibanj svibnja маја май
juna junija june lipanj lipnja јуна јуни юни
jula julija july srpanj srpnja јула јули юли
avgusta augusta kolovoza августа
septembar septembra september septembru rujan rujna септембар септембра септември
oktobar oktobra oktober october listopada октобар октобра октомври
novembar novembra november studeni studenoga новембар новембра ноември
decembar decembra december dezember prosinac prosinca децембар децембра декември"""

_ROMAN_MONTHS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")

_WORD, _ORDINAL = r"[^\W\d_]{3,10}+", r"(?:st|nd|rd|th|-?(?:ви|ри|ти|ми))?"
_DATE = (
    r"(?i)(?<![\w.])(?:"
    r"(?P<y0>\d{4})(?P<s0>[-/.:]) ?(?P<m0>\d\d?)(?P=s0) ?(?P<d0>\d\d?)"
    r"|(?P<d1>\d\d?) ?\. ?(?P<m1>\d\d?) ?\. ?(?P<y1>\d{4})"
    r"|(?P<d2>\d\d?)(?P<s2>[-/])(?P<m2>\d\d?)(?P=s2)(?P<y2>\d{4})"
    r"|(?P<d5>\d\d?)[. ]{1,2}(?P<m5>[ivx]{1,4})[. ]{1,2}(?P<y5>\d{4})"
    rf"|(?P<d3>\d\d?){_ORDINAL}[-/. ]{{0,2}}(?:of )?(?P<m3>{_WORD})[-/., ]{{1,3}}(?P<y3>\d{{4}}|\d\d(?= \d\d:\d\d))"
    rf"|(?P<m4>{_WORD})\.? +(?P<d4>\d\d?){_ORDINAL}(?:,? \d\d:\d\d:\d\d(?: [a-z]{{3,4}})?)?[., ]{{1,2}}(?P<y4>\d{{4}})"
    r")(?!\d)"
)
_PARTIAL = (
    rf"(?:\d\d?[./-] ?|(?P<month>{_WORD})[., ]{{1,2}})?(?P<year>(?:1\d|20)\d\d)"
    r"(?:[-/](?:0?[1-9]|1[0-2])|\.0|\.? ?(?:g|г|god|год|godine|године)?\.?)"
)
_ISO = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[-+]\d\d:\d\d)?)?")
_LONGEST = 100  # a weekday, a time and a zone included


def iso_date(spelling: object) -> str:
    """`YYYY-MM-DD`, or "" for what is no whole date, an impossible one, or ambiguous as 04/03/2020 is.

    The day is the one written, whatever the time zone; that of a Unix time (in seconds, ms, µs or ns) is UTC's.
    """
    text = str(spelling)
    if usual := _ISO.fullmatch(text):
        return _existing(usual[1])
    text = " ".join(text.split())
    if " GMT" in text:
        text = text.partition(" (")[0]  # JavaScript spells out the zone, at any length
    if text.isascii() and (digits := text.partition(".")[0]).isdigit() and re.fullmatch(r"\d{8,19}(\.\d+)?", text):
        return _from_digits(digits)
    if text[8:9] == "T" and text[:8].isdecimal():
        return _from_digits(text[:8])
    found = set(dates_in(text)) if len(text) <= _LONGEST else set()
    return found.pop() if len(found) == 1 else ""


def year_of_partial(spelling: str) -> str:
    """The year of a date without a day, such as `2020-03` or `ožujak 2020.`, or else ""."""
    found = re.fullmatch(_PARTIAL, " ".join(spelling.lower().split()))
    return found["year"] if found and (not found["month"] or found["month"] in _months()) else ""


def dates_in(text: str) -> Iterator[str]:
    """Each date that is spelt out in a single-spaced text; "" for one that is impossible or ambiguous."""
    for match in _pattern().finditer(text):
        assert match.lastgroup
        form = match.lastgroup[1]
        year, month, day = match.group("y" + form, "m" + form, "d" + form)
        if form in "34":
            if number := _months().get(month.lower()):
                century = "" if len(year) == 4 else "19" if int(year) >= 70 else "20"
                yield _iso(int(century + year), number, int(day))
        elif form == "5":
            if month.lower() in _ROMAN_MONTHS:
                yield _iso(int(year), _ROMAN_MONTHS.index(month.lower()) + 1, int(day))
        elif form == "2":
            low, high = sorted((int(month), int(day)))
            yield _iso(int(year), low, high) if high > 12 or low == high else ""
        else:
            yield _iso(int(year), int(month), int(day))


@lru_cache(1 << 14)
def _existing(day: str) -> str:
    return _iso(*map(int, day.split("-")))


def _from_digits(digits: str) -> str:
    if len(digits) in (8, 14) or (len(digits) in (12, 17) and digits.startswith(("19", "20"))):
        return _iso(int(digits[:4]), int(digits[4:6]), int(digits[6:8]))
    if len(digits) % 3 == 2:
        return ""
    seconds = int(digits[: 9 + len(digits) % 3])
    return _iso(*(_EPOCH + timedelta(seconds=seconds)).timetuple()[:3])


def _iso(year: int, month: int, day: int) -> str:
    try:
        found = date(year, month, day)
    except ValueError:
        return ""
    return found.isoformat() if year in _YEARS and found != _EPOCH else ""


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile(_DATE)


@cache
def _months() -> dict[str, int]:
    lines = enumerate(_MONTH_NAMES.splitlines(), 1)
    return {name[:end]: number for number, line in lines for name in line.split() for end in range(3, len(name) + 1)}
