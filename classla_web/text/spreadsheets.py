"""TSV for a spreadsheet, which must not run crawled text as a formula."""

from collections.abc import Iterable

FORMULA_STARTS = '=+-@"'  # an opening quote could hide any of the others


def as_cell(text: str) -> str:
    return f"'{text}" if text.startswith(tuple(FORMULA_STARTS)) else text


def header_line(titles: Iterable[str]) -> str:
    """Excel takes a file for UTF-8 only if it begins with this mark."""
    return "\N{BYTE ORDER MARK}" + "\t".join(titles)
