import random

import lxml.html
import pytest
from crawls import bulgarian, files_of, run, saved
from languages_sample import CROATIAN, PARAGRAPHS, SERBIAN

import classla_web
from classla_web.build import building
from classla_web.run import shards
from classla_web.text.alphabets import to_cyrillic

PLAIN = {"annotator": "none", "genre_model": "none", "topic_model": "none", "jobs": 1, "min_words": 10}
ARTICLE = [CROATIAN, PARAGRAPHS["hbs_lat"]]
COOKIES = "Ove stranice koriste kolačiće radi boljeg korisničkog iskustva. Nastavkom korištenja pristajete na njih."
FORMULA = "Tota la informació del diari es pot rebre cada matí a casa si demaneu el nostre servei de repartiment."
_CATALAN = f"{PARAGRAPHS['ca']} que amb per les dels però també aquest quan molt".lower().replace(".", "").split()


def catalan(seed):
    return " ".join(random.Random(seed).choices(_CATALAN, k=40)).capitalize() + "."


def built(folder, pages, lang="hr", **options):
    """A page is its paragraphs. All are of one site."""
    rows = [{"id": n, "url": f"https://a.example/{n}", "text": "\n".join(page)} for n, page in enumerate(pages)]
    return classla_web.build(rows, folder, lang=lang, **PLAIN | options).corpus


def paragraphs(corpus):
    return [row["text"].split("\n") for row in corpus.texts()]


@pytest.mark.parametrize(
    ("lang", "own", "notices"),
    [
        ("hr", CROATIAN, {"cookies": COOKIES, "legal": "© 2024 Lički list. Sva prava pridržana."}),
        ("bs", CROATIAN, {"appeal": "Pratite nas i na Facebooku te se prijavite na naš newsletter!"}),
        ("cnr", SERBIAN, {"navigation": "Morate biti prijavljeni da biste ostavili komentar."}),
        ("sr", to_cyrillic(SERBIAN), {"cookies": "Наш сајт користи колачиће. Наставком прихватате њихову употребу."}),
        ("sl", PARAGRAPHS["sl"], {"cookies": "Naša stran uporablja piškotke. Z nadaljevanjem se z njimi strinjate."}),
        ("bg", PARAGRAPHS["bg"], {"cookies": "Нашият сайт използва бисквитки. Ако продължите, вие ги приемате."}),
        ("mk", PARAGRAPHS["mk"], {"cookies": "Нашата страница користи колачиња. Ако продолжите, ги прифаќате."}),
    ],
)
def test_notices_go_and_are_listed_with_their_kind(tmp_path, lang, own, notices):
    corpus = built(tmp_path, [[own, *notices.values()]], lang)
    assert paragraphs(corpus) == [[own]]
    source = {"id": f"web_{lang}.1", "source_id": "0", "url": "https://a.example/0"}
    assert list(corpus.boilerplate()) == [source | {"kind": kind, "text": text} for kind, text in notices.items()]
    assert corpus.counts.boilerplate == dict.fromkeys(notices, 1)
    assert corpus.counts.boilerplate_words == len(" ".join(notices.values()).split())


def test_an_article_about_cookies_stays_and_its_notice_goes(tmp_path):
    article = [
        "Vijećnici raspravljali o kolačićima na gradskoj stranici",
        "Oporba tvrdi da gradska internetska stranica već dvije godine sprema kolačiće bez privole građana.",
        "Pročelnik je odgovorio da ti kolačići služe samo za brojanje posjeta i da se osobni podaci ne čuvaju.",
        "Vijeće je na kraju zaključilo da se do ljeta uklone svi kolačići koji nisu nužni za rad stranice.",
    ]
    assert paragraphs(built(tmp_path, [[*article, COOKIES]])) == [article]


def test_teasers_go_before_length_and_duplicates_are_judged(tmp_path):
    teasers = [
        "Vatrogasci su cijelu noć gasili požar koji je izbio iznad mjesta, a jutros im je u pomoć stigao i [...]",
        "Nogometaši su u posljednjem kolu prvenstva pred punim tribinama svladali goste iz susjednog [...]",
        "Cijene voća i povrća na tržnicama ovoga su proljeća osjetno više nego lani, a prodavači za to [...]",
        "Kazalište je za jesen najavilo četiri premijere, među kojima je i nova komedija domaće autorice [...]",
    ]
    pages = [ARTICLE, [SERBIAN, "Sledeći sastanak biće održan na proleće u Nišu."], ["Sutra neće biti vode."]]
    corpus = built(tmp_path, [page + teasers for page in pages], duplicate_similarity=0.5)
    assert paragraphs(corpus) == pages[:2]
    assert [row["reason"] for row in corpus.rejected()] == ["too_short"]


def test_a_page_that_is_only_a_notice_is_too_short(tmp_path):
    corpus = built(tmp_path, [ARTICLE, [COOKIES]])
    ((reject,), (row,)) = corpus.rejected(), corpus.boilerplate()
    assert reject["reason"] == "too_short" and "without its boilerplate" in reject["detail"]
    assert (row["id"], row["source_id"], row["text"]) == ("", "1", COOKIES)


