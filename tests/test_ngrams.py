import gzip
import json
import random
from collections import Counter

import pytest
from crawls import EXAMPLE, files_of, rows, run, saved, unpacked
from naive_ngrams import as_file, counts_in, naive_counts

import classla_web

VERTICAL = """\
<corpus>
<doc id="1" genre="News">
<p>
<s>
Cats\tcat\tN
<g/>
sleep\tsleep\tV
</s>
<s>
cats\tcat\tN
=1+1\t<\tX
</s>
</p>
</doc>
<doc id="2" genre="@Forum">
<s>
cats\tcat\tN
slept\tsleep\tV
</s>
</doc>
</corpus>
"""


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return classla_web.build(EXAMPLE, tmp_path_factory.mktemp("built") / "corpus", lang="bg").corpus.path


def ngrams(tmp_path, *options, content=VERTICAL, name="in.vert"):
    result = run("ngrams", saved(tmp_path / name, content), "-o", tmp_path / "out", "--overwrite", *options)
    assert (result.exit_code, result.stdout) == (0, ""), result.stderr
    return {path.name: path.read_text("utf-8") for path in (tmp_path / "out").glob("*gm.*")}


def test_lemma_bigrams_of_a_corpus_by_genre(corpus, tmp_path):
    expected, previous = Counter(), None
    for line in unpacked(corpus, "sketch").splitlines():
        if line.startswith("<text "):
            genre = line.partition(' genre="')[2].partition('"')[0]
        elif "\t" in line:
            lemma = line.split("\t")[1][:-2]
            expected[f"{genre}\t{previous} {lemma}"] += previous is not None
            previous = lemma
        elif line == "</s>":
            previous = None
    result = classla_web.count_ngrams(corpus, tmp_path, attr="lemma", n=2, by="genre")
    assert (tmp_path / "2gm.txt").read_text("utf-8") == "".join(f"{k}\t{n}\n" for k, n in sorted((+expected).items()))
    assert result.counts["tokens"] == classla_web.Corpus(corpus).counts.tokens


def test_both_dialects_count_alike(corpus, tmp_path):
    classla_web.count_ngrams(corpus, tmp_path / "sketch", attr="tag", n=2)
    registry = corpus / "cwb/registry/web_bg"
    classla_web.count_ngrams(corpus / "cwb/00000.vrt.gz", tmp_path / "cwb", attr="tag", n=2, registry=registry)
    assert (tmp_path / "sketch/2gm.txt").read_bytes() == (tmp_path / "cwb/2gm.txt").read_bytes() != b""


def test_any_vertical_by_a_columns_number(tmp_path):
    assert ngrams(tmp_path, "--attr", 2, "-n", 3, "--text-frequency", "--per-million", "--most-frequent-first") == {
        "1gm.txt": "cat\t3\t2\t500000.000\nsleep\t2\t2\t333333.333\n<\t1\t1\t166666.667\n",
        "2gm.txt": "cat sleep\t2\t2\t333333.333\ncat <\t1\t1\t166666.667\n",
        "3gm.txt": "",
    }


def test_marks_lower_case_and_thresholds(tmp_path):
    files = ngrams(tmp_path, "-n", 2, "--marks", "--lowercase", "--min-vocabulary-count", 2, "--min-count", 3)
    assert files["2gm.txt"] == "<S> cats\t3\n<UNK> </S>\t3\ncats <UNK>\t3\n"


def test_a_spreadsheet_gets_a_header_and_no_formula(tmp_path):
    assert ngrams(tmp_path, "--by", "genre", "--spreadsheet")["1gm.tsv"].splitlines() == [
        *("\ufeffgenre\tword\tcount", "'@Forum\tcats\t1", "'@Forum\tslept\t1"),
        *("News\t'=1+1\t1", "News\tCats\t1", "News\tcats\t1", "News\tsleep\t1"),
    ]


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_vertical_as_other_systems_save_it(tmp_path, line_end):
    foreign = gzip.compress(VERTICAL.removeprefix("<corpus>\n").replace("\n", line_end).rstrip().encode("utf-8-sig"))
    options = ("--attr", 3, "--by", "genre", "-n", 2)
    assert ngrams(tmp_path, *options, content=foreign, name="IN.VERT.gz") == ngrams(tmp_path, *options)


def test_a_text_larger_than_a_block_counts_once(tmp_path):
    content = "<text>\n" + f"<s>\n{'a' * 200}\tx\nb\tx\n</s>\n" * 12_000 + "</text>\n"
    assert ngrams(tmp_path, "-n", 2, "--text-frequency", content=content)["2gm.txt"] == f"{'a' * 200} b\t12000\t1\n"


def test_tokenised_text_from_stdin_with_any_number_of_jobs(tmp_path):
    chance = random.Random(0)
    sentences = [[f"{'дума' * 9}{chance.randrange(40)}" for _ in range(chance.randint(1, 9))] for _ in range(7000)]
    text = "\r\n".join(map(" ".join, sentences))
    for jobs in (1, 2):
        assert run("ngrams", "-", "-n", 3, "-j", jobs, "-o", tmp_path / str(jobs), stdin=text).exit_code == 0
    assert json.loads((tmp_path / "1/manifest.json").read_bytes())["shards"] > 1
    assert files_of(tmp_path / "1") == files_of(tmp_path / "2")
    expected = naive_counts([("", tokens) for tokens in sentences], 3, lambda _: 1, marks=False)
    assert (tmp_path / "1/3gm.txt").read_bytes() == as_file(expected, "")


