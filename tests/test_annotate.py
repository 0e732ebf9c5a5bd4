import pytest
from crawls import bulgarian, run, saved
from hypothesis import example, given
from hypothesis import strategies as st
from languages_sample import CROATIAN, SERBIAN

import classla_web
from classla_web import annotate_text
from classla_web.annotate.compact import annotator as compact
from classla_web.text.alphabets import to_cyrillic
from classla_web.text.normalize import normalize


def words(text, lang="bg"):
    return [word for sentence in annotate_text(text, lang) for word in sentence]


def lemmas(text, lang="bg"):
    return " ".join(word.lemma for word in words(text, lang))


def test_text_becomes_conllu():
    result = run("annotate", "-", "--lang", "bg", stdin="\ufeffДецата четат книги.\r\n\r\n\x00\u2003\nНе")
    assert result.stdout.split("\n") == [
        "# newpar id = 1",
        "# sent_id = 1.1",
        "# text = Децата четат книги.",
        "1\tДецата\tдете\tNOUN\tNcnpd\tDefinite=Def|Gender=Neut|Number=Plur\t_\t_\t_\t_",
        "2\tчетат\tчета\tVERB\tVpitf-r3p\tAspect=Imp|Mood=Ind|Number=Plur|Person=3|Tense=Pres|VerbForm=Fin|Voice=Act\t_\t_\t_\t_",
        "3\tкниги\tкнига\tNOUN\tNcfpi\tDefinite=Ind|Gender=Fem|Number=Plur\t_\t_\t_\tSpaceAfter=No",
        "4\t.\t.\tPUNCT\tpunct\t_\t_\t_\t_\t_",
        "",
        "# newpar id = 2",
        "# sent_id = 2.1",
        "# text = Не",
        "1\tНе\tне\tPART\tTn\tPolarity=Neg\t_\t_\t_\t_",
        "",
        "",
    ]


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("bg", "По-старите къщи в селото бяха построени от камък.", "стар къща в село съм построя от камък ."),
        ("mk", "Децата читаат нови книги во училиштето.", "дете чита нов книга во училиште ."),
        ("sl", "Otroci so v Ljubljani brali nove knjige.", "otrok biti v Ljubljana brati nov knjiga ."),
        ("hr", "Nemamo vremena i ne vidimo Petra u Zagrebu.", "nemati vrijeme i ne vidjeti Petar u Zagreb ."),
        ("cnr", "Nemamo vremena i ne vidimo rijeku.", "nemati vrijeme i ne vidjeti rijeka ."),
        ("sr", "Nemamo vremena i ne vidimo reku.", "nemati vreme i ne videti reka ."),
    ],
)
def test_lemmas(lang, text, expected):
    assert lemmas(text, lang) == expected


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("bg", "Тя се срещна със 7 деца в Пловдив оттук", "тя се срещна с 7 дете в Пловдив оттук"),
        ("bg", "Голя́мата вода́ тече", "голям вода тека"),
        ("hr", "Marina je pisala našoj učiteljici", "Marina biti pisati naš učiteljica"),
        ("sr", "Putuje iz Leskovca i živi u Kruševcu", "putovati iz Leskovac i živeti u Kruševac"),
        ("sr", "Videćete da ćete uspeti, jer volite i štedite", "videti da hteti uspeti , jer voleti i štedeti"),
        ("sr", "Tada dođosmo kući, a oni pevahu", "tada doći kuća , a oni pevati"),
    ],
)
def test_lemmas_are_what_a_user_would_type(lang, text, expected):
    assert lemmas(text, lang) == expected


@pytest.mark.parametrize(
    ("lang", "text", "index", "lemma"),
    [
        ("hr", "Živi u kući sagrađenom od kamena", 3, "sagraditi"),
        ("hr", "Ovo je popis snimljenog materijala", 3, "snimljen"),  # tagged as a general adjective
        ("hr", "Ovo je popis prodanih stanova", 3, "prodati"),
        ("sr", "Otišao je verujući u pobedu", 2, "verovati"),
        ("hr", "Govorili su o 45-postotnom rastu", 3, "45-postotni"),
        ("hr", "Misu je služio fra Ante", 3, "fra"),
        ("mk", "Тоа е посериозна работа", 2, "сериозен"),
        ("mk", "Тој е министер за финансии", 4, "финансии"),
        ("bg", "Те добиват въглища", 2, "въглища"),
    ],
)
def test_a_guessed_lemma_is_a_word(lang, text, index, lemma):
    assert words(text, lang)[index].lemma == lemma


