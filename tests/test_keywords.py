import math
import random
from collections import Counter
from dataclasses import astuple

import pytest
from crawls import bulgarian, doc, many_docs, run, saved
from format_samples import attributes, token, write_corpus

import classla_web

GENRES = ["News", "Forum", "Information/Explanation"]


def random_texts(seed):
    """Each is its genre, its batch and its sentences of lemmas."""
    chance = random.Random(seed)
    lemmas = ["a", "b", "čž", "=d", '"e', "f&", "NULL", ".", "12"]

    def sentences():
        return [chance.choices(lemmas, [chance.random() for _ in lemmas], k=chance.randint(1, 7)) for _ in range(3)]

    return [(chance.choice(GENRES), chance.choice("12"), sentences()) for _ in range(40)]


def written(folder, texts, format_name="sketch"):
    made = [
        (attributes(number, genre=genre, tld=tld), [[[token("x", lemma) for lemma in each] for each in sentences]])
        for number, (genre, tld, sentences) in enumerate(texts, 1)
    ]
    return write_corpus(folder, [made[:7], [], made[7:]], [format_name])


def naive(group, focus, reference, n=1, smoothing=1):
    def counted(texts):
        each = [
            [" ".join(words[at : at + n]) for words in text[2] for at in range(len(words) - n + 1)] for text in texts
        ]
        size = sum(len(words) for text in texts for words in text[2])
        return Counter(sum(each, [])), Counter(item for items in each for item in set(items)), size  # noqa: RUF017

    (own, own_texts, size), (other, other_texts, other_size) = counted(focus), counted(reference)
    rows = []
    for item, a in own.items():
        b = other[item]
        rate, other_rate = 1e6 * a / size, 1e6 * b / other_size
        if rate > other_rate and own_texts[item] >= min(2, len(focus)) and not {".", "12"} & set(item.split()):
            expected = [(a + b) * part / (size + other_size) for part in (size, other_size)]
            g2 = 2 * (a * math.log(a / expected[0]) + (b and b * math.log(b / expected[1])))
            score = (rate + smoothing) / (other_rate + smoothing)
            shares = own_texts[item] / len(focus), other_texts[item] / len(reference)
            rows.append((group, item, score, g2, a, rate, shares[0], b, other_rate, shares[1]))
    return sorted(rows, key=lambda row: (-row[2], row[1]))


def assert_same(found, expected):
    assert expected
    assert [astuple(each)[:-1] for each in found] == [pytest.approx(row) for row in expected]


@pytest.mark.parametrize(("seed", "format_name"), [(0, "sketch"), (1, "cwb"), (2, "conllu")])
def test_scores_are_those_of_a_naive_counter(tmp_path, seed, format_name):
    texts, others, n = random_texts(seed), random_texts(seed + 10), 1 + seed % 2
    corpus, other = written(tmp_path / "a", texts, format_name), written(tmp_path / "b", others)

    def divided(is_chosen):
        return [text for text in texts if is_chosen(text)], [text for text in texts if not is_chosen(text)]

    each_genre = [row for genre in sorted(GENRES) for row in naive(genre, *divided(lambda text: text[0] == genre), n)]  # noqa: B023
    assert_same(classla_web.keywords(corpus, n=n, limit=None), each_genre)
    focus, rest = divided(lambda text: text[0] != "Forum" and text[1] == "2")
    chosen = {"genre": "news,information", "where": "tld=2", "n": n, "limit": None}
    assert_same(classla_web.keywords(corpus, **chosen, smoothing=100), naive("", focus, rest, n, 100))
    assert_same(classla_web.keywords(corpus, **chosen, against=other), naive("", focus, others, n))
    whole = [row for row in naive("", texts, others, n) if row[4] >= 4 and row[6] >= 3 / 40]
    found = classla_web.keywords(corpus, against=other, n=n, min_count=4, min_texts=3, sort="log-likelihood", limit=2)
    assert_same(found, sorted(whole, key=lambda row: (-row[3], row[1]))[:2])


def test_the_table(tmp_path):
    written(tmp_path, [("News", "1", [["=a", "=a", "b", "."]]), ("News", "1", [["b"]]), ("Forum", "1", [["b"] * 5])])
    assert classla_web.keywords(tmp_path, genre="News") == []  # a word of a single text says nothing of its genre
    result = run("keywords", tmp_path, "--genre", "News", "--min-texts", 1, "-j", 2)
    assert result.stdout.splitlines() == [
        "item\tscore\tlog_likelihood\tcount\tper_million\ttexts_%\tref_count\tref_per_million\tref_texts_%",
        "=a\t400001.000\t2.773\t2\t400000.000\t50.000\t0\t0.000\t0.000",
    ]
    assert "\nNews\t'=a\t" in run("keywords", tmp_path, "--min-texts", 1, "--spreadsheet").stdout


def test_a_later_batch_against_the_first(tmp_path):
    corpus = classla_web.build(saved(tmp_path / "a.xml", many_docs(5)), tmp_path / "c", lang="bg", jobs=1).corpus.path
    classla_web.add(corpus, saved(tmp_path / "b.xml", doc(bulgarian(9) + " Това е коронавирус." * 9)), jobs=1)
    (best,) = classla_web.keywords(corpus, batch=2, attr="word", limit=1)
    assert (best.count, best.text_share, best.reference_count) == (9, 1, 0)
    assert classla_web.count_hits(corpus, "коронавирус", by="batch").by_value[0][:2] == ("2", 9)


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (["--genre", "Poetry"], 2, "Choose from"),
        (["--genre", "Legal"], 1, "no text is chosen"),
        (["--where", "domain=пример.бг"], 1, "--against"),
        (["--by", "colour"], 2, "no 'colour'"),
        (["--attr", "deprel"], 2, "no column 'deprel'"),
        (["--smoothing", 0], 2, "above 0"),
        (["--against", "nowhere"], 1, "nowhere"),
    ],
)
def test_wrong_choices_name_the_remedy(tmp_path, options, code, message):
    result = run("keywords", written(tmp_path, random_texts(0)), *options)
    assert (result.exit_code, result.stdout, message in result.stderr) == (code, "", True), result.stderr
