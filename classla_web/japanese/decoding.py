"""Bytes to text. A page that cannot be decoded is dropped."""

from collections.abc import Iterator
from contextlib import contextmanager

from resiliparse.parse.encoding import bytes_to_str
from w3lib.encoding import html_encoding

from classla_web.japanese import Unusable

SHIFT_JIS = "cp932"
# Python's codecs keep EUC-JP's wave dash, which a browser's do not. These supersets add ① and half-width kana.
_SUPERSETS = {"euc_jp": "euc_jis_2004", "iso2022_jp": "iso2022_jp_ext"}
_USUAL = ("utf-8", "euc_jis_2004", SHIFT_JIS)  # a later one accepts many bytes of an earlier one
_LIKE_ASCII = ("iso2022", "utf-16")  # these would pass as UTF-8
_JAPANESE_SITE = "http://example.jp/"  # tells w3lib which language an undeclared page is in


def encoding_of(content: bytes, content_type: str) -> str:
    encoding = html_encoding(content_type, content, url=_JAPANESE_SITE)
    return _SUPERSETS.get(encoding, encoding)


@contextmanager
def decoding_as(encoding: str) -> Iterator[None]:
    try:
        yield
    except (UnicodeError, LookupError) as error:
        raise Unusable("broken", f"it is not valid {encoding}; correct its declared encoding") from error


def decoded(content: str | bytes, content_type: str) -> str:
    if isinstance(content, str):  # from JSON, which may hold half of a surrogate pair
        return content.encode(errors="replace").decode().removeprefix("\ufeff")
    encoding = encoding_of(content, content_type)
    first = encoding if encoding.startswith(_LIKE_ASCII) else "utf-8"
    with decoding_as(encoding):
        return bytes_to_str(content, first, "strict", [encoding, *_USUAL] if encoding in _USUAL else _USUAL)
