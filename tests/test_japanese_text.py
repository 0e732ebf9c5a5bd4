"""The steps that both Japanese methods share."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classla_web.japanese import Unusable
from classla_web.japanese.text import Placeholders, SentenceFilter, decoded, morphemes
from classla_web.text.normalize import normalize_widths, single_spaced

EMOJI = Placeholders().of("983")


@pytest.mark.parametrize(
    ("content", "charset", "text"),
    [
        (b"\x87\x40\xfb\xfc\x81\x60", "Shift_JIS", "①髙~"),
        (b"\x81\x60", "x-sjis", "~"),
        (b"\xad\xa1\xa1\xc1", "EUC-JP", "①\u301c"),
        (b'\x1b$B$"\x1b(I1\x1b(B', "ISO-2022-JP", "あア"),
        ("あ".encode("utf-8-sig"), "Shift_JIS", "あ"),
    ],
)
def test_decoding(content, charset, text):
    assert normalize_widths(decoded(content, f"text/html; charset={charset}")) == text


def test_an_undecodable_page_is_dropped():
    with pytest.raises(Unusable, match="not valid utf-8"):
        decoded("ああ".encode() + b"\x81 ", "text/html; charset=utf-8")


@pytest.mark.parametrize(
    ("text", "normalised"),
    [
        ("！Ａ９ｚ～", "!A9z~"),
        ("\uff00\uff5f\uff60", "\uff00\uff5f\uff60"),
        ("ｶﾞﾊﾟｰ｡｢､", "ガパー。「、"),
        ("ｱﾞﾟ かﾞ", "ア\u309b\u309c か\u309b"),
        ("\u3000①㌔￥\u301cか\u3099\uf900…", "\u3000①㌔￥\u301cか\u3099\uf900…"),
    ],
)
def test_only_widths_are_normalised(text, normalised):
    assert normalize_widths(text) == normalised


def test_ascii_space_collapses_and_controls_go():
    assert single_spaced("あ \t\r\n\x01 い\0う\x7f\x85\u3000\u3000\xa0") == "あ いう\u3000\u3000\xa0"


@pytest.mark.parametrize(
    ("sentence", "is_kept"),
    [
        *[("あ" * 5, False), ("あ" * 6, True), ("あ" * 1023, True), ("あ" * 1024, False)],
        *[("あ" + "字" * 19, True), ("あ" + "字" * 20, False), ("カ" * 9, False)],
        *[("\u3040" + "字" * 9, True), ("\u309f" + "字" * 9, True), ("\u30a0" + "字" * 9, False)],
        *[("あ" * 7 + "abc", True), ("あ" * 69 + "a" * 31, False), ("あ" * 6 + "、、。。", False)],
        *[(EMOJI * 5, False), (EMOJI * 6, True), (EMOJI + "字" * 19, True)],
        *[("あ" + char * 9, True) for char in "\u30ff\u31f0\u31ff\u3400\u34bf\u4e00\u9fff\uf900\ufaff"],
        *[("あ" + char * 9, False) for char in "\u303f\u3100\u31ef\u3200\u33ff\u34c0\u4dff\ua000\uf8ff\ufb00"],
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_the_filter(sentence, is_kept):
    assert (SentenceFilter().fault(sentence) is None) == is_kept


def test_all_of_extension_a_on_request():
    whole = SentenceFilter(extension_a=True)
    assert [whole.fault("あ" + char * 9) is None for char in "\u34c0\u4dbf\u4dc0"] == [True, True, False]


def test_segmentation_is_ipadics():
    assert morphemes("すもももももももものうち", {}) == ["すもも", "も", "もも", "も", "もも", "の", "うち"]
    assert morphemes("令和", {}) == ["令", "和"]


def test_an_ideographic_space_is_a_token():
    assert morphemes("\u3000犬 と\u3000猫\u3000", {}) == ["\u3000", "犬", "と", "\u3000", "猫", "\u3000"]


def test_each_emoji_is_one_morpheme():
    beer = "<EMOJI_983>"
    assert morphemes(f"{EMOJI}乾杯{EMOJI}{EMOJI} {EMOJI}!", {EMOJI: beer}) == [beer, "乾杯", beer, beer, beer, "!"]


@given(st.text("あのをでした日本語カー。、 \u3000\xa0a1.%\\😀\ue63e"))
def test_segmentation_loses_only_ascii_spaces(sentence):
    found = morphemes(sentence, {})
    assert all(found)
    assert "".join(found) == sentence.replace(" ", "")
