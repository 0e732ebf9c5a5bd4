import csv
import gzip
import os
import pty
import random
import re
import shutil
import subprocess
from collections import Counter
from importlib import import_module
from itertools import combinations
from operator import sub
from pathlib import Path

import corpora
import openpyxl
import pandas
import pytest
from crawls import COMMAND, run, saved
from format_samples import CATS, HOSTILE, SOFIA, TREEBANK, attributes, hostile_texts, token, write_corpus
from naive_search import random_query
from random_corpora import random_tokens, stored

import classla_web
from classla_web.formats.conllu import ConlluReader
from classla_web.formats.schema import schema_for
from classla_web.formats.stored import StoredTexts
from classla_web.languages import LANGUAGES

FORMATS = ["sketch", "cwb", "conllu"]


@pytest.fixture(scope="module", params=FORMATS)
def cats(request, tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("cats"), [[CATS], [], [SOFIA]], [request.param])


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return corpora.built(tmp_path_factory)


def printed(*arguments):
    result = run("search", *arguments)
    assert result.exit_code == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize(("seed", "kind"), list(enumerate([*FORMATS, "file", *["sketch+", "cwb+"] * 3])))
def test_hits_are_those_of_a_naive_matcher(tmp_path, monkeypatch, seed, kind):
    chance, compared = random.Random(seed), 0
    source = stored(tokens := random_tokens(chance), tmp_path, kind)
    if seed % 2:  # the ways that only a large corpus takes
        for name, value in ("conditions._MANY", 3), ("conditions._SMALL_LEXICON", 2), ("matcher.STARTS_AT_ONCE", 5):
            module, _, constant = name.partition(".")
            monkeypatch.setattr(import_module(f"classla_web.search.{module}"), constant, value)
    for _ in range(60):
        query, expected = random_query(chance, tokens)
        try:
            hits = list(classla_web.search(source, query))
        except classla_web.QueryError as error:
            assert "even where no token is" in str(error) or "cannot be repeated" in str(error), query
            continue
        assert [(hit.start, hit.end) for hit in hits] == expected, query
        spelt = [(tokens[start]["id"], " ".join(each["word"] for each in tokens[start:end])) for start, end in expected]
        assert [(hit.id, hit.match) for hit in hits] == spelt, query
        compared += bool(hits)
    assert compared > 25


@pytest.mark.parametrize("seed", range(3))
def test_frequencies_are_those_of_a_naive_count(tmp_path, seed):
    stored(tokens := random_tokens(random.Random(seed), 30), tmp_path, "sketch+")
    for filters, chosen in ({}, tokens), ({"year": "2020,2021"}, [each for each in tokens if each["year"] > "2019"]):
        rows, sizes = {}, Counter(each["genre"] for each in chosen)
        for position, each in enumerate(chosen):
            if each["upos"] == "NOUN":
                rows.setdefault((each["genre"], each["lemma"]), []).append(position)
        expected = {}
        for value, positions in rows.items():
            gaps, span = map(sub, [*positions[1:], positions[0] + len(chosen)], positions), len(chosen) / len(positions)
            texts, arf = len({chosen[each]["id"] for each in positions}), sum(min(gap, span) for gap in gaps) / span
            expected[value] = pytest.approx((len(positions), 1e6 * len(positions) / sizes[value[0]], texts, arf))
        found = classla_web.count_hits(tmp_path, '[upos="NOUN"]', by="genre,lemma", **filters)
        assert {row.value: row[1:] for row in found.by_value} == expected
        (genre, lemma), hits, *_ = found.by_value[0]
        lines = classla_web.search(tmp_path, '[upos="NOUN"]', having={"genre": genre, "lemma": lemma}, **filters)
        assert len(list(lines)) == hits
        for matching, test in ('[upos="NOUN"]', ("upos", "NOUN")), ('[deprel="obj"]', ("deprel", "obj")):
            listed = classla_web.word_list(tmp_path, matching=matching, **filters)
            assert {row.value: row.count for row in listed} == Counter(e["lemma"] for e in chosen if test in e.items())


