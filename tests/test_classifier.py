import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classla_web.classify import Predictions, label_texts
from classla_web.classify.compact.classifier import CompactClassifier
from classla_web.labels import GENRES, MIX

MATCH_BG = (
    "Футболистите на местния отбор победиха с 2:1 гостите си в мач от десетия кръг на първенството, "
    "съобщиха от клуба в неделя. Победният гол падна в 88-ата минута след изпълнение на дузпа.\n"
    "„Играхме добре през второто полувреме“, заяви треньорът след срещата. Тимът е трети в класирането."
)
RECIPE_HR = (
    "Luk sitno narežite i popržite na dvije žlice ulja. Dodajte mrkvu, posolite i kuhajte deset minuta.\n"
    "Zatim umiješajte rižu, ulijte pola litre vode i ostavite da se kuha na laganoj vatri. Ako je jelo "
    "pregusto, dodajte još malo vode. Na kraju pospite peršinom i poslužite toplo."
)
SHOP_SL = (
    "V naši spletni trgovini vam nudimo široko izbiro kakovostnega pohištva po ugodnih cenah. Naše "
    "podjetje se ponaša z dolgoletnimi izkušnjami in zadovoljnimi strankami.\n"
    "Izkoristite 20 % popusta in brezplačno dostavo! Pokličite nas, z veseljem vam bomo pripravili ponudbo, "
    "ki bo popolnoma prilagojena vašim željam."
)
ELECTION_MK = (
    "Премиерот денеска изјави дека Владата ќе го предложи новиот изборен законик до крајот на месецот. "
    "Од опозицијата соопштија дека нивните пратеници нема да гласаат за предлогот во Собранието.\n"
    "„Изборите ќе се одржат во редовен термин“, рече тој по средбата со лидерите на партиите."
)
CONTRACT_BS = (
    "Član 4.\nUgovorne strane su saglasne da se ovaj ugovor zaključuje u skladu sa odredbama Zakona o "
    "obligacionim odnosima. Korisnik je dužan da u roku od 15 dana podnese pisani zahtjev iz stava 1. ovog "
    "člana.\nČlan 5.\nU slučaju spora nadležan je općinski sud. Ovaj ugovor stupa na snagu danom potpisa."
)
ARREST_CYRILLIC = (
    "Полиција је јуче ухапсила двојицу осумњичених за тешку крађу, саопштило је данас тужилаштво. Њима је "
    "одређено задржавање до 48 сати, а против њих ће бити поднета кривична пријава надлежном суду."
)
ARREST_LATIN = (
    "Policija je juče uhapsila dvojicu osumnjičenih za tešku krađu, saopštilo je danas tužilaštvo. Njima je "
    "određeno zadržavanje do 48 sati, a protiv njih će biti podneta krivična prijava nadležnom sudu."
)
# Written word for word after English, as a translation engine would.
TRANSLATED_HR = (
    "Kako odabrati najbolju drobilicu za vaš dom\n"
    "Ako ste u potrazi za drobilica, to je važno uzeti u obzir nekoliko stvari koje mogu biti korisne. Ovaj "
    "uređaj se može koristiti u različitim uvjetima, kao i za proizvodnju pijeska. Međutim, to ne znači da "
    "je potrebno koristiti ga svaki dan. U ovom članku ćemo vam reći kako to učiniti vlastitim rukama.\n"
    "Osim toga, postoji mnogo različitih vrsta, koje se razlikuju u obliku. U pravilu, to je vrlo "
    "jednostavan za korištenje. U tom slučaju, vi svibanj želite kupiti stroj, koji je izrađen od čelika."
)
TEXTS = [MATCH_BG, RECIPE_HR, SHOP_SL, ELECTION_MK, CONTRACT_BS, ARREST_CYRILLIC]


@pytest.fixture(scope="module")
def classifier():
    return CompactClassifier()


class FixedClassifier:
    def __init__(self):
        self.mix_below = {"genre": 0.5, "topic": 0.7}

    def predict(self, texts):
        return {
            "genre": Predictions(["News", "Forum"], [0.49961, 0.31234]),
            "topic": Predictions(["sport", "health"], [0.6, 0.9]),
        }


def test_labels_under_the_threshold_become_mix_and_keep_their_confidence():
    assert label_texts(FixedClassifier(), ["a", "b"], {}) == [
        {"genre": MIX, "genre_confidence": 0.499, "topic": MIX, "topic_confidence": 0.6},
        {"genre": MIX, "genre_confidence": 0.312, "topic": "health", "topic_confidence": 0.9},
    ]