@pytest.mark.parametrize("acronym", ["KRBA", "ZEFA", "TOPA"])
@pytest.mark.parametrize("sentence", ["Predsjednik {} je stigao.", "Bez {} nema dogovora.", "{} je odlučio."])
def test_an_acronym_keeps_its_last_letter(sentence, acronym):
    assert acronym[:-1] not in lemmas(sentence.format(acronym), "hr").split()


def test_the_macedonian_clitic_is_singular_and_foreign_words_have_a_class():
    _, clitic, _, _, _, foreign, _ = words("Таа го прочита на сајтот online .", "mk")
    assert "Number=Sing" in clitic.feats
    assert foreign.upos == "X"


@pytest.mark.parametrize("lang", ["bg", "mk", "sl", "hr"])
def test_no_word_is_punctuation_and_every_token_has_a_class(lang):
    for word in words("( 12. ) , итн. ; itd. - a . б ! 3 ? 👩🏽‍🔬 %", lang):
        assert word.upos != "_"
        assert word.upos != "PUNCT" or not any(map(str.isalnum, word.form))


def test_a_mixed_crawl_is_annotated_by_each_text_s_variety(tmp_path):
    texts = [f"{text} Nemamo vremena." for text in (SERBIAN, CROATIAN, to_cyrillic(SERBIAN))]
    options = {"lang": "hbs", "min_words": 5, "drop_duplicates": False, "jobs": 1}
    corpus = classla_web.build(texts, tmp_path / "corpus", **options).corpus
    assert [row["variety"] for row in corpus.texts()] == ["sr", "hr", "sr"]
    found = [hit.id for hit in classla_web.search(corpus.path, '[lemma="vreme"]')]
    assert found == ["web_hbs.1", "web_hbs.3"]
    assert classla_web.count_hits(corpus.path, '[lemma="vrijeme"]').hits == 1


def test_serbian_keeps_its_script_and_has_latin_lemmas():
    latin = "Ljudi iz NJEGOVE opštine čitaju džepne knjige."
    cyrillic = words(to_cyrillic(latin), "sr")
    assert cyrillic[0].form == "Људи"
    assert [word[1:] for word in cyrillic] == [word[1:] for word in words(latin, "sr")]


@pytest.mark.parametrize(
    ("lang", "mixed", "plain"),
    [
        ("bg", "Те живеят в гpaдoвeтe.", "Те живеят в градовете."),
        ("bg", "Πитaм ĸoe е тoвa ĸyчe.", "Питам кое е това куче."),
        ("bg", "Седя в чaĸaлнятa.", "Седя в чакалнята."),
        ("bg", "Така пише Rеutеrѕ за PC-то.", "Така пише Reuters за PC-то."),
        ("hr", "Čitam prеdnju straniсu.", "Čitam prednju stranicu."),
    ],
)
def test_homoglyphs_are_replaced_for_tagging_only(lang, mixed, plain):
    assert [word.form for word in words(mixed, lang)[:-1]] == mixed[:-1].split() != plain[:-1].split()
    assert [word[1:] for word in words(mixed, lang)] == [word[1:] for word in words(plain, lang)]


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("hr", "Jucer smo narucili cetiri pecnice", "jučer biti naručiti četiri pećnica"),
        ("sr", "Muskarci osudjuju NASILNICKO ponasanje", "muškarac osuđivati nasilnički ponašanje"),
        ("sl", "Iscemo sodelavca za podrocje racunalnistva", "iskati sodelavec za področje računalništvo"),
        ("hr", "Zidovi su bijeli, a kosa crna", "zid biti bijel , a kosa crn"),
    ],
)
def test_a_sentence_without_diacritics_gets_standard_lemmas(lang, text, expected):
    assert lemmas(text, lang) == expected


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("hr", "Ovo je jaaaako dobaaar film", "ovaj biti jako dobar film"),
        ("hr", "Dao je GOL , hahahaha", "dati biti gol , haha"),
        ("sl", "Film je zelooo dober", "film biti zelo dober"),
        ("bg", "Филмът е мнооого добър", "филм съм много добър"),
        ("sl", "Ludvik XIII in ZZZS", "Ludvik XIII in ZZZS"),
    ],
)
def test_a_word_that_is_drawn_out_or_shouted_gets_its_usual_lemma(lang, text, expected):
    assert lemmas(text, lang) == expected


@pytest.mark.parametrize(
    ("lang", "expected"),
    [
        ("sl", "! ? . . :) #Tag example.org"),
        ("hr", "! ? ... . :) #Tag example.org"),
        ("mk", "!!! ?! ... .. :) #Tag https://example.org/a?b"),
    ],
)
def test_runs_of_marks_and_addresses_are_cited_as_the_language_s_treebanks_do(tmp_path, lang, expected):
    forms = ["!!!", "?!", "...", "..", ":)", "#Tag", "https://example.org/a?b"]
    conllu = "".join(f"{number}\t{form}" + "\t_" * 8 + "\n" for number, form in enumerate(forms, 1))
    lines = b"".join(classla_web.annotate_file(saved(tmp_path / "in.conllu", conllu), lang)).decode().splitlines()
    assert " ".join(line.split("\t")[2] for line in lines if line[:1].isdigit()) == expected