def test_a_concordance_in_a_pipe(cats):
    assert printed(cats, "котка") == "web_bg.1\t\tКотките\tспят. Те котка\nweb_bg.1\tКотките спят. Те\tкотка\t\n"
    assert (
        printed(cats, '"спят" []', "--context", 1, "--show", "tld,genre") == "web_bg.1\tКотките\tспят.\tТе\tбг\tNews\n"
    )
    assert printed(cats, "[]", "--limit", 1, "--context", 0) == "web_bg.1\t\tКотките\t\n"
    assert printed(cats, "куче") == ""


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("Котките спя", 1),
        ('[lempos="котка-n"]', 2),
        ('[lemma_lc="СОФИЯ"];', 1),
        ("[word='котк.*'%c]", 2),
        ('[feats contains "Number=Plur" & !tag="V.*"]', 2),
        ('[id="2"]', 2),
        ('"котка" "София"', 1),
        ('"котка" "София" within text', 0),
        ('<text genre="News" & tld="бг"> []', 1),
        ('<s/> within <p id="web_bg\\.1\\.1" quality="good"/>', 2),
        ('[] within <s/> within <text genre!="News"/>', 2),
        ("union", 0),
    ],
)
def test_count_prints_the_number(cats, query, count):
    assert printed(cats, query, "--count") == f"{count}\n"


def test_counts_by_attributes_and_columns(cats):
    def rows(query, *options):
        return [line.split("\t")[:-1] for line in printed(cats, query, *options).splitlines()]

    nouns = '[tag="N.*"]'
    assert rows(nouns, "--by", "genre") == [
        ["News", "2", "400000.000", "1"],
        ["Information/Explanation", "1", "500000.000", "1"],
    ]
    assert rows(nouns, "--by", "lemma", "--count", "--limit", 1) == [["котка", "2", "285714.286", "1"]]
    assert rows(f"{nouns} []", "--by", "upos", "--limit", 1) == [["NOUN PROPN", "1", "142857.143", "1"]]
    assert rows(nouns, "--by", "p.quality") == rows(nouns, "--by", "quality") == [["good", "3", "428571.429", "2"]]
    assert rows(nouns, "--by", "genre", "--by", "year")[0] == ["News", "2020", "2", "400000.000", "1"]
    assert rows(f"{nouns} 1:[]", "--by", "1.lemma", "--genre", "Information")[0][:2] == [".", "1"]


@pytest.mark.parametrize("format_name", FORMATS)
def test_tokens_and_values_that_look_like_markup(tmp_path, format_name):
    texts = hostile_texts(1)[: len(HOSTILE)]
    write_corpus(tmp_path, [texts], [format_name])
    for value in HOSTILE:
        word, title = (
            "".join(c if c.isalnum() else r"\x5c" if c == "\\" else f"\\{c}" for c in each)
            for each in (value.replace(" ", ""), value)
        )
        for expression in (word, f"({word})"):
            (hit,) = classla_web.search(tmp_path, f'[lemma="{expression}"] within <text title="{title}"/>')
            assert (hit.match, hit.attributes["title"]) == (value.replace(" ", ""), value)


@pytest.mark.parametrize("format_name", FORMATS)
def test_relations_and_entities(tmp_path, format_name):
    documents, annotation = StoredTexts(ConlluReader(), "", TREEBANK.encode()).annotated()
    schema = schema_for(LANGUAGES["bg"], layers=["syntax", "entities"])
    write_corpus(tmp_path, [["all"]], [format_name], schema, lambda *_: (documents, annotation))

    def matches(query):
        return [hit.match for hit in classla_web.search(tmp_path, query) if hit.id == "d1"]

    assert matches('[deprel="nsubj|obj" & head_lemma="beber"]') == ["Luis", "té"]
    assert matches('<name type="PER"/>') == ["Ana María", "Luis", "Eva"]
    assert matches('[upos="DET"] <name> []+ </name>') == ["el Banco de España"]
    assert matches('de within <name type="ORG"/>') == ["de"]
    assert matches('<name type="PER"> []+ </name> [upos="VERB"]') == ["Ana María vuelve", "Luis bebe"]
    assert matches('<name> []+ </name> [upos="CCONJ"]') == []
    clause = '[child(1: deprel="nsubj") & child(2: deprel="obj")]'
    assert classla_web.count_hits(tmp_path, clause, by="1.lemma,lemma,2.lemma").by_value[0].value == (
        "Luis",
        "beber",
        "té",
    )
    assert [row[:2] for row in classla_web.count_hits(tmp_path, "de", by="name.type").by_value] == [("", 1), ("ORG", 1)]
    (sentence,) = classla_web.passage(tmp_path, 10, sentences=0).sentences
    assert [(word.form, word.head, word.entity) for word in sentence.words[:2]] == [
        ("Luis", 2, "B-PER"),
        ("bebe", 0, "O"),
    ]


