import gzip
import json
import lzma
import subprocess
from collections import Counter

import corpora
import pytest
from crawls import bulgarian, files_of, rows, run, saved, unpacked
from format_samples import CATS, HOSTILE, attributes, hostile_texts, render, token
from hypothesis import given, settings
from hypothesis import strategies as st

from classla_web import ClasslaWebError, SettingsError, build, export, validate
from classla_web.formats import stored

SUFFIXES = {"sketch": "vert", "cwb": "vrt", "conllu": "conllu", "jsonl": "jsonl"}
PUBLISHED_VERTICAL = """\
<text id="CLASSLA-web.2.0.sr.11" title="Reč "da" i C:\\" url="https://a.rs/1" domain="a.rs" tld="rs" genre="News" topic="sport" script="Latin">
<p id="CLASSLA-web.2.0.sr.11.2">
<s id="CLASSLA-web.2.0.sr.11.2.1">
Volim\tvoleti-v\tVmr1s\tVERB\tNumber=Sing|Person=1\t1
<3\t<3-x\tXe\tSYM\t_\t2
<g/>
.\t.-z\tZ\tPUNCT\t_\t3
</s>
</p>
</text>
<text id="CLASSLA-web.2.0.sr.12" title="" url="https://b.rs/" domain="b.rs" tld="rs" genre="Forum" topic="Mix" script="Cyrillic">
</text>
"""  # noqa: E501


@pytest.fixture
def corpus(tmp_path_factory):
    return corpora.built(tmp_path_factory)


@pytest.fixture
def release(tmp_path):
    """In the layout of CLASSLA-web 2.0: 120 texts of 10 to 16 words, on 12 domains, of which 10 are Legal."""
    genres = ["News"] * 80 + ["Forum"] * 30 + ["Legal"] * 10
    made = [
        {
            "id": f"CLASSLA-web.2.0.sr.{n}",
            "title": "",
            "text": "reč " * (9 + n % 7) + f"\n{n}",
            "url": f"https://site{n % 12}.rs/{n}",
            "domain": f"site{n % 12}.rs",
            "tld": "rs",
            "script": "Cyrillic" if n % 4 == 0 else "Latin",
            "crawl_year": 2024,
            "genre": genre,
            "topic": "economy, business and finance" if n < 5 else "sport",
        }
        for n, genre in enumerate(genres)
    ]
    return saved(tmp_path / "release.jsonl", "".join(json.dumps(row) + "\n" for row in made))


def exported(source, *options, stdin=None):
    result = run("export", source, "-o", "-", *options, stdin=stdin)
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def words(row):
    return len(row["text"].split())


@pytest.mark.parametrize(
    ("options", "passes"),
    [
        ("--genre news,LEGAL --genre forum", lambda row: row["genre"] in ("News", "Legal", "Forum")),
        ("--topic lifestyle", lambda row: row["topic"] == "lifestyle and leisure"),
        ("--domain a.example", lambda row: row["domain"] in ("a.example", "news.a.example")),
        ("--tld .XN--90AE,com", lambda row: row["tld"] in ("бг", "com")),
        ("--min-words 120 --max-words 140", lambda row: 120 <= words(row) <= 140),
        ("--min-confidence 0.6", lambda row: row["genre_confidence"] >= 0.6),
        ("--min-topic-confidence 0.45", lambda row: row["topic_confidence"] >= 0.45),
        ("--max-generated 0.02 --tld бг", lambda row: row["generated"] <= 0.02 and row["tld"] == "бг"),
    ],
)
@pytest.mark.parametrize("source", ["corpus", "verticals only", "file"])
def test_filters(tmp_path_factory, tmp_path, corpus, source, options, passes):
    expected = list(filter(passes, rows(corpus)))
    assert 0 < len(expected) < len(rows(corpus))
    sources = {
        "corpus": corpus,
        "verticals only": corpora.built(tmp_path_factory, "cwb"),
        "file": saved(tmp_path / "all.jsonl", unpacked(corpus, "jsonl")),
    }
    assert exported(sources[source], *options.split()) == expected


