"""Between conversion and segmentation, an emoji is one private-use character."""

import re

FIRST_CODE = 0xF0000
PLACEHOLDERS = "\U000f0000-\U0010ffff"  # for a character class
AROUND_PLACEHOLDER = re.compile(f"([{PLACEHOLDERS}])")


class Placeholders:
    """Those of one page."""

    def __init__(self) -> None:
        self.tokens: dict[str, str] = {}
        self._by_id: dict[str, str] = {}

    def of(self, emoji_id: str) -> str:
        if emoji_id not in self._by_id:
            self._by_id[emoji_id] = placeholder = chr(FIRST_CODE + len(self._by_id))
            self.tokens[placeholder] = f"<EMOJI_{emoji_id}>"
        return self._by_id[emoji_id]