def test_a_corpus_of_format_1_and_what_is_added_to_it(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "format-1/corpus", tmp_path / "c")
    old = classla_web.Corpus(folder)
    assert "\tчитаоницу\t" in printed(folder, "читаоницу")
    text = " ".join(reversed(next(old.texts())["text"].split()))
    grown = classla_web.add(folder, saved(tmp_path / "b.txt", text), mix_models=True, jobs=1).corpus
    sizes = {row.value: row.hits for row in classla_web.count_hits(folder, "[]", by="batch").by_value}
    assert sizes == {"1": old.counts.tokens, "2": grown.counts.tokens - old.counts.tokens}
    assert classla_web.keywords(folder, batch=1)
    shown = printed(folder, "читаоницу", "--show", "batch").splitlines()
    assert [line.split("\t")[-1] for line in shown] == ["1", "2"]


def test_a_bare_word_is_taken_letter_for_letter(tmp_path):
    write_corpus(tmp_path, [[(attributes(1), [[list(map(token, ["dr.", "dro", "a.b", "axb", "e-mail", "čaj"]))]])]])
    assert [printed(tmp_path, word, "--count") for word in ("dr.", "a.b", "e-mail c\u030caj")] == ["1\n"] * 3


def test_a_spreadsheet_gets_a_header_and_no_formula(tmp_path):
    write_corpus(tmp_path, [[(attributes(1), [[[token("=1+1"), token("a"), token("@b")]]])]])
    assert printed(tmp_path, "a", "--spreadsheet") == "\ufeffid\tleft\tmatch\tright\nweb_bg.1\t'=1+1\ta\t'@b\n"


def test_a_terminal_gets_aligned_and_coloured_lines(corpus):
    reader, terminal = pty.openpty()
    command = [*COMMAND, "search", corpus, '[upos="NOUN"]', "--limit", "9"]
    subprocess.run(command, stdout=terminal, env=os.environ | {"COLUMNS": "80", "NO_COLOR": ""}, check=True)
    os.close(terminal)
    with open(reader, encoding="utf-8") as screen:  # noqa: PTH123
        lines = [screen.readline() for _ in range(9)]
    assert len({line.index("\x1b[31m") for line in lines}) == 1
    assert "\t" not in "".join(lines)


def test_workers_give_the_same_lines_and_counts(corpus):
    for options in ([], ["--by", "domain"], ["--limit", 70]):
        arguments = (corpus, '[upos="PUNCT"] []{0,2} [upos="NOUN"]', *options)
        assert printed(*arguments, "-j", 2) == printed(*arguments, "-j", 1) != ""


def test_the_first_lines_need_no_later_shard(tmp_path, monkeypatch):
    monkeypatch.setattr(import_module("classla_web.index.whole"), "PASSING_SEGMENT_BYTES", 1)
    write_corpus(tmp_path, [[CATS], [SOFIA], [SOFIA]], ["sketch"])
    last = tmp_path / "sketch/00002.vert.gz"
    last.write_bytes(last.read_bytes()[:-20])
    assert printed(tmp_path, "котка", "--limit", 1).startswith("web_bg.1\t")
    result = run("search", tmp_path, "котка", "--count")
    assert (result.exit_code, result.stdout, "00002.vert.gz" in result.stderr) == (1, "", True)
    last.write_bytes(gzip.compress(b'<text id="x">\n<s>\n\xff\tb\n</s>\n</text>\n'))
    result = run("search", tmp_path, "[]", "--by", "word")
    assert (result.exit_code, result.stdout, "00002.vert.gz" in result.stderr) == (1, "", True)


@pytest.mark.parametrize("saved_as", ["", "tsv", "csv"])
def test_its_lines_feed_a_takedown(tmp_path_factory, tmp_path, saved_as):
    copy, hits = corpora.copy(tmp_path_factory), tmp_path / f"hits.{saved_as or 'txt'}"
    if saved_as:
        printed(copy, corpora.MARK, "-o", hits)
    else:
        hits.write_text(printed(copy, corpora.MARK), "utf-8")
    texts = classla_web.Corpus(copy).counts.texts
    assert run("takedown", copy, "--list", hits, "--yes").exit_code == 0
    assert (printed(copy, corpora.MARK, "--count"), classla_web.Corpus(copy).counts.texts) == ("0\n", texts - 24)


