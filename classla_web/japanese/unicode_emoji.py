"""Today's emoji. Those that the carriers had keep their ids, and later ones are named by their code points."""

import regex

from classla_web.japanese.emoji_table import emoji_table
from classla_web.japanese.placeholders import Placeholders

_ELEMENT = r"\p{Emoji}[\ufe0f\p{Emoji_Modifier}]?"
_EMOJI = regex.compile(
    r"(?V1)[#*0-9]\ufe0f?\u20e3|[©®™]\ufe0f|\p{Regional_Indicator}{2}"
    # Digits and the signs of every page's footer are emoji only when marked so.
    rf"|[\p{{Emoji}}--[#*0-9©®™]](?!\ufe0e)[\ufe0f\p{{Emoji_Modifier}}]?"
    rf"(?:[\U000e0020-\U000e007f]{{1,9}}|(?:\u200d{_ELEMENT}){{1,9}})?"
)
_VARIATION = regex.compile(r"(?<=.)[\ufe0f\p{Emoji_Modifier}]")  # of style or skin tone


def convert(text: str, placeholders: Placeholders) -> str:
    return str(_EMOJI.sub(lambda match: placeholders.of(_id_of(match[0])), text))


def _id_of(sequence: str) -> str:
    base = _VARIATION.sub("", sequence)
    return emoji_table().unicode.get(base) or "_".join(f"{ord(char):04X}" for char in base)
