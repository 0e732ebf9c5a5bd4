"""The methods of two corpora by Baidu Japan Inc.: the mobile web with emoji, and blogs and forums by month.

Here are their published thresholds, periods and file names.
"""

MIN_CHARS, MAX_CHARS = 6, 1023
MIN_HIRAGANA, MIN_JAPANESE = 0.05, 0.7

MOBILE_ORDER, MOBILE_VOCABULARY_COUNT = 5, 20
MOBILE_COUNTS = {"docomo": 10, "au": 5, "softbank": 3}

TIMED_ORDER, TIMED_VOCABULARY_COUNT = 3, 10
FIRST_MONTH, LAST_MONTH = "2000-01", "2010-07"
TIMED_COUNTS = {FIRST_MONTH: 2, "2006-01": 3, "2008-01": 4, "2009-01": 5}  # each from its month on
SAMPLE_NGRAM = "藁"


def mobile_file(carrier: str, order: int) -> str:
    return f"{order}gm-{carrier[0]}.txt"


def mobile_archive(order: int) -> str:
    return f"baidu_mobile_corpus_{order}gm.tar.bz2"


def timed_file(month: str, order: int) -> str:
    return f"{month}.{order}gm"


class Unusable(Exception):
    """A page is dropped whole. The arguments are those of a `Rejection`."""
