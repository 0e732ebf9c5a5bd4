import gzip
import os
import pty
import random
import shutil
import subprocess
from collections import Counter
from importlib import import_module
from pathlib import Path

import corpora
import pytest
from crawls import COMMAND, run, saved
from format_samples import CATS, HOSTILE, SOFIA, TREEBANK, attributes, hostile_texts, token, write_corpus
from naive_search import FEATURES, WORDS, random_query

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


def random_corpus(chance, folder, format_name):
    """Tiny texts in tiny shards, so that many hits cross them. Gives its tokens."""
    tokens, shards = [], []

    def sentence(**places):
        places["s"], made = len(tokens), []
        for word in chance.choices(WORDS, k=chance.randint(1, 4)):
            lemma, upos, feats = chance.choice([word, "a"]), chance.choice(["NOUN", "VERB"]), chance.choice(FEATURES)
            tokens.append(places | {"word": word, "lc": word.lower(), "lemma": lemma, "upos": upos, "feats": feats})
            made.append(token(word, lemma, upos=upos, feats=feats))
        return made

    def paragraph(**places):
        places["p"] = len(tokens)
        return [sentence(**places) for _ in range(chance.randint(1, 2))]

    def text():
        given = attributes(len(tokens) + 1, genre=chance.choice(["News", "Forum"]))
        return given, [paragraph(id=given["id"], genre=given["genre"]) for _ in range(chance.randint(1, 2))]

    shards = [[text() for _ in range(chance.randrange(4))] for _ in range(7)]
    write_corpus(folder, shards, [format_name])
    return tokens


@pytest.mark.parametrize("seed", range(9))
def test_hits_are_those_of_a_naive_matcher(tmp_path, seed):
    chance, compared = random.Random(seed), 0
    tokens = random_corpus(chance, tmp_path, FORMATS[seed % 3])
    for _ in range(40):
        query, naive = random_query(chance)
        try:
            hits = list(classla_web.search(tmp_path, query))
        except classla_web.SettingsError as error:
            assert "even where no token is" in str(error)
            continue
        expected = [tokens[start:end] for start, end in naive(tokens)]
        spelt = [(each[0]["id"], " ".join(word["word"] for word in each)) for each in expected]
        assert [(hit.id, hit.match) for hit in hits] == spelt, query
        counted = classla_web.count_hits(tmp_path, query, by="genre").by_value
        sizes, genres = Counter(each["genre"] for each in tokens), Counter(each[0]["genre"] for each in expected)
        assert set(counted) == {(genre, hits, 1e6 * hits / sizes[genre]) for genre, hits in genres.items()}, query
        compared += bool(hits)
    assert compared > 15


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


def test_counts_by_an_attribute_or_a_column(cats):
    nouns = '[tag="N.*"]'
    assert printed(cats, nouns, "--by", "genre") == "News\t2\t400000.000\nInformation/Explanation\t1\t500000.000\n"
    assert printed(cats, nouns, "--by", "lemma", "--count", "--limit", 1) == "котка\t2\t285714.286\n"
    assert printed(cats, f"{nouns} []", "--by", "upos", "--limit", 1) == "NOUN PROPN\t1\t142857.143\n"
    assert (
        printed(cats, nouns, "--by", "p.quality") == printed(cats, nouns, "--by", "quality") == "good\t3\t428571.429\n"
    )


@pytest.mark.parametrize("format_name", FORMATS)
def test_tokens_and_values_that_look_like_markup(tmp_path, format_name):
    texts = hostile_texts(1)[: len(HOSTILE)]
    write_corpus(tmp_path, [texts], [format_name])
    for value in HOSTILE:
        word, title = (
            "".join(f"\\{c}" if not c.isalnum() else c for c in each) for each in (value.replace(" ", ""), value)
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
    assert printed(tmp_path, "de", "--by", "name.type").count("\t1\t") == 2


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


def test_the_first_lines_need_no_later_shard(tmp_path):
    write_corpus(tmp_path, [[CATS], [SOFIA], [SOFIA]], ["sketch"])
    last = tmp_path / "sketch/00002.vert.gz"
    last.write_bytes(last.read_bytes()[:-20])
    assert printed(tmp_path, "котка", "--limit", 1).startswith("web_bg.1\t")
    result = run("search", tmp_path, "котка", "--count")
    assert (result.exit_code, result.stdout, "00002.vert.gz" in result.stderr) == (1, "", True)
    last.write_bytes(gzip.compress(b'<text id="x">\n<s>\n\xff\tb\n</s>\n</text>\n'))
    result = run("search", tmp_path, "[]", "--by", "word")
    assert (result.exit_code, result.stdout, "00002.vert.gz" in result.stderr) == (1, "", True)


def test_its_lines_feed_a_takedown(tmp_path_factory, tmp_path):
    copy = corpora.copy(tmp_path_factory)
    (tmp_path / "hits.tsv").write_text(printed(copy, corpora.MARK), "utf-8")
    texts = classla_web.Corpus(copy).counts.texts
    assert run("takedown", copy, "--list", tmp_path / "hits.tsv", "--yes").exit_code == 0
    assert (printed(copy, corpora.MARK, "--count"), classla_web.Corpus(copy).counts.texts) == ("0\n", texts - 24)


def test_a_corpus_without_tokens_names_the_remedy(tmp_path):
    result = run("search", write_corpus(tmp_path, [[CATS]], ["jsonl"]), "котка")
    assert (result.exit_code, "--to" in result.stderr) == (1, True)


def test_a_regular_expression_that_backtracks_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(import_module("classla_web.search.patterns"), "_SECONDS", 0.05)
    write_corpus(tmp_path, [[(attributes(1), [[[token("a" * 70 + "!")]]])]])
    result = run("search", tmp_path, '"(a|aa)+"')
    assert (result.exit_code, "too slow" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ('[lemma="a"] containing [lemma="b"]', "support containing"),
        ('<s/> containing "a"', "support containing"),
        ('(meet "a" "b" -1 1)', "support meet"),
        ("1:[] 2:[] & 1.tag = 2.tag", "a label"),
        ('[] :: match.text_genre="News"', "a global constraint"),
        ('[word="a"%d]', "the flag %d"),
        ('[word=="a"]', "the comparison =="),
        ('"a" !within <s/>', "negation"),
        ('"a" within 5', "within only before a structure"),
        ('("a" within <s/>)', "within inside parentheses"),
        ('"a" <s/>', "<s/> as a part of a sequence"),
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