@pytest.mark.parametrize("target", ["sketch", "cwb", "conllu"])
def test_a_format_that_the_corpus_lacks_comes_out_as_a_build_writes_it(tmp_path_factory, tmp_path, corpus, target):
    for number, source in enumerate([corpus, corpora.built(tmp_path_factory, "cwb")]):
        export(source, tmp_path / f"{number}.{SUFFIXES[target]}")
        assert (tmp_path / f"{number}.{SUFFIXES[target]}").read_text() == unpacked(corpus, target)


def test_rows_with_conllu_give_the_tokens_back(tmp_path, corpus):
    export(corpus, tmp_path / "all.anno.jsonl.xz", fields="macocu")
    made = [json.loads(line) for line in lzma.decompress((tmp_path / "all.anno.jsonl.xz").read_bytes()).splitlines()]
    assert list(made[0]) == ["id", "title", "text", "url", "domain", "tld", "genre", "conll"]
    assert "".join(row["conll"] for row in made) == unpacked(corpus, "conllu")
    export(tmp_path / "all.anno.jsonl.xz", tmp_path / "all.vert")
    ours, built = (
        [line for line in vertical.replace(' sensitive=""', "").split("\n") if not line.startswith("<text")]
        for vertical in ((tmp_path / "all.vert").read_text(), unpacked(corpus, "sketch"))
    )
    assert ours == built


def test_conllu_has_no_replacement_character_in_a_url(tmp_path):
    row = {"text": bulgarian(1), "url": "https://a.bg/?q=i\ufffdi"}
    build(saved(tmp_path / "a.jsonl", json.dumps(row)), tmp_path / "corpus", lang="bg", jobs=1)
    export(tmp_path / "corpus", tmp_path / "all.conllu")
    assert "# url = https://a.bg/?q=i%EF%BF%BDi\n" in (tmp_path / "all.conllu").read_text()


def test_plain_text(corpus):
    result = run("export", corpus, "--format", "text", "-o", "-")
    assert result.stdout == "".join(row["text"] + "\n\n" for row in rows(corpus))


def test_parquet(tmp_path, corpus, release):
    parquet = pytest.importorskip("pyarrow.parquet")
    export(corpus, tmp_path / "all.parquet")
    assert parquet.read_table(tmp_path / "all.parquet").to_pylist() == rows(corpus)
    export(release, tmp_path / "legal.parquet", genre="legal", fields="id,crawl_year")
    assert parquet.read_table(tmp_path / "legal.parquet").to_pylist()[0] == {
        "id": "CLASSLA-web.2.0.sr.110",
        "crawl_year": "2024",
    }


@pytest.mark.parametrize(("suffix", "dialect"), [("vert.gz", "sketch"), ("vrt", "cwb")])
def test_each_genres_vertical_fits_its_registry(tmp_path, corpus, suffix, dialect):
    result = export(corpus, tmp_path / f"my set.{suffix}", per_genre=True)
    assert result.genres == Counter(row["genre"] for row in rows(corpus))
    for genre, texts in result.genres.items():
        name = genre.lower().replace("/", "_")
        registry = tmp_path / f"my set.{name}.{dialect}/registry/my_set_{name}"
        validation = validate(tmp_path / f"my set.{name}.{suffix}", registry)
        assert (validation.faults, validation.texts) == ([], texts)


def test_the_sketch_registrys_command_prints_the_vertical(tmp_path, corpus):
    export(corpus, tmp_path / "a $(b) c.vert.gz")
    folder = tmp_path / "a $(b) c.sketch"
    command = (folder / "registry/a_b_c").read_text().partition('VERTICAL "|')[2].partition('"\n')[0]
    assert subprocess.check_output(command, shell=True, cwd=folder).decode() == unpacked(corpus, "sketch")


