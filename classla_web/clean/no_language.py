"""Finds text that is no language: code and markup, a few words or lines repeated, and lists without sentences."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from classla_web.clean.words import DIGIT, LETTERS_HELD, Words, hashed, sums_of_runs
from classla_web.document import Rejection
from classla_web.languages import Language, stopwords_of
from classla_web.text.address import URL_IN_TEXT

NO_LANGUAGE = "no_language"

# A text is kept, whatever else it holds, if it has this many words of prose.
ENOUGH_PROSE_WORDS = 60
# In words per sign of markup: a paragraph that is marked up, and one that is code.
MARKED_UP, CODE = 20, 4
FEWEST_SIGNS, FEWEST_SIGNS_OF_CODE = 6, 12  # in a text; prose about markup has a few
# The share of distinct words among each 100, and of distinct triples among each 1,000. Songs have over twice as many.
FEWEST_DISTINCT = ((1, 100, 0.22), (3, 1000, 0.22))
FEWEST_JUDGED_WORDS, FEWEST_INTRODUCED_WORDS = 40, 60
# A sentence has some function words and an end. Verse and chat need no end, since they have many.
SENTENCE_WORDS, FUNCTION_SHARE, FUNCTION_SHARE_WITHOUT_END = 4, 0.11, 0.27
# Where names and numbers hide a sentence, as in official notices, a long stretch without them still shows it.
CLAUSE_WORDS, FUNCTION_SHARE_OF_CLAUSE = 9, 0.18
# An auxiliary or subordinator and a full stop show one too, however many names and titles it has.
FUNCTION_SHARE_IF_FINITE, LONGEST_SENTENCE, ENOUGH_IN_FINITE = 0.08, 70, 35
LEAST_SHARE_IN_SENTENCES, ENOUGH_IN_SENTENCES = 0.45, 50
# Lists have prepositions too, but few auxiliaries, clitics and subordinators, which are a tenth of the words of prose.
_FINITE_CLAUSE_WORDS = (
    "je so su se da ki bo bi pa ne ni nije lahko sem sam smo ste će koji koja koje ali to kako što "
    "е са че ще ќе кој който която но дека"
)
FEW_CLAUSE_WORDS, ENOUGH_CLAUSE_WORDS, LEAST_SHARE_WITH_FEW = 0.025, 25, 0.6
_FUNCTION_WORD_LETTERS, _FUNCTION_BITS = 4, 20

_SIGN_CHARACTERS = "{}[<=\\%&;$'|"
_SIGN = re.compile(
    r"""
    =[0-9A-F]{2}(?![0-9])|(?:%[0-9A-F]{2}){2}|\\(?:u[0-9a-fA-F]{4}|x[0-9a-f]{2}|[nrt"](?![a-z]+[\\{ ]))  # escapes
    |&(?:[a-zA-Z]{2,8}|\#x?[0-9a-fA-F]{2,5});
    |</?[a-zA-Z][\w:-]{0,20}(?:\ ?/?>|\ [\w:-]{1,30}=)|\b[a-z][\w-]{1,20}=["']  # HTML and XML
    |\[/[a-zA-Z_]{1,20}\]|\[(?:[biu]|[a-zA-Z_]{3,20}(?==|\ \w{1,20}=))[]=\ ]  # BBCode and shortcodes
    |\[\[|\]\]|'{3}|={2,3}(?!=)(?<!====)|\|\ ?\w{1,20}\ ?=  # wiki markup
    |[{}]|"\w{1,30}"\ ?:\ ?["\[\d]|\w\(\)|\);(?=$|\ ?[}$])|=>|&&|!=|\$(?:[a-z_]{3}|\()  # data and programs
    |\b[a-z]{1,20}(?:-[a-z]{1,20})?:\ ?[\#\d][\w.%]{0,12};|\b[a-z_]\w{0,30}\.[a-z_]\w{0,30}\(|\w\ =\ [^=;]{1,80};
    """,
    re.VERBOSE,
)

Numbers = NDArray[np.intp]


def markup_signs(paragraphs: Sequence[str], words: Words) -> Numbers:
    """How many each paragraph has. Only one with the characters that make them is searched."""
    indices = np.flatnonzero(_sign_characters().take(words.codes, mode="clip"))
    signs = np.zeros(len(paragraphs), np.intp)
    characters = np.bincount(words.paragraph_ends.searchsorted(indices), minlength=len(paragraphs))
    for index in np.flatnonzero((characters > 0) & (characters * MARKED_UP >= words.counts)).tolist():
        signs[index] = len(_SIGN.findall(URL_IN_TEXT.sub("", paragraphs[index])))
    return signs


def are_code(words: Words, page_sizes: Numbers, signs: Numbers) -> NDArray[np.bool_]:
    is_thick = (signs > 0) & (signs * CODE >= words.counts)
    return is_thick & np.repeat(sums_of_runs(signs * is_thick, page_sizes) >= FEWEST_SIGNS_OF_CODE, page_sizes)


class LanguageCheck:
    def __init__(self, language: Language, judges_lists: bool) -> None:
        """How many function words a sentence has depends on its language, so lists are judged only in some."""
        self._function_words = None
        if judges_lists:
            short = [word for word in stopwords_of(language) if word.isalpha() and len(word) <= _FUNCTION_WORD_LETTERS]
            self._function_words = _word_set(short)
        self._clause_words = _word_set([_FINITE_CLAUSE_WORDS])

    def faults(
        self, words: Words, page_sizes: Numbers, signs: Numbers, kept: NDArray[np.bool_]
    ) -> Iterator[Rejection | None]:
        """Of each page. Only the paragraphs that are `kept` can make it a list."""

        def per_page(values: Numbers) -> list[int]:
            return list(sums_of_runs(values, page_sizes).tolist())

        is_marked = (signs > 0) & (signs * MARKED_UP >= words.counts)
        buckets = _function_buckets(words)
        is_of_clause = self._clause_words[buckets]
        in_sentences = in_finite = words.counts
        if self._function_words is not None:
            in_sentences, in_finite = _words_in_sentences(words, self._function_words[buckets], is_of_clause)
        # The lines of a timetable that a sentence introduces count as neither prose nor list.
        has_prose = np.repeat(sums_of_runs(in_sentences * kept, page_sizes) > 0, page_sizes)
        kept = kept & ~(has_prose & _begin_with_time(words) & (in_sentences == 0))
        for total, marked, sign_count, left, prose, finite, of_clauses, repeats in zip(
            per_page(words.counts),
            per_page(words.counts * is_marked),
            per_page(signs * is_marked),
            per_page(words.counts * kept),
            per_page(in_sentences * kept),
            per_page(in_finite * kept),
            per_page(words.per_paragraph(is_of_clause) * kept),
            _repeat_themselves(words, sums_of_runs(words.counts, page_sizes)).tolist(),
            strict=True,
        ):
            if sign_count >= FEWEST_SIGNS and total - marked < min(marked, ENOUGH_PROSE_WORDS):
                yield Rejection(NO_LANGUAGE, "it is code, or is full of markup or escapes")
            elif repeats:
                yield Rejection(NO_LANGUAGE, "it repeats a few words or lines")
            elif finite < ENOUGH_IN_FINITE and _is_list(left, prose, of_clauses):
                yield Rejection(NO_LANGUAGE, f"it is a list: only {prose} of its {left} words are in sentences")
            else:
                yield None


def _words_in_sentences(
    words: Words, is_function: NDArray[np.bool_], is_of_clause: NDArray[np.bool_]
) -> tuple[Numbers, Numbers]:
    """Per paragraph: in any sentences, and in finite ones."""
    is_number = words.folded[words.starts] == DIGIT
    is_name = is_number | (words.are_capitalised() & ~words.are_capitalised(1))
    is_last = np.diff(words.owners, append=-1) != 0
    has_stop = _stops()[words.folded[words.ends]] | _stops()[words.folded[words.ends + 1]]
    has_stop &= is_last | ~(is_number | (words.lengths < 3))  # ordinals and abbreviations end nothing

    ends, lengths = _stretches(has_stop | is_last)
    shares = sums_of_runs(is_function, lengths) / lengths
    is_sentence = has_stop[ends] & (lengths >= SENTENCE_WORDS) & (shares >= FUNCTION_SHARE)
    is_sentence |= shares >= FUNCTION_SHARE_WITHOUT_END
    is_sentence &= 2 * sums_of_runs(is_name, lengths) <= lengths
    is_finite = has_stop[ends] & (sums_of_runs(is_of_clause, lengths) > 0) & (shares >= FUNCTION_SHARE_IF_FINITE)
    in_finite = np.repeat(is_finite & (lengths >= CLAUSE_WORDS) & (lengths <= LONGEST_SENTENCE), lengths)
    inside = np.repeat(is_sentence, lengths) | in_finite

    _, lengths = _stretches(is_last | np.roll(is_name, -1) | (np.roll(words.starts, -1) - words.ends > 2))
    is_clause = (lengths >= CLAUSE_WORDS) & (sums_of_runs(is_function, lengths) >= FUNCTION_SHARE_OF_CLAUSE * lengths)
    return words.per_paragraph(inside | np.repeat(is_clause, lengths)), words.per_paragraph(in_finite)


def _is_list(words: int, in_sentences: int, of_clauses: int) -> bool:
    if words - in_sentences < (FEWEST_INTRODUCED_WORDS if in_sentences else FEWEST_JUDGED_WORDS):
        return False  # a sentence that introduces a short list makes it a text
    if of_clauses < min(FEW_CLAUSE_WORDS * words, ENOUGH_CLAUSE_WORDS):
        return in_sentences < LEAST_SHARE_WITH_FEW * words
    return in_sentences < min(LEAST_SHARE_IN_SENTENCES * words, ENOUGH_IN_SENTENCES)


def _begin_with_time(words: Words) -> NDArray[np.bool_]:
    """Per paragraph: whether it begins as `9.30 ` or `10:30 ` does."""
    starts = words.paragraph_ends - words.sizes
    times = [b"0.00 ", b"0:00 ", b"00.00 ", b"00:00 "]
    matches = [words.before(starts + len(each), len(each)) == int.from_bytes(each, "little") for each in times]
    is_timed: NDArray[np.bool_] = np.any(matches, axis=0)
    return is_timed


def _word_set(texts: Sequence[str]) -> NDArray[np.bool_]:
    """By bucket: whether one of their words falls into it."""
    found = np.zeros(1 << _FUNCTION_BITS, np.bool_)
    found[_function_buckets(Words(texts))] = True
    return found


def _stretches(is_end: NDArray[np.bool_]) -> tuple[Numbers, Numbers]:
    """The last word and the length of each."""
    ends = np.flatnonzero(is_end)
    return ends, np.diff(ends, prepend=-1)


def _function_buckets(words: Words) -> NDArray[np.uint64]:
    return hashed(words.prefixes(_FUNCTION_WORD_LETTERS + 1), 0) >> np.uint64(64 - _FUNCTION_BITS)


def _repeat_themselves(words: Words, page_words: Numbers) -> NDArray[np.bool_]:
    pages = np.repeat(np.arange(len(page_words), dtype=np.uint64), page_words)
    starts = page_words.cumsum() - page_words
    indices = np.arange(len(pages)) - np.repeat(starts, page_words)
    # Its last two characters tell numbers apart, and words of other alphabets.
    endings = words.codes[words.ends - 1] << 16 | words.codes[words.ends - np.minimum(words.lengths, 2)]
    grams = single = hashed(words.prefixes(LETTERS_HELD), hashed(endings.astype(np.uint64), 0))
    repeats = np.zeros(len(page_words), np.bool_)
    for size, window, fewest in FEWEST_DISTINCT:
        for step in range(1, size):
            grams = hashed(grams, np.roll(single, step) * (indices >= step))
        keys = np.sort(pages << np.uint64(40) | hashed(grams, (indices // window).astype(np.uint64)) >> np.uint64(24))
        repeats |= sums_of_runs(np.diff(keys, prepend=~keys[:1]) != 0, page_words) < fewest * page_words
    return repeats & (page_words >= FEWEST_JUDGED_WORDS)


@cache
def _sign_characters() -> NDArray[np.bool_]:
    return np.array([chr(code) in _SIGN_CHARACTERS for code in range(129)])


@cache
def _stops() -> NDArray[np.bool_]:
    return np.array([chr(code) in ".!?~;" for code in range(256)])
