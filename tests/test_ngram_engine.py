import gzip
import random
import tempfile
from collections import defaultdict
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from naive_ngrams import as_file, counts_in, naive_counts

from classla_web.ngrams import Plan
from classla_web.ngrams.blocks import Passage, Stretches, pack
from classla_web.ngrams.engine import count


def counted(blocks, order, min_count, marks=True, memory=10**9, cores=2, **options):
    """Each block is a list of passages. Gives the files, by name, and the engine's summary."""
    with tempfile.TemporaryDirectory(prefix="it's [odd] ") as name:
        folder = Path(name)
        (folder / "blocks").write_bytes(gzip.compress(b"".join(pack(Stretches.of(each), marks) for each in blocks), 1))
        plan = Plan(order, "{}.{}gm".format, min_count, **options)
        written = count([folder / "blocks"], plan, folder, folder, memory, cores)
        return defaultdict(bytes, {path.name: path.read_bytes() for path in folder.glob("*gm")}), written


def sentences_of(blocks):
    return [(each.slice, tokens) for block in blocks for each in block for tokens in each.sentences if tokens]


def assert_as_naive(files, blocks, longest, *thresholds):
    for order in range(1, longest + 1):
        expected = naive_counts(sentences_of(blocks), order, *thresholds)
        for name in "ab":
            assert files[f"{name}.{order}gm"] == as_file(expected, name)


tokens = st.one_of(
    st.sampled_from(["a", "a!", "ab", "の", "\u3000", '"', "\\", "NULL", "<", "😀", "\uff5e", "#"]),
    st.integers(13, 18).map("x".__mul__),  # on both sides of the writer's cell
    st.text(st.characters(min_codepoint=0x21, codec="utf-8"), min_size=1, max_size=20),
)
passages = st.builds(Passage, st.sampled_from("ab"), st.just(0), st.lists(st.lists(tokens, max_size=9), max_size=6))
small = st.integers(1, 3)


@settings(max_examples=40)
@given(st.lists(st.lists(passages, max_size=5), max_size=4), st.integers(1, 6), small, small, small, st.booleans())
def test_counts_are_those_of_a_naive_counter(blocks, order, least_a, least_b, vocabulary_count, marks):
    min_count = {"a": least_a, "b": least_b}.get
    files, _ = counted(blocks, order, min_count, marks, min_vocabulary_count=vocabulary_count)
    assert_as_naive(files, blocks, order, min_count, vocabulary_count, marks)


def zipf_blocks(seed, count, types):
    """Of about 10,000 tokens each."""
    chance = random.Random(seed)

    def sentence():
        return [f"w{int(types ** chance.random())}" for _ in range(chance.randint(1, 19))]

    return [
        [Passage(chance.choice("ab"), block * 10 + text, [sentence() for _ in range(100)]) for text in range(10)]
        for block in range(count)
    ]


def test_counts_are_the_same_after_spilling():
    blocks = zipf_blocks(0, 50, 50_000)
    min_count = {"a": 2, "b": 3}.get
    files, written = counted(blocks, 4, min_count, memory=80 * 10**6, min_vocabulary_count=2)
    assert written.spilled_bytes > 0
    assert_as_naive(files, blocks, 4, min_count, 2)


def test_text_frequency_rate_and_rank_across_batches():
    blocks = zipf_blocks(1, 14, 300)
    options = {"text_frequency": True, "per_million": True, "most_frequent_first": True}
    files, _ = counted(blocks, 2, lambda _: 1, marks=False, **options)
    texts = [each for block in blocks for each in block if each.slice == "b"]
    size = sum(len(tokens) for each in texts for tokens in each.sentences)
    for order in (1, 2):
        found = defaultdict(list)
        for each in texts:
            for (_, ngram), times in naive_counts(sentences_of([[each]]), order, lambda _: 1, marks=False).items():
                found[ngram].append(times)
        rows = [line.split("\t") for line in files[f"b.{order}gm"].decode().splitlines()]
        expected = sorted((-sum(times), ngram, len(times)) for ngram, times in found.items())
        assert [(-int(total), ngram, int(in_texts)) for ngram, total, in_texts, _ in rows] == expected
        assert all(abs(float(rate) - int(total) * 1e6 / size) < 0.001 for _, total, _, rate in rows)


def test_counts_of_several_groups_of_digits():
    expected = {"a": 1_000_007, "b": 1000, "c": 999, "d": 20_030, "e": 1}
    block = [Passage("a", 0, [[token] * times for token, times in expected.items()])]
    assert counts_in(counted([block], 1, lambda _: 1, marks=False)[0]["a.1gm"]) == expected


def test_a_token_cannot_pass_for_a_mark_or_break_a_line():
    files, _ = counted([[Passage("a", 0, [["<S>", "</S>", "<UNK>", "a b", "a\nb\t7"]])]], 1, lambda _: 1)
    assert counts_in(files["a.1gm"]) == dict.fromkeys(
        ["<S>", "</S>", "\\<S>", "\\</S>", "\\<UNK>", "a\xa0b", "a␊b␉7"], 1
    )