@pytest.mark.parametrize(
    ("form", "lemma"),
    [
        ("инфлуенсърите", "инфлуенсър"),
        ("бизнес-центровете", "бизнес-център"),
        ("COVID-19", "COVID-19"),
        ("iPhone-ите", "iphone"),
        ("Photoshop", "Photoshop"),
        ("MP3-плейърите", "mp3-плейър"),
        ("https://Example.bg/A.html", "https://Example.bg/A.html"),
    ],
)
def test_unknown_words(form, lemma):
    assert words(f"Вчера говорихме за {form} в града.")[3][:2] == (form, lemma)


@given(st.from_regex(r"[a-z0-9]{1,6}(-[a-z0-9]{1,6})?[0-9]|щж[а-я]{3,9}", fullmatch=True))
def test_an_unknown_word_changes_at_most_its_ending(form):
    for word in words(f"Това са {form} днес"):
        if word.form.startswith("щж"):
            assert word.lemma.startswith(word.form[: max(2, len(word.form) - 6)])
        elif word.form == form and not form.isdigit():
            assert word.lemma == form


def test_a_sentence_is_tagged_alike_in_any_batch_and_with_any_cache(monkeypatch):
    paragraphs = [bulgarian(seed, 10) for seed in range(300)]
    together = annotate_text("\n".join(paragraphs), "bg")
    monkeypatch.setattr(compact, "CACHED_FORMS", 8)
    assert [sentence for paragraph in paragraphs for sentence in annotate_text(paragraph, "bg")] == together
    assert annotate_text("\n".join(paragraphs), "bg") == together


def test_a_sentence_of_any_length_is_annotated_whole():
    (sentence,) = annotate_text("голямата червена ябълка и " * 2000, "bg")
    assert [word.lemma for word in sentence] == ["голям", "червен", "ябълка", "и"] * 2000


CONLLU = (
    "# sent_id = a\n"
    "1-2\tДецатаспят\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "1\tДецата\tx\tX\tx\tA=B\t2\tnsubj\t_\tKept=Yes\n"
    "2\t10 000\t_\t_\t_\t_\t0\troot\t_\t_\n"
    "3\t»\t_\t_\t_\t_\t2\tpunct\t_\t_\n\n"
)


@pytest.mark.parametrize("content", [CONLLU, "\ufeff\n" + CONLLU.replace("\n", "\r\n"), CONLLU.rstrip()])
def test_conllu_keeps_its_tokens_and_all_but_the_tags(tmp_path, content):
    lines = b"".join(classla_web.annotate_file(saved(tmp_path / "gold", content), "bg")).decode().split("\n")
    assert lines[:2] == CONLLU.split("\n")[:2]
    assert lines[2] == "1\tДецата\tдете\tNOUN\tNcnpd\tDefinite=Def|Gender=Neut|Number=Plur\t2\tnsubj\t_\tKept=Yes"
    assert lines[3].startswith("2\t10 000\t10 000\t")
    assert lines[4:] == ["3\t»\t»\tPUNCT\tpunct\t_\t2\tpunct\t_\t_", "", ""]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CONLLU.replace("\tnsubj", ""), "in.txt:3: a CoNLL-U line needs 10 columns"),
        ("a\nдума".encode("cp1251"), "in.txt:2: this is not UTF-8"),
    ],
)
def test_bad_input_names_its_line(tmp_path, content, message):
    result = run("annotate", saved(tmp_path / "in.txt", content), "--lang", "bg")
    assert result.exit_code == 1
    assert message in result.stderr


def test_any_number_of_jobs_gives_the_same_conllu(tmp_path):
    path = saved(tmp_path / "long.txt", "\n".join(bulgarian(seed) for seed in range(500)))
    alone, shared = (run("annotate", path, "--lang", "bg", "--jobs", jobs).stdout for jobs in (1, 2))
    assert alone == shared
    assert "# newpar id = 500\n" in alone


@pytest.mark.parametrize("lang", ["bg", "hr", "sl"])
@example("BÖLGESİNE İzmira")
@given(st.text(st.sampled_from("İIıiǰẞßǅΐΣaEnu-йЙѝаЉ\u0301\u030c. "), max_size=40))
def test_lemmas_are_as_normal_as_their_words(lang, text):
    lemmas = [word.lemma for sentence in classla_web.annotate_text(text, lang) for word in sentence]
    assert [normalize(lemma) or None for lemma in lemmas] == lemmas
