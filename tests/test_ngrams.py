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
    assert "line 18 has no column 3" in rejected["detail"]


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