def test_what_a_site_repeats_goes_from_its_first_page_on_in_any_language(tmp_path):
    corpus = built(tmp_path, [[catalan(n), FORMULA] for n in range(6)], "ca")
    assert paragraphs(corpus) == [[catalan(n)] for n in range(6)]
    assert corpus.counts.boilerplate == {"repeated": 6}


@pytest.mark.parametrize("address", ["https://site{}.example/", ""])
def test_what_other_sites_or_texts_without_a_site_repeat_stays(tmp_path, address):
    rows = [{"url": address.format(n), "text": f"{catalan(n)}\n{FORMULA}"} for n in range(6)]
    assert not classla_web.build(rows, tmp_path, lang="ca", **PLAIN).counts.boilerplate


def test_saved_pages_without_an_address_are_a_site_by_their_folder(tmp_path):
    for n in range(7):
        saved(tmp_path / "in" / "ab"[n // 6] / f"{n}.html", f"<html><body><p>{catalan(n)}</p><p>{FORMULA}</p>")
    corpus = classla_web.build(tmp_path / "in", tmp_path / "c", lang="ca", **PLAIN).corpus
    assert [FORMULA in page for page in paragraphs(corpus)] == [False] * 6 + [True]


def test_an_article_under_many_addresses_is_a_duplicate_and_no_boilerplate(tmp_path):
    corpus = built(tmp_path, [[catalan(1), catalan(2)]] * 8, "ca")
    assert paragraphs(corpus) == [[catalan(1), catalan(2)]]
    assert (corpus.counts.rejected, corpus.counts.boilerplate) == ({"duplicate": 7}, {})


def test_a_quotation_that_many_pages_of_a_site_share_stays(tmp_path):
    pages = [[catalan(n), *[FORMULA] * (n < 6), catalan(-n - 100)] for n in range(20)]
    assert paragraphs(built(tmp_path, pages, "ca")) == pages


@pytest.mark.parametrize("keeps", [False, True])
def test_a_later_crawl_follows_the_corpus_and_knows_its_sites(tmp_path, keeps):
    built(tmp_path, [[catalan(n), FORMULA] for n in range(6)], "ca", keep_boilerplate=keeps)
    later = [{"url": "https://a.example/new", "text": f"{catalan(9)}\n{FORMULA}"}]
    corpus = classla_web.add(tmp_path, later, jobs=1).corpus
    assert [FORMULA in page for page in paragraphs(corpus)] == [keeps] * 7
    assert corpus.counts.boilerplate.total() == len(list(corpus.boilerplate())) == 7 * (not keeps)


def test_keep_boilerplate_keeps_notices(tmp_path):
    page = saved(tmp_path / "a.txt", f"{CROATIAN}\n\n{COOKIES}")
    options = ["--lang", "hr", "--min-words", 10, "--annotator", "none", "--jobs", 1]
    assert "1  boilerplate paragraphs" in run("build", page, *options, "-o", tmp_path / "a").output
    run("build", page, *options, "--keep-boilerplate", "-o", tmp_path / "b")
    assert paragraphs(classla_web.Corpus(tmp_path / "b")) == [[CROATIAN, COOKIES]]


def test_what_goes_depends_on_neither_shards_nor_jobs_nor_a_resume(tmp_path, monkeypatch):
    monkeypatch.setattr("classla_web.clean.boilerplate.sites.REACH_CHARS", 4000)
    chance, shared = random.Random(0), [bulgarian(-n - 1, 20) for n in range(8)]
    pages = [[bulgarian(n, 40), *chance.sample(shared, 2)] for n in range(60)]
    whole = built(tmp_path / "whole", pages, "bg")
    monkeypatch.setattr(shards, "FIRST_SHARD_CHARS", 1500)
    one, two = (built(tmp_path / str(jobs), pages, "bg", jobs=jobs) for jobs in (1, 2))
    assert len(one.shards) > 10 and 60 < one.counts.boilerplate["repeated"] < 120
    assert list(one.boilerplate()) == list(whole.boilerplate())

    def stop_halfway(alarm, total):
        if total.totals["documents"] > 25:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(building, "_watch", stop_halfway)
        built(tmp_path / "resumed", pages, "bg")
    assert list(tmp_path.glob("resumed/.unfinished/finished/*.json"))
    assert files_of(one.path) == files_of(two.path) == files_of(built(tmp_path / "resumed", pages, "bg").path)


def test_the_report_shows_it_until_its_page_is_taken_down(tmp_path):
    def shown():
        return lxml.html.fromstring((tmp_path / "report.html").read_bytes()).xpath("string(//*[@id='boilerplate'])")

    built(tmp_path, [[*ARTICLE, COOKIES], [SERBIAN]])
    assert "Cookie and privacy notices" in shown() and COOKIES in shown()
    classla_web.takedown(tmp_path, ids="web_hr.1", confirm=True)
    assert COOKIES not in shown() and not list(classla_web.Corpus(tmp_path).boilerplate())
