import json
import random

import pytest
from crawls import bulgarian, saved
from languages_sample import CROATIAN, PARAGRAPHS, SERBIAN

import classla_web
from classla_web.text.alphabets import to_cyrillic, without_diacritics

LATIN = f"{CROATIAN} {PARAGRAPHS['hbs_lat']} Građani će još čekati, kaže župan, jer više ništa ne može učiniti."
ENCODINGS = ["utf-8", "cp1250", "cp1251", "cp1252", "latin1", "iso8859_2", "iso8859_5", "koi8_r"]


def built(tmp_path, texts, lang):
    rows = "".join(json.dumps({"id": name, "text": text}) + "\n" for name, text in texts.items())
    options = {"annotator": "none", "genre_model": "none", "topic_model": "none", "drop_duplicates": False}
    return classla_web.build(
        saved(tmp_path / "r.jsonl", rows), tmp_path / "c", lang=lang, min_words=5, **options
    ).corpus


@pytest.mark.parametrize(
    ("lang", "text", "true_encodings"),
    [
        ("hr", LATIN, ["utf-8", "cp1250", "iso8859_2", "utf-16-le"]),
        ("bg", bulgarian(1), ["utf-8", "cp1251", "koi8_r", "iso8859_5", "utf-16-be"]),
        ("sr", to_cyrillic(SERBIAN), ["utf-8", "cp1251", "iso8859_5"]),
    ],
    ids=["hr", "bg", "sr"],
)
def test_text_read_in_any_other_encoding_is_garbled(tmp_path, lang, text, true_encodings):
    misread = {
        f"{true} as {wrong}": text.encode(true).decode(wrong, "replace")
        for true in true_encodings
        for wrong in ENCODINGS
        if true != wrong
    }
    corpus = built(tmp_path, {"sound": text, **misread}, lang)
    assert [row["source_id"] for row in corpus.texts()] == ["sound"]
    assert {row["source_id"]: row["reason"] for row in corpus.rejected()} == dict.fromkeys(misread, "garbled")


def test_lost_letters_and_binary_are_garbled_but_foreign_names_and_plain_typing_are_not(tmp_path):
    plain = without_diacritics(LATIN)
    garbled = {
        "question marks": LATIN.encode("ascii", "replace").decode(),
        "some question marks": LATIN.encode("cp1252", "replace").decode("cp1252"),
        "deleted": LATIN.encode("ascii", "ignore").decode(),
        "only a dash": plain + " Da â€“ ne.",
        "binary": random.Random(0).randbytes(2000).decode("latin1"),
    }
    sound = {
        "no diacritics": plain,
        "stray controls": plain.replace("tjedna", "tjed\x02na") + "\0",
        "a name": plain + " To je napisao Molière.",
        "names": LATIN + " Lech Wałęsa, Søren Kierkegaard i Bjørn Dæhlie jedu crème brûlée.",
        "questions": plain + " Zasto???? Kako?ne znam. http://a.example/?x=1",
        "one bad character": LATIN + " Kraj \ufffd",
    }
    corpus = built(tmp_path, sound | garbled, "hr")
    assert [row["source_id"] for row in corpus.texts()] == list(sound)
    assert {row["reason"] for row in corpus.rejected()} == {"garbled"}


def test_a_single_garbled_word_is_not_kept(tmp_path):
    words = ["jo\x9a", "mo\ufffdete", "TÃ¼rkiye", "Â·", "Takoðer", "Andriæ", "Priporoèi", "Bivąi", "Strojni¹tvo"]
    long = " ".join([LATIN] * 2)
    corpus = built(tmp_path, {word: f"{long}\nNa kraju je pisalo {word} i ništa više." for word in words}, "hr")
    assert [row["text"] for row in corpus.texts()] == [long] * len(words)


def test_letters_that_are_at_home_in_a_language_are_no_damage(tmp_path):
    text = "Það var orðið mjög kalt þegar við komum heim, og hann sagði að við ættum að fara snemma að sofa."
    assert [row["text"] for row in built(tmp_path, {"a": text}, "is").texts()] == [text]


def test_one_garbled_paragraph_of_a_long_text_is_dropped(tmp_path):
    text = bulgarian(1, 300)
    corpus = built(tmp_path, {"a": f"{text}\n{PARAGRAPHS['bg'].encode('cp1251').decode('latin1')}"}, "bg")
    assert [row["text"] for row in corpus.texts()] == [text]
    assert corpus.counts.foreign_paragraphs == {"garbled": 1}


@pytest.mark.parametrize(
    ("lang", "own", "line"),
    [
        ("hr", without_diacritics(LATIN), "Radi li nedjeljom?ima li parkinga?tko zna?sto kazete?javite mi"),
        ("hr", SERBIAN, "Popili su caffè latte i naručili crème caramel u kafiću Città."),
        ("hr", LATIN, "Putovali su od mjesta Seyðisfjörður do Hveragerðija."),
        ("bg", bulgarian(1), "Първият път във вътрешността към Търново върви със сръбския търг към хълмът."),
        ("bg", bulgarian(1), "Кой го каза?защо мълчат?кога ще дойде?къде са парите?никой не знае"),
    ],
)
def test_odd_spelling_is_no_damage(tmp_path, lang, own, line):
    assert [row["text"] for row in built(tmp_path, {"a": f"{line}\n{own}"}, lang).texts()] == [f"{line}\n{own}"]


def test_windows_quotation_marks_read_as_controls_are_restored(tmp_path):
    text = f"„Doći ćemo“, rekao je – i dodao: „Čekajte nas“. {LATIN}"
    misread = text.translate({ord(mark): mark.encode("cp1252")[0] for mark in "„“–"})
    assert [row["text"] for row in built(tmp_path, {"a": misread}, "hr").texts()] == [text]


def test_a_few_words_with_another_alphabets_letters_for_all_of_ours_are_garbled(tmp_path):
    text = "Općina će uskoro početi graditi vrtić, a radove nadzire načelnik. Tamo se razmišlja i o kućištu za dizalo."
    corpus = built(tmp_path, {"sound": text, "misread": text.encode("iso8859_2").decode("cp1250")}, "hr")
    assert [(row["source_id"], row["reason"]) for row in corpus.rejected()] == [("misread", "garbled")]


def test_a_letter_of_which_only_the_first_byte_is_left_is_garbled(tmp_path):
    corpus = built(tmp_path, {"sound": LATIN, "half": LATIN.replace("č", "Ä").replace("ć", "Ä")}, "hr")
    assert [(row["source_id"], row["reason"]) for row in corpus.rejected()] == [("half", "garbled")]
