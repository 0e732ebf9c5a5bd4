"""Keeps a spreadsheet from running crawled text as a formula."""

FORMULA_STARTS = '=+-@"'  # an opening quote could hide any of the others


def as_cell(text: str) -> str:
    return f"'{text}" if text.startswith(tuple(FORMULA_STARTS)) else text