def test_a_corpus_without_tokens_names_the_remedy(tmp_path):
    result = run("search", write_corpus(tmp_path, [[CATS]], ["jsonl"]), "котка")
    assert (result.exit_code, "--to" in result.stderr) == (1, True)


def test_a_regular_expression_that_backtracks_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(import_module("classla_web.search.values"), "_SECONDS", 0.05)
    write_corpus(tmp_path, [[(attributes(1), [[[token("a" * 70 + "!")]]])]])
    assert printed(tmp_path, '"(a|aa)+"', "--count") == "0\n"
    result = run("search", tmp_path, '"(?!b)(a|aa)+"')
    assert (result.exit_code, "too slow" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ('"a" within 5', "Bound the gaps"),
        ('"a" within ! <s/>', "before the operator"),
        ("[] & 1.tag = 2.tag", "no token has the label 1"),
        ('[head(lemma="a")]', "--layers syntax"),
        ('[] within <text generated>="0.5"/>', "--max-generated"),
        (r'"\\."', "the engines read"),
        ('"je{,2}"', "{0,2}"),
        ('[lc="[A-Z].*"]', "has no capitals"),
        ('"(?i)[[:upper:]]"', "ignores letter case"),
        ('"(?x)x{9 9 9 9 9 9 9 9}"', "not supported"),
        ('[pos="N"]', "no column 'pos'. Use one of word, lempos"),
        ("[] within <doc/>", "no structure 'doc'"),
        ('[] within <text age="1"/>', "attribute 'age'"),
        ("[lemma=a]", "straight double quotes"),
        ("[lemma=“a”]", "straight double quotes"),
        ('[lemma="a]', "character 8 is not closed"),
        ('[lemma="a"', "it ends where ] belongs"),
        ("", "it ends where a token"),
        ("кот*", "in quotes"),
        ('"?"', "backslash"),
        ("[]*", "even where no token is"),
        ("[]{3,1}", "allows no token"),
        ("(([]+)+)+", "token patterns"),
        ("(" * 500 + "[]" + ")" * 500, "nested too deeply"),
        ('"(a{9999}){9999}"', "repeats too much"),
        ('"' + "(" * 30 + "a" + ")+" * 30 + '"', "repeats too much"),
    ],
)
def test_what_cannot_be_run_is_refused_by_name(corpus, query, message):
    result = run("search", corpus, query)
    assert (result.exit_code, result.stdout, message in result.stderr) == (2, "", True), result.stderr


@pytest.mark.parametrize("option", ["--by", "--show"])
def test_an_unknown_attribute_lists_the_known(corpus, option):
    result = run("search", corpus, "[]", option, "colour")
    assert (result.exit_code, "title, url" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("expression", "matches"),
    [
        (r"(?i)\p{Lu}+", ["AB", "Č"]),
        (r"\N{3,}", ["a{e}", "čaj"]),
        ("a{e}", ["a{e}"]),
        ("[[:punct:]]", [".", "+", "„"]),
        (r"\w+", ["AB", "Č", "a", "čaj", "٣"]),
        (r"(.)(?!\1)\w", ["AB"]),
        (r"\.", ["."]),
    ],
)
def test_a_regular_expression_means_what_it_does_in_the_engines(tmp_path, expression, matches):
    words = ["AB", "Č", "a", "a{e}", "čaj", ".", "+", "„", "€", "٣"]
    write_corpus(tmp_path, [[(attributes(1), [[list(map(token, words))]])]], ["sketch"])
    assert [hit.match for hit in classla_web.search(tmp_path, f'"{expression}"')] == matches


def test_a_bare_query_is_tokenised_as_the_corpus_was_and_ignores_case(tmp_path):
    text = "Včeraj je Mojca Zupan-Kralj poslala e-pošto, ki je ni nihče prebral, ker so bili vsi na dopustu."
    classla_web.build(saved(tmp_path / "a.txt", text), tmp_path / "c", lang="sl", min_words=1, jobs=1)
    for query, match in [
        ("Mojca Zupan-Kralj", "Mojca Zupan-Kralj"),
        ("E-POŠTO, ki", "e-pošto, ki"),
        ("včeraj biti", "Včeraj je"),
    ]:
        assert [hit.match for hit in classla_web.search(tmp_path / "c", query)] == [match]


def test_a_value_that_no_text_has_gets_a_hint(cats):
    result = run("search", cats, '[] within <text genre="news"/>', "--count")
    assert (result.stdout, 'Did you mean "News"?' in result.stderr) == ("0\n", True)


