import pytest

from classla_web import annotate_text


def lemma(text, lang, form):
    return next(word.lemma for sentence in annotate_text(text, lang) for word in sentence if word.form == form)


@pytest.mark.parametrize(
    ("lang", "text", "form", "expected"),
    [
        ("hr", "Živi se teško u danasnjim uvjetima.", "danasnjim", "današnji"),
        ("hr", "Još jedemo sampinjone.", "sampinjone", "šampinjon"),
        ("hr", "Stavite kolač u pečnicu.", "pečnicu", "pećnica"),
        ("hr", "To je explicitno rekao.", "explicitno", "eksplicitno"),
        ("hr", "On je rješio problem.", "rješio", "riješiti"),
        ("hr", "Sutra se vracam kuci.", "vracam", "vraćati"),
        ("hr", "Moram radit cijeli dan.", "radit", "raditi"),
        ("hr", "On je reko da dolazi.", "reko", "reći"),
        ("sr", "Ta zena radi u banci.", "zena", "žena"),
        ("sr", "To je rekao Nebojsa Kostic.", "Kostic", "Kostić"),
        ("sl", "Tega se je hitro navadla.", "navadla", "navaditi"),
    ],
)
def test_web_spelling_gets_the_standard_lemma(lang, text, form, expected):
    assert lemma(text, lang, form) == expected


@pytest.mark.parametrize(
    ("lang", "text", "form", "expected"),
    [
        ("hr", "Otputovao je na Filipine.", "Filipine", "Filipini"),
        ("hr", "Živi u Vinkovcima.", "Vinkovcima", "Vinkovci"),
        ("hr", "Popis dobivenih nagrada je dug.", "dobivenih", "dobiven"),
        ("hr", "Raketa je lansirana u ponedjeljak.", "lansirana", "lansirati"),
        ("hr", "Ministar je uveo novi porez.", "uveo", "uvesti"),
        ("hr", "Ne brinete se za to.", "brinete", "brinuti"),
        ("hr", "Otkrivaju nove svjetove.", "svjetove", "svijet"),
        ("hr", "Stavili su bicikle u podrum.", "bicikle", "bicikl"),
        ("hr", "Sinoć smo bili u kinu.", "kinu", "kino"),
        ("hr", "Izašao je iz chata.", "chata", "chat"),
        ("hr", "Bavi se ovime već dugo.", "ovime", "ovaj"),
        ("sr", "On ne htede da dođe.", "htede", "hteti"),
        ("sl", "Verjame vase.", "vase", "vase"),
        ("sr", "Posle mešanja testo se peče.", "mešanja", "mešanje"),
        ("sl", "Oni nočejo domov.", "nočejo", "hoteti"),
        ("sl", "Pomagal je tistemu človeku.", "tistemu", "tisti"),
    ],
)
def test_a_lemma_is_a_word(lang, text, form, expected):
    assert lemma(text, lang, form) == expected


def test_a_misspelt_noun_is_not_given_an_impossible_ending():
    assert lemma("Prosle nedeli je bilo lepo.", "sr", "nedeli") in ("nedeli", "nedelja")
