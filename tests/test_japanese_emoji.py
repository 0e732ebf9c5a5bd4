"""Carriers, emoji notations and the sentences of mobile pages."""

import csv
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st
from japanese_pages import read_mobile

from classla_web.japanese import Unusable

TABLE = files("classla_web.japanese").joinpath("emoji.tsv").read_text("utf-8")
ROWS = list(csv.DictReader((line for line in TABLE.splitlines() if line[0] != "#"), delimiter="\t"))
SUN, BEER = "<EMOJI_000>", "<EMOJI_983>"
BEERS = {"docomo": "&#xE672;", "au": "&#xE4C3;", "softbank": "&#xE047;"}  # each code is one carrier's alone
UTF8 = "text/html; charset=utf-8"


def notations(row, carrier):
    """Each as bytes in Shift_JIS or as text."""
    code, shift_jis = int(row[carrier], 16), int(row[f"{carrier}_shift_jis"], 16)
    yield from (shift_jis.to_bytes(2), chr(code), f"&#x{code:X};", f"&#x{code:x};".encode(), f"&#{code};")
    if carrier == "docomo":
        yield f"&#{shift_jis};"
    elif carrier == "au":
        yield from (f'<img localsrc="{row["au_number"]}">', f"<IMG alt=x ICON={row['au_number']} />")
        yield chr(shift_jis - 0x700)
    else:
        web_code = f"\x1b${'GEFOPQ'[code >> 8 & 0xF]}{chr((code & 0xFF) + 0x20)}\x0f"
        yield from (web_code, web_code.encode())


@pytest.mark.parametrize(("carrier", "codes"), [("docomo", 282), ("au", 647), ("softbank", 485)])
def test_every_code_converts_in_every_notation(carrier, codes):
    rows = [row for row in ROWS if row[carrier]]
    assert len({row[carrier] for row in rows}) == len({row[f"{carrier}_shift_jis"] for row in rows}) == codes
    for row in rows:
        for notation in notations(row, carrier):
            beer = BEERS[carrier] if isinstance(notation, str) else BEERS[carrier].encode()
            assert read_mobile(notation + beer) == (carrier, [f"<EMOJI_{row['id']}>{BEER}"]), notation


def test_the_table_carries_its_notice():
    assert "Unicode, Inc." in TABLE
    assert "COPYRIGHT AND PERMISSION NOTICE" in TABLE


@pytest.mark.parametrize(
    ("page", "carrier", "text"),
    [
        (b"\xf8\x9f", "docomo", SUN),
        (b"&#63647;", "docomo", SUN),
        (b"&#63647", "docomo", SUN),
        (b"\xf6\x60", "au", SUN),
        (b"<img localsrc='44'>", "au", SUN),
        (b"\x1b$Gjg\x0f", "softbank", SUN + BEER),
        (b"\x1b$G<>&\x0f", "softbank", "<EMOJI_7EA><EMOJI_7DF><EMOJI_4CF>"),
    ],
)
def test_notations(page, carrier, text):
    assert read_mobile(page) == (carrier, [text])


def test_the_carrier_that_explains_most_occurrences_wins_and_the_rest_convert_too():
    assert read_mobile("&#xE672;&#xE63E;" + "&#xE047;" * 3) == ("softbank", [BEER + SUN + BEER * 3])


@pytest.mark.parametrize(
    ("page", "carrier"),
    [
        ("".join(reversed(BEERS.values())), "docomo"),
        (BEERS["softbank"] + BEERS["au"], "au"),
        (b"\xf9\x8b", "docomo"),
        (b"\xf7\x41", "au"),
        ("\ue501", "au"),
        ("\x1b$Q!\x0f", "softbank"),
    ],
)
def test_ties_go_to_docomo_then_au(page, carrier):
    assert read_mobile(page)[0] == carrier


def test_a_shared_code_is_read_as_the_pages_carrier_means_it():
    assert read_mobile(b"\xf9\x8b&#xE047;") == ("softbank", [SUN + BEER])
    assert read_mobile(b"\xf9\x8b&#xE672;") == ("docomo", ["<EMOJI_832>" + BEER])


def test_a_shared_code_that_the_pages_carrier_lacks_goes_to_the_first_that_has_it():
    assert read_mobile(b"\xf9\x8b" + b"&#xE4C3;" * 2) == ("au", ["<EMOJI_832>" + BEER * 2])