def test_a_published_vertical(tmp_path, caplog):
    source = saved(tmp_path / "sr.vert.gz", gzip.compress(PUBLISHED_VERTICAL.encode()))
    ((first,), (second,)) = exported(source, "--script", "latin"), exported(source, "--genre", "Forum")
    assert (first["title"], first["text"], first["topic"], second["text"]) == (
        'Reč "da" i C:\\',
        "Volim <3.",
        "sport",
        "",
    )
    assert export(source, tmp_path / "sr.vrt").texts == 1 and "1 text(s) have no tokens" in caplog.text
    assert "&lt;3\t&lt;3-x\tXe\tSYM\t|\t2\t&lt;3\n" in (tmp_path / "sr.vrt").read_text()
    assert 'language = "sr"' in (tmp_path / "sr.cwb/registry/sr").read_text()
    assert validate(tmp_path / "sr.vrt", tmp_path / "sr.cwb/registry/sr").faults == []


def test_a_published_jsonl_file_in_any_number_of_parts_and_workers(release, monkeypatch):
    options = "--topic", "Economy, business and finance", "--script", "CYRILLIC"
    found = exported("-", *options, stdin=b"\xef\xbb\xbf" + release.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert [row["id"][-2:] for row in found] == [".0", ".4"]
    assert list(found[0])[:7] == ["id", "title", "text", "url", "domain", "tld", "genre"]
    sample = exported(release, "--sample", 30)
    monkeypatch.setattr(stored, "_BLOCK_BYTES", 2000)
    assert exported(release, "--sample", 30, "-j", 2) == sample


FORMS = st.sampled_from([form for form in HOSTILE if " " not in form] + ["котка", "a-n"])
SENTENCES = st.lists(st.builds(token, FORMS, FORMS, glued=st.booleans()), min_size=1, max_size=4)
PARAGRAPHS = st.lists(st.lists(SENTENCES, min_size=1, max_size=2), min_size=1, max_size=2)


@settings(max_examples=40)
@given(st.permutations(["sketch", "cwb", "conllu"]), st.sampled_from(HOSTILE), PARAGRAPHS)
def test_any_text_survives_a_change_of_format(tmp_path_factory, formats, title, paragraphs):
    texts, folder = [CATS, (attributes(2, title=title, topic="Mix"), paragraphs)], tmp_path_factory.mktemp("change")
    texts[0] = (CATS[0] | {"topic": "sport"}, CATS[1])
    export(saved(folder / "in", render(formats[0], *texts)), folder / "out", format=formats[1])
    assert (folder / "out").read_text() == render(formats[1], *texts)


def test_hostile_texts_in_one_dialect_are_valid_in_the_other(tmp_path):
    export(saved(tmp_path / "in.vert", render("sketch", *hostile_texts(1))), tmp_path / "out.vrt")
    assert (tmp_path / "out.vrt").read_text() == render("cwb", *hostile_texts(1))


def test_a_sample_follows_its_seed_keeps_the_order_and_grows_by_adding(release):
    everything, small, large = (exported(release, *options) for options in ([], ["--sample", 20], ["--sample", 50]))
    assert (len(small), len(large)) == (20, 50)
    assert small == [row for row in large if row in small] and large == [row for row in everything if row in large]
    assert exported(release, "--sample", 20, "--seed", 1) != small != everything[:20]


def test_a_sample_is_the_same_from_a_corpus_and_from_its_files(tmp_path, corpus):
    sources = corpus, saved(tmp_path / "all.vert", unpacked(corpus, "sketch"))
    first, second = ([row["id"] for row in exported(source, "--sample-words", 1500)] for source in sources)
    assert first == second and 1500 <= sum(words(row) for row in rows(corpus) if row["id"] in first) < 1700


@pytest.mark.parametrize(
    ("options", "expected", "warning"),
    [
        ("--sample 24", (8, 8, 8), ""),
        ("", (10, 10, 10), ""),
        ("--sample 50", (20, 20, 10), "equal share of Legal"),
        ("--sample 500", (80, 30, 10), "only 120 texts"),
    ],
)
def test_a_balanced_sample(tmp_path, release, options, expected, warning):
    result = run("export", release, "--balanced", "--per-genre", "-o", tmp_path / "s.jsonl", *options.split())
    files = [tmp_path / f"s.{genre}.jsonl" for genre in ("news", "forum", "legal")]
    assert tuple(len(file.read_text().splitlines()) for file in files) == expected
    assert warning in result.stderr and ("Warning" in result.stderr) == bool(warning)


def test_only_files_per_genre_can_go_to_a_folder(tmp_path, release):
    result = export(release, tmp_path / "genres", format="text", per_genre=True)
    assert sorted(result.files) == sorted((tmp_path / "genres").iterdir())
    assert [file.name for file in result.files] == ["news.txt", "forum.txt", "legal.txt"]
    with pytest.raises(SettingsError, match="it is a folder"):
        export(release, tmp_path / "genres", format="text")


def test_balance_by_words_with_a_cap_per_domain(release):
    sample = exported(release, "--balanced", "--sample-words", 240, "--max-per-domain", 2)
    assert max(Counter(row["domain"] for row in sample).values()) == 2
    for genre in ("News", "Forum", "Legal"):
        assert 80 - 16 < sum(words(row) for row in sample if row["genre"] == genre) < 80 + 16
    assert len(exported(release, "--max-per-domain", 3)) == 36


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"genre": "Nwes"}, "Unknown genre 'Nwes'. Choose from: Other; Information/Explanation; News"),
        ({"genre": ""}, "A filter is empty"),
        ({"genres": "News"}, "Use genre"),
        ({"min_confidence": 0.5}, "have no 'genre_confidence'"),
        ({"max_generated": 50}, "from 0 to 1"),
        ({"min_words": 9, "max_words": 8}, "above max_words"),
        ({"sample_texts": 1, "sample_words": 1}, "one size"),
        ({"sample_texts": 0}, "1 or more"),
        ({"tld": "co.rs"}, "--domain"),
        ({"format": "csv"}, "Unknown format"),
        ({"fields": "id,body"}, "have no 'body'"),
    ],
)
def test_wrong_options(tmp_path, release, options, message):
    with pytest.raises(SettingsError, match=message):
        export(release, tmp_path / "out.jsonl", **options)