def test_lines_are_sorted_by_the_alphabet_sampled_and_paged(tmp_path):
    pairs = [("я", "Б"), ("а", "я"), ("Ю", "а"), ("б", "в")]
    texts = [(attributes(n), [[list(map(token, [left, "x", right]))]]) for n, (left, right) in enumerate(pairs)]
    write_corpus(tmp_path, [texts], ["sketch"])

    def lefts(**options):
        return "".join(hit.left for hit in classla_web.search(tmp_path, "x", **options))

    assert (lefts(sort="left"), lefts(sort="right"), lefts(sort="left", offset=1, limit=2)) == ("абЮя", "Юяба", "бЮ")
    samples = [lefts(sample=2, seed=seed) for seed in range(12)]
    assert set(samples) <= set(map("".join, combinations("яаЮб", 2)))
    assert (len(set(samples)) > 2, samples[3], lefts(sample=9)) == (True, lefts(sample=2, seed=3), "яаЮб")


def test_whole_sentences_tags_and_good_examples(tmp_path):
    def sentence(text):
        return [token(word, upos="VERB" if word == "спи" else "NOUN") for word in text.split()]

    good = "Нашата котка спи цял ден на топлата печка ."
    sentences = ["котка | 12 | www.x.bg", "Котка спи .", "и котка спи цял ден на топлата печка", good]
    write_corpus(tmp_path, [[(attributes(1), [list(map(sentence, sentences))])]], ["sketch"])
    first = printed(tmp_path, "котка", "--good", "--context", "s", "--limit", 1)
    assert first == "web_bg.1\tНашата\tкотка\tспи цял ден на топлата печка .\tweb_bg.1.1.4\n"
    tagged = printed(tmp_path, '"Котка"', "--tags", "upos", "--context", 1)
    assert tagged == "web_bg.1\twww.x.bg/NOUN\tКотка/NOUN\tспи/VERB\n"


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
def test_in_a_saved_table_crawled_text_stays_text(tmp_path, suffix):
    words = ["=1+1", "@b", '"a', "+SUM(A1)", "a;=b", "<r>x</r>", "007"]
    write_corpus(tmp_path / "c", [[(attributes(1), [[list(map(token, words))]])]], ["sketch"])
    path = tmp_path / f"hits.{suffix}"
    assert printed(tmp_path / "c", "[]", "--context", 0, "-o", path) == ""
    if suffix == "xlsx":
        cells = [row[2] for row in openpyxl.load_workbook(path).active.iter_rows(min_row=2)]
        assert [(cell.data_type, cell.value.strip()) for cell in cells] == [("s", word) for word in words]
    else:
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = [row["match"] for row in csv.DictReader(file, delimiter="," if suffix == "csv" else "\t")]
        assert [cell.removeprefix("'") for cell in cells] == words
        assert not any(cell[0] in "=+@" for cell in cells)
    assert printed(tmp_path / "c", "[]", "--context", 0, "--limit", 1) == "web_bg.1\t\t=1+1\t\n"


def test_results_load_into_a_data_frame(corpus):
    results = {
        "match": classla_web.search(corpus, corpora.MARK),
        "arf": classla_web.count_hits(corpus, corpora.MARK, by="domain").by_value,
        "logdice": classla_web.collocations(corpus, corpora.MARK),
        "score": classla_web.keywords(corpus, by="domain"),
    }
    for column, rows in results.items():
        assert pandas.DataFrame(rows)[column].notna().sum() > 1


def test_a_large_lexicon_gives_the_matches_of_a_plain_regular_expression(tmp_path):
    chance = random.Random(0)
    words = sorted({"".join(chance.choices("abčA", k=chance.randint(1, 9))) for _ in range(14_000)})
    write_corpus(tmp_path, [[(attributes(1), [[[token(word)] for word in words]])]], ["sketch"])
    parts = ["abč", "čab", "a", "bb?", "Aač*", "(ab|č)", "(aaa)?", ".*", ".+", "[aA]", "bab{0,2}", "a+", "|", r"\x61bb"]
    assert len(words) > 5_000
    for _ in range(150):
        expression = "".join(chance.choices(parts, k=chance.randint(1, 4)))
        expected = sum(map(bool, map(re.compile(expression).fullmatch, words)))
        assert classla_web.count_hits(tmp_path, f'"{expression}"').hits == expected, expression
