"""Which lines of a concordance come first: a sample, alphabetical order, or good examples."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from classla_web.document import DEPREL, Indices, indices_of_runs
from classla_web.errors import SettingsError
from classla_web.formats.schema import SENTENCE
from classla_web.index.arrays import Coded, Mask, Strings, as_mask, joined_runs
from classla_web.index.segment import UPOS, WORD
from classla_web.index.whole import Index
from classla_web.search.hits import Query
from classla_web.search.matcher import Hits
from classla_web.search.subcorpus import subcorpus_of

SORTS = ("left", "hit", "right")
MAX_ORDERED = 10_000_000  # hits
SORTED_TOKENS = 3  # of a context, or of a hit
SCORED_EXAMPLES = 2_000
_LONGEST_EXAMPLE = 60
_BEST_LENGTHS = 8, 20
_RARE, _COMMON_PER_MILLION = 3, 10


def sampled(query: Query, size: int, seed: int) -> Iterator[Hits]:
    """In corpus order."""
    total, done = query.count(), 0
    if total <= size:
        yield from query.hits()
        return
    chosen = np.sort(np.random.default_rng(seed).choice(total, size, replace=False))
    for hits in query.hits():
        yield hits.only(chosen[slice(*chosen.searchsorted([done, done + hits.size]))] - done)
        done += hits.size


def all_of(blocks: Iterator[Hits]) -> Hits:
    parts, total = [], 0
    for hits in blocks:
        parts.append(hits._replace(labels={}))
        if (total := total + hits.size) > MAX_ORDERED:
            raise SettingsError(f"Over {MAX_ORDERED:,} hits cannot be put in order. Take a sample of them.")
    return Hits.joined(parts)


def sorted_by(query: Query, hits: Hits, side: str) -> Hits:
    """The left context is read from the hit outwards. Lines that tie stay in corpus order."""
    index, steps = query.index, np.arange(SORTED_TOKENS)[:, None]
    if side == "left":
        positions = hits.starts - 1 - steps
        is_shown = positions >= query.subcorpus.extent(hits.starts)[0]
    else:
        positions = (hits.starts if side == "hit" else hits.ends) + steps
        is_shown = positions < (hits.ends if side == "hit" else query.subcorpus.extent(hits.ends - 1)[1])
    name = "latin_lc" if "latin_lc" in index.columns else "lc"
    words = index.column(name, np.where(is_shown, positions, -1).ravel())
    language = "hr" if index.has_latin_lemmas else index.corpus.language.code if index.corpus else None
    ranks = _ranks(words.values, language)
    return hits.only(np.lexsort(ranks.take(words.ids).reshape(positions.shape)[::-1]))


def _ranks(words: Strings, language: str | None) -> NDArray[np.int32]:
    """In the order of the language's alphabet, by ICU, which DuckDB has built in."""
    import duckdb

    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
        database.register("words", pa.table({"word": words, "place": np.arange(len(words))}))
        known = {name for (name,) in database.execute("PRAGMA collations").fetchall()}
        ordered = f'SELECT place FROM words ORDER BY word COLLATE "{language if language in known else "en"}", word'
        order = database.execute(ordered).fetchnumpy()["place"]
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return ranks


def good_first(query: Query, hits: Hits) -> Hits:
    """Hits from all over the corpus are scored, and come before the others. A repeated sentence is no good twice."""
    if not hits.size:
        return hits
    scored = np.linspace(0, hits.size - 1, min(hits.size, SCORED_EXAMPLES)).round().astype(np.intp)
    starts, ends = query.index.bounds(SENTENCE, hits.starts[scored])
    scores = np.full(hits.size, -1.0)
    scores[scored] = _scores(query.index, starts, np.minimum(ends, starts + _LONGEST_EXAMPLE)) * (
        hits.ends[scored] <= ends
    )
    return hits.only(np.argsort(-scores, kind="stable"))


def _scores(index: Index, starts: Indices, ends: Indices) -> NDArray[np.float64]:
    """After GDEX, from 0 to 1: half for a whole and clean sentence, and half for one that is easy to read."""
    lengths = ends - starts
    positions, firsts = indices_of_runs(starts, lengths), lengths.cumsum() - lengths
    words, lower = index.column(WORD, positions), index.column("lc", positions)
    frequencies = subcorpus_of(index, {}).frequencies("lc", lower.values).take(lower.ids)

    def having(column: Coded, pattern: str) -> Mask:
        return as_mask(pc.match_substring_regex(column.values, pattern)).take(column.ids)

    def count(mask: Mask) -> Indices:
        return np.add.reduceat(mask.astype(np.intp), firsts)

    def tagged(name: str, pattern: str) -> Indices:
        return count(having(index.column(name, positions), pattern))

    capitals = having(words, r"^[\p{Lu}\p{Lo}]")
    is_whole = capitals[firsts] & having(words, "^[.!?;。؟।]$")[firsts + lengths - 1] & (lengths < _LONGEST_EXAMPLE)
    is_whole &= count(having(words, r"[^\p{L}\p{M}\p{N}.,;:!?'’%。؟।–-]|www")) == 0
    if UPOS in index.columns:
        is_whole &= tagged(UPOS, "^(VERB|AUX|_)$") > 0
    least, most = _BEST_LENGTHS
    ease = np.minimum(lengths / least, 1) ** 2 * np.minimum(most / lengths, 1) ** 2
    ease *= 0.5 + 0.5 * count(frequencies * 1e6 >= _COMMON_PER_MILLION * index.size) / lengths
    ease *= 0.85 ** (count(having(words, r"^[\p{Lu}\p{N}]")) - capitals[firsts]) * 0.95 ** count(having(words, r"^\pP"))
    if DEPREL in index.columns:
        ease *= np.where(tagged(DEPREL, "^[nc]subj") > 0, 1, 0.8)
    scores: NDArray[np.float64] = is_whole * (0.4 + 0.1 * (count(frequencies < _RARE) == 0)) + 0.5 * ease
    is_first = np.zeros(len(starts), np.bool_)
    is_first[np.unique(Coded.of(joined_runs(lower.spelt(), lengths, " ")).ids, return_index=True)[1]] = True
    return scores * is_first
