"""Exports by attribute, date and paragraph."""

import json
from datetime import date

import pytest
from crawls import bulgarian, doc, rows, run, saved

import classla_web
from classla_web import ClasslaWebError, SettingsError, export, validate

SUFFIXES = ["jsonl", "anno.jsonl", "txt", "conllu", "vert", "vrt"]
DATED = [
    {"date": "2019-12-31", "crawl_date": "2024-05-01", "variety": "sr", "section": "kultura, film"},
    {"date": "2020-01-01", "crawl_date": "2022-05-01", "variety": "bs", "section": "film", "batch": 2},
    {"date": "29. 2. 2020.", "crawl_date": "", "variety": "none", "section": ""},
    {"date": "", "crawl_date": "2020-03-04", "variety": "SR", "section": "sport"},
    {"date": None, "variety": "hr", "section": "sport"},
]


@pytest.fixture
def dated(tmp_path):
    lines = [json.dumps({"id": str(number), "text": "reč", **row}) + "\n" for number, row in enumerate(DATED)]
    return saved(tmp_path / "dated.jsonl", "".join(lines))


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        (["--since", "2020"], "123"),
        (["--until", "2020-02"], "012"),
        (["--since", "1. 1. 2020.", "--until", "2020-01-01"], "1"),
        (["--since", "2020", "--dated-by", "date"], "12"),
        (["--since", "2022-5", "--dated-by", "crawl_date"], "01"),
        (["--where", "variety=sr"], "03"),
        (["--where", "Variety = bs,hr", "--where", "variety=none"], "124"),
        (["--where", "variety!=sr", "--where", "section!=sport"], "12"),
        (["--where", "section=kultura, film"], "01"),
        (["--where", "batch=2"], "1"),
    ],
)
def test_by_date_and_by_any_attribute(dated, options, ids):
    result = run("export", dated, "-o", "-", *options)
    assert "".join(json.loads(line)["id"] for line in result.stdout.splitlines()) == ids


def test_a_text_with_only_a_year_is_in_the_periods_that_hold_that_year(tmp_path):
    dates = [("1945.", "2021-07-18"), ("04/03/2020", "2021-07-18"), ("март 2020", ""), ("", "2021-07-18"), ("", "")]
    lines = [f"{number};{';'.join(each)};{bulgarian(number)}\n" for number, each in enumerate(dates)]
    table = saved(tmp_path / "a.csv", "id;date;crawl_date;text\n" + "".join(lines))
    classla_web.build(table, tmp_path / "c", lang="bg", to="jsonl", annotator="none", jobs=1)

    def within(*options):
        lines = run("export", tmp_path / "c", "-o", "-", *options).stdout.splitlines()
        return "".join(json.loads(line)["source_id"] for line in lines)

    assert within("--until", "1950") == "0"
    assert within("--since", "2020", "--until", "2020") == within("--where", "year=2020") == "12"
    assert within("--since", "2020-06") == "3"
    assert within("--since", "2021-07", "--dated-by", "crawl_date") == "013"


def test_the_same_from_python(dated, tmp_path):
    chosen = {"where": {"variety": ["bs", "none"], "batch": 2}, "since": date(2020, 1, 1), "until": 2020}
    assert export(dated, tmp_path / "out.jsonl", **chosen).texts == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({name: []}, "A filter is empty") for name in ("genre", "domain", "tld", "quality", "fields")),
        *(({"where": empty}, "no condition") for empty in ({}, [], "", "variety=", {"variety": []}, {"variety": ""})),
        ({"where": "dialect=x"}, "have no 'dialect'"),
        ({"since": ""}, "no date"),
        ({"since": "04/03/2020"}, "two ways"),
        ({"since": "2021", "until": "2020"}, "since is after until"),
        ({"drop_sensitive": "no"}, "True or False"),
        ({"overwrite": "no"}, "True or False"),
        ({"drop_sensitive": True}, "paragraphs have no 'sensitive'"),
        ({"quality": "good"}, "paragraphs have no 'quality'"),
        ({"quality": "best"}, "Unknown quality"),
    ],
)
def test_an_empty_or_unclear_filter_is_refused(dated, tmp_path, options, message):
    with pytest.raises(SettingsError, match=message):
        export(dated, tmp_path / "out.jsonl", **options)


@pytest.fixture(scope="module", params=["sketch,jsonl", "cwb", "jsonl"])
def marked(request, tmp_path_factory):
    """Each paragraph begins with a word of its own."""
    marks = {"Първо": ("good", "no"), "Второ": ("bad", "no"), "Трето": ("good", "yes"), "Четвърто": ("neargood", "no")}
    paragraphs = [
        (f"{word} {bulgarian(word, 80)}", f'quality="{quality}" sensitive="{flag}"')
        for word, (quality, flag) in marks.items()
    ]
    crawl = doc(paragraphs) + doc([(f"Пето {bulgarian(5)}", 'quality="bad" sensitive="yes"')])
    folder = tmp_path_factory.mktemp("marked")
    classla_web.build(saved(folder / "crawl.xml", crawl), folder / "c", lang="bg", jobs=1, to=request.param)
    return folder / "c"


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"drop_sensitive": True}, ["Първо", "Второ", "Четвърто"]),
        ({"quality": "GOOD,neargood"}, ["Първо", "Трето", "Четвърто"]),
        ({"quality": "good", "drop_sensitive": True, "max_words": 81, "sample_texts": 1}, ["Първо"]),
    ],
)
def test_paragraphs_are_left_out_of_every_format(marked, tmp_path, options, kept):
    has_tokens = classla_web.Corpus(marked).formats != ["jsonl"]
    for suffix in SUFFIXES if has_tokens else ["jsonl", "txt"]:
        result = export(marked, output := tmp_path / f"out.{suffix}", **options)
        assert (result.texts, result.dropped_paragraphs) == (1, 4 - len(kept))
        assert [word for word in ("Първо", "Второ", "Трето", "Четвърто", "Пето") if word in output.read_text()] == kept
    if has_tokens:
        assert validate(tmp_path / "out.vrt", tmp_path / "out.cwb/registry/out").faults == []
        assert ('<p id="web_bg.1.4"' in (tmp_path / "out.vert").read_text()) == ("Четвърто" in kept)
        export(marked, tmp_path / "all.conllu")
        export(tmp_path / "all.conllu", tmp_path / "again.txt", **options)
        assert (tmp_path / "again.txt").read_text() == (tmp_path / "out.txt").read_text()


def test_the_report_quotes_no_sensitive_paragraph(tmp_path):
    secret = (" ".join(["Това изречение говори за зюмбюлчето на моя стар съсед."] * 12), 'sensitive="yes"')
    crawl = doc([bulgarian(1, 20), secret], url="https://a.example/") + doc([secret], url="https://b.example/")
    classla_web.build(saved(tmp_path / "crawl.xml", crawl), tmp_path / "c", lang="bg", jobs=1)
    page = (tmp_path / "c/report.html").read_text()
    assert bulgarian(1, 20) in page and "зюмбюлчето" not in page


def test_an_export_never_replaces_its_input(dated, marked):
    for source, output in ((dated, dated), (marked, marked / "catalogue/00000.jsonl.gz")):
        with pytest.raises(ClasslaWebError, match="belongs to the input"):
            export(source, output, overwrite=True)
    assert len(dated.read_text().splitlines()) == 5 and len(rows(marked, "catalogue")) == 2
