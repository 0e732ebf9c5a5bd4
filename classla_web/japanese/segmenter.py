"""MeCab with IPADIC."""

from collections.abc import Callable, Mapping
from functools import cache

from classla_web.errors import needing_extra
from classla_web.japanese.placeholders import AROUND_PLACEHOLDER


@cache
def mecab() -> Callable[[str], str]:
    with needing_extra("ja", "Segmenting Japanese"):
        import fugashi
        import ipadic
    # Like -Owakati, but with a closing mark, as fugashi would strip a final U+3000.
    parse: Callable[[str], str] = fugashi.GenericTagger(f"{ipadic.MECAB_ARGS} -F '%m ' -U '%m ' -E .").parse
    return parse


def morphemes(sentence: str, emoji_tokens: Mapping[str, str]) -> list[str]:
    """The text between emoji is segmented piece by piece, as MeCab would merge their placeholders."""
    parse = mecab()
    found = []
    for piece in AROUND_PLACEHOLDER.split(sentence) if emoji_tokens else [sentence]:
        if piece in emoji_tokens:
            found.append(emoji_tokens[piece])
        elif piece:
            found += parse(piece).split(" ")
            found.pop()
    return found
