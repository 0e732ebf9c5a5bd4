"""The month, in Japan, of a date as feeds spell it."""

import re
from datetime import datetime, timedelta, timezone
from email.utils import parsedate_to_datetime

from classla_web.text.normalize import normalize_widths

JAPAN = timezone(timedelta(hours=9))
_YEAR_FIRST = re.compile(
    r"(?i)(\d{4})[-/.年] ?(\d\d?)(?:[-/.月] ?(\d\d?)日?|月)?(?: ?\(.\))?"
    r"(?:[T ]*(\d\d?):(\d\d)(?::\d\d(?:[.,]\d+)?)?)? *(?:JST|(Z|UTC|GMT)?([-+]\d\d(?::?\d\d)?)?)"
)


def month_name(year: int, month: int) -> str:
    return f"{year:04}-{month:02}"


def month_of(spelling: str) -> str | None:
    """None for an impossible date, and for an ambiguous one such as 01/02/2009."""
    try:
        moment = _moment(" ".join(normalize_widths(spelling).split()))
        local = moment.astimezone(JAPAN) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None
    return month_name(local.year, local.month)


def _moment(text: str) -> datetime:
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day, hour, minute, universal, offset = match.groups()
        zone = offset or ("Z" if universal else "")
        return datetime.fromisoformat(f"{year}-{month:0>2}-{day or 1:0>2}T{hour or 0:0>2}:{minute or 0:0>2}{zone}")
    if re.fullmatch(r"\d{9,10}(\.\d+)?|1\d{12}", text):  # a Unix time, in seconds or milliseconds
        return datetime.fromtimestamp(int(text.partition(".")[0][:10]), JAPAN)
    if re.match(r"\d{8}(T|$)", text):
        return datetime.fromisoformat(text)
    # The mail parser knows no colon in a zone, and takes -0000 for no zone.
    text = re.sub(r"(?<= [-+]\d\d):(?=\d\d$)", "", text).replace(" -0000", " +0000")
    return parsedate_to_datetime(text if ":" in text else f"{text} 00:00")