def test_no_tokens_no_vertical(tmp_path_factory, tmp_path, release):
    for source in (release, corpora.built(tmp_path_factory, "jsonl")):
        with pytest.raises(ClasslaWebError, match="has no tokens"):
            export(source, tmp_path / "out.vert")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"text": "a"}\n\n{"text": \n', "in:3: it is not JSON"),
        (b'{"text": "a"}\n{"text": "\xe0\xe1"}\n', "in:2: this is not UTF-8"),
        (PUBLISHED_VERTICAL.replace("\tXe\tSYM", "").encode(), "in:5: the token has other columns"),
        (PUBLISHED_VERTICAL.partition("</s>")[0].encode(), "in:1: this <text> is not closed"),
        (gzip.compress(PUBLISHED_VERTICAL.encode())[:-30], "in: truncated or damaged"),
        (PUBLISHED_VERTICAL.replace("</text>", "</text>\na\tb").encode(), "in:11: the token is in no text"),
        (b"Just words.\n", "in: no texts found"),
    ],
)
def test_bad_input_names_its_place_and_leaves_no_file(tmp_path, content, message):
    result = run("export", saved(tmp_path / "in", content), "-o", tmp_path / "out.jsonl")
    assert result.exit_code == 1 and message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_nothing_is_overwritten_unasked(tmp_path, release):
    taken = saved(tmp_path / "s.legal.jsonl", "mine")
    before = files_of(tmp_path)
    for options in (["-o", taken], ["-o", tmp_path / "s.jsonl", "--per-genre"]):
        assert "--overwrite" in run("export", release, *options).stderr
        assert files_of(tmp_path) == before
    assert export(release, taken, genre="legal", overwrite=True).texts == len(taken.read_text().splitlines()) == 10