def test_fb_codes_are_kanji_unless_softbank_wins_with_other_emoji():
    cyclone, kanji = b"\xfb\x84", b"\xfb\x84".decode("cp932")
    assert read_mobile(cyclone + b"\xf9\x8b") == ("softbank", ["<EMOJI_005>" + SUN])
    assert read_mobile(cyclone * 2 + b"\xf8\x9f") == ("docomo", [kanji * 2 + SUN])
    assert read_mobile(cyclone + b"&#xE047;" + b"\xf8\x9f" * 3) == ("docomo", [kanji + BEER + SUN * 3])
    with pytest.raises(Unusable, match="no_emoji"):
        read_mobile(cyclone)


@given(st.lists(st.sampled_from(["方", "円", "汽", "表", "A", "ア", "滌", "髙", "鼠", SUN])))
def test_a_trail_byte_starts_no_emoji(pieces):
    page = b"".join(b"\xf8\x9f" if piece == SUN else piece.encode("cp932") for piece in [*pieces, SUN])
    assert read_mobile(page) == ("docomo", ["".join(pieces) + SUN])


@pytest.mark.parametrize("emoji", [b"\xf8\x9f", b"\xf6\x60", b"\x1b$Gj\x0f"])
def test_an_undeclared_page_with_emoji_is_shift_jis(emoji):
    text = "今日はとても良い天気ですね"
    assert read_mobile(text.encode("cp932") + emoji, "")[1] == [text + SUN]


def test_what_only_looks_like_an_emoji_is_none():
    page = '&#xF900;<img localsrc="600"><img data-icon="44" src="a?icon=44">&amp;#xE63E;\U000f0000&#xF0000;&#xE672;'
    assert read_mobile(page) == ("docomo", ["\uf900&#xE63E;\ufffd\ufffd" + BEER])


@pytest.mark.parametrize("page", [b"\xf8\x9f\x82", b"\xf8\x9f\x82\x20"])
def test_a_page_that_is_not_shift_jis_is_dropped(page):
    with pytest.raises(Unusable, match="not valid cp932"):
        read_mobile(page)


@pytest.mark.parametrize(
    ("text", "converted"),
    [
        ("🍺&#x1F37A;☀\ufe0f☀", BEER * 2 + SUN * 2),
        ("1\ufe0f\u20e3🇯🇵", "<EMOJI_82E><EMOJI_4E5>"),
        ("👍🏽👍", "<EMOJI_B97>" * 2),
        ("🤔👩\u200d💻🇧🇬", "<EMOJI_1F914><EMOJI_1F469_200D_1F4BB><EMOJI_1F1E7_1F1EC>"),
        ("©1#♪★©\ufe0f", "©1#♪★<EMOJI_B29>"),
    ],
)
def test_todays_emoji_on_request(text, converted):
    assert read_mobile(text, with_unicode=True) == ("unicode", [converted])
    with pytest.raises(Unusable, match="--unicode-emoji"):
        read_mobile(text)


def test_todays_emoji_do_not_outvote_a_carrier():
    assert read_mobile("🍺🍺&#xE4C3;", with_unicode=True) == ("au", [BEER * 3])


@pytest.mark.parametrize(
    ("html", "sentences"),
    [
        ("<title>題</title>一<br>二<HR/>三", ["題", "一", "二", "三"]),
        ("本当！？｡..うそ。はい", ["本当!?。..", "うそ。", "はい"]),
        ("3.5倍 http://a.jp", ["3.", "5倍 http://a.", "jp"]),
        ("<p>一</p><div>二</div><b>三</b> \r\n四", ["一二三 四"]),
        ("一<script>a<b;'</p>'</script><style>p{}</style><!-- 注<br> -->二", ["一二"]),
        ("&lt;&#12354;&hearts;\0\x01い", ["<あ♥い"]),
        ("同じ。同じ。", ["同じ。", "同じ。"]),
        ('<?xml version="1.0" encoding="Shift_JIS"?><meta charset="EUC-JP">一</body></html>二', ["一二"]),
        pytest.param("<font>" * 3000 + "深い", ["深い"], id="unclosed tags"),
    ],
)
def test_text_and_sentences(html, sentences):
    assert read_mobile(f"{html}<br>&#xE672;".encode(), UTF8)[1] == [*sentences, BEER]