def test_a_text_with_a_short_line_is_rejected(tmp_path):
    files = ngrams(tmp_path, "--attr", 3, content=VERTICAL.replace("slept\tsleep\tV", "slept"))
    assert counts_in(files["1gm.txt"].encode()) == {"N": 2, "V": 1, "X": 1}
    (rejected,) = rows(tmp_path / "out", "rejected")
    assert rejected["source_id"] == "2"
    assert "line 18: the token has no column 3" in rejected["detail"]


@pytest.mark.parametrize("content", ["a b .\n\ta c .\nb .\n", "a\tb\t.\na c .\nb\t.\n"])
def test_text_with_tabs_is_no_vertical(tmp_path, content):
    assert ngrams(tmp_path, content=content, name="in.txt") == {"1gm.txt": ".\t3\na\t2\nb\t2\nc\t1\n"}


def test_a_vertical_without_tags(tmp_path):
    assert ngrams(tmp_path, "--attr", 2, content="Cats\tN\nsleep\tV\n\ncats\tN\n", name="in.txt") == {
        "1gm.txt": "N\t2\nV\t1\n"
    }


def test_text_in_another_encoding(tmp_path):
    assert ngrams(tmp_path, "--encoding", "cp1250", content="čaj\n".encode("cp1250"), name="in.txt") == {
        "1gm.txt": "čaj\t1\n"
    }


TREEBANK = """\
# newdoc id = 1
# genre = News
# text = Del mar
1-2\tDel\t_\t_\t_\t_\t_\t_\t_\t_
1\tDe\tde\tADP\t_\t_\t3\tcase\t_\t_
2\tel\tel\tDET\t_\t_\t3\tdet\t_\t_
3\tmar\tmar\tNOUN\t_\t_\t0\troot\t_\t_

# newdoc id = 2
1\tMares\tmar\tNOUN\t_\t_\t0\troot\t_\t_

# newdoc id = 3
1\tbroken\t_
"""


@pytest.mark.parametrize(
    ("options", "counts"),
    [
        ([], {"De": 1, "el": 1, "mar": 1, "Mares": 1}),
        (["--attr", 3], {"de": 1, "el": 1, "mar": 2}),
        (["--attr", "head_lemma"], {"_": 2, "mar": 2}),
        (["--attr", "lc", "--by", "genre"], {"News\tde": 1, "News\tel": 1, "News\tmar": 1, "\tmares": 1}),
    ],
)
def test_conllu_is_counted_by_its_words(tmp_path, options, counts):
    lines = ngrams(tmp_path, *options, content=TREEBANK, name="in.txt")["1gm.txt"].splitlines()
    assert sorted(lines) == sorted(f"{item}\t{count}" for item, count in counts.items())
    assert [row["source_id"] for row in rows(tmp_path / "out", "rejected")] == ["3"]


def test_any_column_of_a_corpus_in_any_format(tmp_path):
    serbian = "Године су пролазиле, а godine nisu чекале никога у нашем малом граду поред велике реке. " * 2
    source = saved(tmp_path / "crawl.txt", serbian)
    files = set()
    for name in ("sketch", "cwb", "conllu"):
        classla_web.build(source, tmp_path / name, lang="sr", to=name, min_words=5, jobs=1)
        assert classla_web.count_hits(tmp_path / name, '[latin_lc="godine"]').hits == 4
        for attr in ("lemma", "tag", "latin_lc"):
            classla_web.count_ngrams(tmp_path / name, tmp_path / "out", attr=attr, by="batch", jobs=1, overwrite=True)
            files.add((tmp_path / "out/1gm.txt").read_text("utf-8"))
    assert len(files) == 3
    assert any("1\tgodine\t4\n" in file for file in files)


def test_overwriting_removes_only_what_it_wrote(tmp_path):
    ngrams(tmp_path, "-n", 2)
    others = [saved(tmp_path / "out" / name, "mine") for name in ("3gm.txt", "rejected/notes.txt", "blocks/00000.gz")]
    assert ngrams(tmp_path).keys() == {"1gm.txt", "3gm.txt"}
    assert [path.read_text() for path in others] == ["mine"] * 3


def test_overwriting_leaves_no_old_counts(tmp_path):
    ngrams(tmp_path, "-n", 2)
    assert "--overwrite" in run("ngrams", tmp_path / "in.vert", "-o", tmp_path / "out").stderr
    assert list(ngrams(tmp_path)) == ["1gm.txt"]


def test_a_corpus_is_not_overwritten_with_counts(corpus):
    result = run("ngrams", corpus, "-o", corpus, "--overwrite")
    assert (result.exit_code, "another command" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--attr", "lemma"], "--registry"),
        (["--by", "topic"], "no <text> or <doc> has the attribute 'topic'"),
        (["-n", 0], "n cannot be 0"),
        (["--memory", "lots"], "such as 4GB"),
    ],
)
def test_wrong_usage_names_the_remedy(tmp_path, options, message):
    result = run("ngrams", saved(tmp_path / "in.vert", VERTICAL), "-o", tmp_path / "out", *options)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "out").exists()
