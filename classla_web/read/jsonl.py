"""JSON Lines: one object per line, with its text in the field `text`."""

import json
from typing import Any

from classla_web.read.lines import Line

_REMEDY = 'Write one object per line, such as {"text": "..."}.'


def row_and_text(line: Line) -> tuple[dict[str, Any], str]:
    try:
        row = json.loads(line.text.lstrip("\ufeff"), strict=False)
    except (ValueError, RecursionError) as error:
        raise line.error(f"this is not a line of JSON ({getattr(error, 'msg', error)}). {_REMEDY}") from error
    if not isinstance(row, dict):
        raise line.error(f"this is not a JSON object. {_REMEDY}")
    text = row.get(
        "text", next((value for name, value in row.items() if name.strip().lower() == "text"), None)
    )
    if not isinstance(text, str):
        raise line.error(f'the field "text" is missing or not a string. {_REMEDY}')
    return row, text
