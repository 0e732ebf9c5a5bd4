"""The counts that the engine must give, the plain way."""

from collections import Counter


def naive_counts(sentences, order, min_count, min_vocabulary_count=1, marks=True):
    """`sentences` are pairs of a slice and tokens. Gives the count of each slice and n-gram."""
    seen = Counter(token for _, tokens in sentences for token in tokens)
    counts = Counter()
    for name, tokens in sentences:
        words = [token if seen[token] >= min_vocabulary_count else "<UNK>" for token in tokens]
        words = ["<S>", *words, "</S>"] if marks else words
        counts.update((name, " ".join(words[at : at + order])) for at in range(len(words) - order + 1))
    return {key: count for key, count in counts.items() if count >= min_count(key[0])}


def as_file(counts, name):
    lines = [f"{ngram}\t{count}\n".encode() for (each, ngram), count in counts.items() if each == name]
    return b"".join(sorted(lines))


def counts_in(content):
    rows = (line.split("\t") for line in content.decode().split("\n") if line)
    return {ngram: int(count) for ngram, count in rows}
