import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stock_tokenisers import ours, rejoined, stock

from classla_web.annotate.tokenisers import compact_tokeniser, standard_tokeniser
from classla_web.annotate.tokenisers.reldi import ReldiTokeniser
from classla_web.languages import LANGUAGES
from classla_web.packs import bundled_packs
from classla_web.text.normalize import normalize

WORDS = "дума Дума ДУМА beseda Beseda BESEDA iPhone eSTE a D в IV mi ov ega 中"
OTHERS = "1 3 20 07 1. 2,5 www.a.si http://a.bg/x?y=1 a@b.com #tag @ime :) <3 <s> 😀"
PIECES = [
    *WORDS.split(),
    *[
        "т.е.",
        "проф.",
        "г-дин",
        "npr.",
        "Dr.",
        "itd.",
        "d.o.o.",
        "d. d.",
        "t. i.",
        "str",
        "al'",
        "tj.",
        "м-р",
        "ал.",
        "DR",
        "(",
        "–",
        "8",
    ],
    *OTHERS.split(),
    *".....,,!?…:;-–\"'„“”»«()/*<>%",
    *[" "] * 25,
]
PARAGRAPH = st.lists(st.sampled_from(PIECES), min_size=1, max_size=30).map("".join).map(normalize).filter(bool)
TOKENISERS = {code: standard_tokeniser(LANGUAGES[code]) for code in ("bg", "mk", "hr", "sr", "sl")}


@pytest.mark.parametrize("code", TOKENISERS)
@settings(max_examples=60)
@given(paragraphs=st.lists(PARAGRAPH, min_size=5, max_size=10))
def test_tokens_and_sentences_are_the_stock_ones(code, paragraphs):
    assert ours(TOKENISERS[code], paragraphs) == stock(code, paragraphs)


@given(st.lists(PARAGRAPH, min_size=3, max_size=6))
def test_nonstandard_sentences_are_the_stock_ones(paragraphs):
    assert ours(ReldiTokeniser("hr", nonstandard=True), paragraphs) == stock("hr", paragraphs, nonstandard=True)


WEB = {code: compact_tokeniser(bundled_packs()[code]) for code in TOKENISERS}
WEB_PIECES = [*PIECES, "ул", "dr", "gen", "\u0301", "\u200d", "\ufe0f", "\u20e3", "🏽", "👩", "🇭", "❤", "12"]
WEB_TEXT = st.lists(st.sampled_from(WEB_PIECES), min_size=1, max_size=30).map("".join)


@pytest.mark.parametrize("code", ["bg", "sl"])
@given(st.lists((st.text(min_size=1) | WEB_TEXT).map(normalize).filter(bool), min_size=1))
def test_tokens_and_glue_give_back_any_paragraph(code, paragraphs):
    for tokeniser in TOKENISERS[code], WEB[code]:
        tokenised = ours(tokeniser, paragraphs)
        assert list(map(rejoined, tokenised)) == paragraphs
        assert all(form and " " not in form for paragraph in tokenised for each in paragraph for form, _ in each)
    assert tokenised == [ours(WEB[code], [paragraph])[0] for paragraph in paragraphs]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("bg", "Това е по̀-добра пъте́ка_. | Да́_, тя_."),
        ("sr", "Пре̏ко бр̀да_. | Око жена̄_."),
        ("sl", "To je vŕ̀t in ə̀n_."),
        ("hr", "Bravo_👨‍👩‍👧_👍🏽_🇭🇷_🇸🇮_! | Da ❤️ 1️⃣ 🏴‍☠️ 😀😀"),
        ("sl", "Bravo_👨‍👩‍👧_👍🏽_🇭🇷_🇸🇮_! | Da ❤️ 1️⃣ 🏴‍☠️ 😀😀"),
        ("sr", "Ген. Мишић живи у ул. Цара Душана (_енгл. Tsar_)_. | Он је Рус_. | Да_."),
        ("hr", "Vidi str. 5 i njem. Haus_. | Traje 5 min. | Zatim ode_."),
        ("bg", "Дойде ген. Колев от гр. Русе с 5 млн. лв. | Да_."),
        ("mk", "Живее на ул. Илинденска (_анг. Ilinden_)_."),
        ("sl", "Igra v 2. SKL in na 12. Festivalu_. | Šteje od 1 do 5_. | Potem spi_."),
        ("hr", "Počinje 25. Međunarodni sajam prema članku 12. Zakona_. | Ima ih 25. | Svi su tu_."),
    ],
)
def test_the_compact_models_tokens(code, expected):
    """_ glues two tokens, and | ends a sentence."""
    expected = normalize(expected)
    (paragraph,) = ours(WEB[code], [expected.replace("_", "").replace("| ", "")])
    shown = ("".join(form + " _"[glued] for form, glued in sentence) for sentence in paragraph)
    assert "| ".join(shown).strip() == expected


@pytest.mark.parametrize("code", ["bg", "sl"])
@pytest.mark.parametrize(
    "text",
    ["R&amp;D &lt;b&gt; & <b>", "a " + "я" * 2000 + " b", "x" * 2500 + ". Da", "a." * 700, "😀" * 1500],
    ids=range(5),
)
def test_entities_and_endless_runs_keep_their_text(code, text):
    (paragraph,) = ours(TOKENISERS[code], [text])
    assert rejoined(paragraph) == text
    assert max(len(form.encode()) for sentence in paragraph for form, _ in sentence) <= 4000


ADDRESS = st.lists(st.sampled_from(["a", "si", "7", "č", "http://", *"...---_!/@"]), min_size=1, max_size=14).map(
    "".join
)


@given(st.lists(ADDRESS, min_size=10, max_size=20))
def test_slovene_addresses_are_the_stock_ones(paragraphs):
    assert ours(TOKENISERS["sl"], paragraphs) == stock("sl", paragraphs)


def test_a_slovene_line_of_hyphens_is_tokenised():
    # The stock rules would not finish.
    ((sentence,),) = ours(TOKENISERS["sl"], ["Konec " + "-" * 999 + " www.a-b.si"])
    assert (sentence[0], sentence[-1]) == (("Konec", False), ("www.a-b.si", False))