def test_a_threshold_of_zero_turns_mix_off_for_that_attribute_alone():
    rows = label_texts(FixedClassifier(), ["a", "b"], {"genre": 0})
    assert [(row["genre"], row["topic"]) for row in rows] == [("News", MIX), ("Forum", "health")]


class ScoringClassifier(FixedClassifier):
    def predict(self, texts):
        return {"generated": Predictions(["generated"] * 2, [0.0149, 0.876])}


@pytest.mark.parametrize("mix_below", [{}, {"generated": 0.5}])
def test_a_bare_score_has_two_decimals_and_no_mix_or_confidence(mix_below):
    assert label_texts(ScoringClassifier(), ["a", "b"], mix_below) == [{"generated": 0.01}, {"generated": 0.88}]


def test_a_machine_made_text_is_marked_and_keeps_its_labels(classifier):
    (row,) = label_texts(classifier, [TRANSLATED_HR], {})
    assert set(row) == {"genre", "genre_confidence", "topic", "topic_confidence", "generated"}
    assert 0.5 < row["generated"] <= 1


@pytest.mark.parametrize("text", [*TEXTS, "", "ok", "今日は晴れです" * 50], ids=lambda text: text[:12])
def test_natural_texts_and_those_without_evidence_are_not_marked(classifier, text):
    assert 0 <= label_texts(classifier, [text], {})[0]["generated"] < 0.2


@pytest.mark.parametrize(
    ("text", "attribute", "label"),
    [
        (MATCH_BG, "genre", "News"),
        (MATCH_BG, "topic", "sport"),
        (RECIPE_HR, "genre", "Instruction"),
        (RECIPE_HR, "topic", "lifestyle and leisure"),
        (SHOP_SL, "genre", "Promotion"),
        (ELECTION_MK, "genre", "News"),
        (ELECTION_MK, "topic", "politics"),
        (CONTRACT_BS, "genre", "Legal"),
        (ARREST_CYRILLIC, "topic", "crime, law and justice"),
    ],
    ids=lambda value: value[:12],
)
def test_clear_texts_get_their_label(classifier, text, attribute, label):
    assert label_texts(classifier, [text], {})[0][attribute] == label


def test_serbian_gets_the_same_result_in_both_scripts(classifier):
    assert classifier.predict([ARREST_CYRILLIC]) == classifier.predict([ARREST_LATIN])


def test_a_leading_menu_is_skipped(classifier):
    page = "Pohištvo\n" + SHOP_SL
    menu = "Domov\nNovice\nŠport\nForum\nPrijava\n" * 100
    assert classifier.predict([menu + page]) == classifier.predict([page])


def test_short_lines_before_a_mere_footer_are_read(classifier):
    steps = RECIPE_HR.replace(". ", ".\n").replace(", ", ",\n").replace(" i ", "\ni ")
    footer = "\nSva prava pridržana. Sadržaj ovih stranica ne smije se prenositi bez dopuštenja izdavača."
    assert classifier.predict([steps + footer])["genre"].labels == ["Instruction"]


def test_only_the_start_of_a_long_text_is_read(classifier):
    start = (MATCH_BG + "\n") * 10
    assert classifier.predict([start + RECIPE_HR * 10_000]) == classifier.predict([start])


@pytest.mark.parametrize("text", ["", "\n", "ok", "?", "今日は晴れです" * 50], ids=lambda text: text[:3])
def test_texts_without_evidence_are_mix(classifier, text):
    (row,) = label_texts(classifier, [text], {})
    assert (row["genre"], row["topic"]) == (MIX, MIX)


def test_no_texts_give_no_rows(classifier):
    assert label_texts(classifier, [], {}) == []


@settings(max_examples=20)
@given(st.lists(st.sampled_from(TEXTS) | st.text(st.characters()), min_size=1, max_size=10))
def test_a_result_does_not_depend_on_the_batch(classifier, texts):
    alone = [classifier.predict([text]) for text in texts] * 40
    for attribute, (labels, confidences) in classifier.predict(texts * 40).items():
        assert labels == [result[attribute].labels[0] for result in alone]
        assert confidences == [result[attribute].confidences[0] for result in alone]
        assert all(0 < confidence <= 1 for confidence in confidences)
    assert {result["genre"].labels[0] for result in alone} <= set(GENRES)


def test_prediction_imports_no_training_library():
    program = (
        "import sys; from classla_web.classify.compact.classifier import CompactClassifier;"
        "CompactClassifier().predict(['a']); print({'torch', 'sklearn', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
