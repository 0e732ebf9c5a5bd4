"""The language of each paragraph and text; and of a Serbo-Croatian text, its script and likeliest standard.

A linear classifier over hashed character n-grams tells them apart, or else a vote of frequent words.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from classla_web.document import Document
from classla_web.languages import LANGUAGES, MACROLANGUAGES, OTHER_LANGUAGES, Language, stopwords_of, unified
from classla_web.store.lock import bundled_file
from classla_web.text.alphabets import script_of, to_latin

BUCKET_BITS = 17
ORDERS = (1, 3, 4, 5)
JUDGED_PREFIX_CHARS = 2000

_SPACE = ord(" ")
# Weights are made positive and added four to a 64-bit number. This many n-grams of each order fill its 16-bit lanes.
_BIAS, _LANES, _GRAMS_PER_SUM = 128, 4, 64
_GRAMS_PER_RUN = 64 * _GRAMS_PER_SUM  # their rows stay in the processor's cache
_GAP = " " * (max(ORDERS) - 1)  # keeps each text's n-grams out of the next text
# Letters count; digits and signs are spaces. Past these code points nearly everything is a sign or ideograph.
_LETTERS = np.array([code if chr(code).isalpha() else _SPACE for code in range(0x2000)] + [_SPACE], np.uint32)
_EAST_ASIAN = range(0x3040, 0xD800)
_ODDS_PER_WORD = 2.5  # how much likelier each frequent word makes its language
# A word with a letter that no Slavic language has, as in Tajik, Kazakh or Mongolian, which the model has hardly seen.
_BEYOND_SLAVIC, _WORDS_PER_SUCH_WORD = re.compile("[\u0492-\u052f]"), 15
_SIGNS = re.compile(r"[\d.,:;!?()\"“”„«»]+")

LANGUAGES_FILE, VARIETIES_FILE = "languages.npz", "varieties.npz"
TRAINED_LANGUAGES = {*LANGUAGES, "cs", "de", "el", "en", "hu", "it", "pl", "ro", "ru", "sk", "sq", "tr", "uk"}
MIN_JUDGED_CHARS = 70  # as in MaCoCu, where shorter paragraphs carry no language
MIN_JUDGED_LETTERS = 40
# A paragraph whose chance of being in the corpus's language lies between these follows its text.
SURELY_FOREIGN, LIKELY_WANTED = 0.1, 0.5
OTHER = "other"
SURE_OF_VARIETY, NO_VARIETY = 0.8, "none"
LEARNT_VARIETIES = ("bs", "hr", "sr")
_SCRIPT_SUFFIXES = {"Latin": "_lat", "Cyrillic": "_cyr"}  # of a macrolanguage's label


def ngram_buckets(texts: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    """[n-gram, order]: the hashes of all texts, without those of spaces alone; and where each text's end."""
    padded = [_GAP + text[:JUDGED_PREFIX_CHARS].lower() + _GAP for text in texts]
    codes = np.frombuffer("".join([_GAP, *padded]).encode("utf-32-le"), np.uint32)
    letters = _LETTERS.take(codes, mode="clip")
    letters[(codes >= _EAST_ASIAN.start) & (codes < _EAST_ASIAN.stop)] = _EAST_ASIAN.start
    running = np.zeros(len(letters) - len(_GAP), np.uint32)
    buckets = np.empty((len(running), len(ORDERS)), np.uint32)
    for order in range(1, max(ORDERS) + 1):
        running ^= running >> 15
        running ^= letters[max(ORDERS) - order :][: len(running)]
        running *= np.uint32(0x9E3779B1)
        if order in ORDERS:
            np.right_shift(running, 32 - BUCKET_BITS, out=buckets[:, ORDERS.index(order)])
    # An n-gram ends in a letter, or in the space after one.
    is_letter = letters[len(_GAP) - 1 :] != _SPACE
    indices = np.flatnonzero(is_letter[1:] | is_letter[:-1])
    return buckets.take(indices, axis=0), indices.searchsorted(np.cumsum([len(text) for text in padded]))


class Identifier:
    def __init__(self, path: Path) -> None:
        with np.load(path) as stored:
            self.labels: list[str] = stored["labels"].tolist()
            table, self._head = stored["table"], stored["head"]
        self._table = np.pad(table, [(0, 0), (0, -table.shape[1] % _LANES)]).view(np.uint8) + np.uint8(_BIAS)

    def probabilities(self, texts: Sequence[str]) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """[text, label], and the amount of evidence for each text, roughly in letters."""
        buckets, ends = ngram_buckets(texts)
        evidence = np.diff(ends, prepend=0)
        # Weights are whole numbers, so the scores are exact and the same in every batch.
        sums = self._sums(buckets, ends)[:, : len(self._head) - 1] - (_BIAS * len(ORDERS) * evidence)[:, None]
        scores = sums @ self._head[:-1] / np.sqrt(np.maximum(evidence, 1))[:, None] * self._head[-1]
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True), evidence

    def _sums(self, buckets: NDArray[np.uint32], ends: NDArray[np.intp]) -> NDArray[np.float64]:
        """Of the rows of each text's n-grams."""
        cuts = np.union1d(np.arange(0, len(buckets), _GRAMS_PER_SUM), ends[ends < len(buckets)])
        parts = [np.zeros((1, self._table.shape[1]), np.uint16)]
        for start in range(0, len(buckets), _GRAMS_PER_RUN):
            by_order = self._table.take(buckets[start : start + _GRAMS_PER_RUN].T, axis=0).astype(np.uint16)
            own = cuts[slice(*cuts.searchsorted([start, start + _GRAMS_PER_RUN]))] - start
            parts.append(np.add.reduceat(by_order.view(np.uint64).sum(axis=0), own).view(np.uint16))
        totals = np.concatenate(parts).cumsum(axis=0, dtype=np.float64)
        return np.diff(totals[cuts.searchsorted(ends)], axis=0, prepend=0)


class StoplistVote:
    """For languages with no text to train an `Identifier` on. Each of jusText's frequent words votes for its own."""

    def __init__(self, own: Language) -> None:
        others = OTHER_LANGUAGES | {own.code: own}  # a trained pack may bring a further language
        languages = [*(LANGUAGES[code] for code in ("bg", "mk", "sl", "hr")), *others.values()]
        self.labels = [language.macrolanguage or language.code for language in languages]
        self._voters: dict[str, list[int]] = defaultdict(list)
        for number, language in enumerate(languages):
            for word in stopwords_of(language):
                self._voters[word].append(number)
        self._own, self._own_letters = languages.index(own), set("".join(stopwords_of(own)))
        self.labels.append(OTHER)

    def probabilities(self, texts: Sequence[str]) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        votes, letters = np.zeros((len(texts), len(self.labels))), np.zeros(len(texts), np.intp)
        for number, text in enumerate(texts):
            words = _SIGNS.sub(" ", text[:JUDGED_PREFIX_CHARS].lower()).split()
            voted = [language for word in set(words) for language in self._voters.get(word, ())]
            votes[number], letters[number] = (np.bincount(voted, minlength=len(self.labels)), sum(map(len, words)))
            # Where no word decides, as in a list or a script without spaces, the alphabet does.
            is_in_own_alphabet = 4 * sum(map(self._own_letters.__contains__, "".join(words))) >= letters[number]
            votes[number, self._own if is_in_own_alphabet else -1] += 0.5
        weights = _ODDS_PER_WORD ** (votes - votes.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True), letters


class LanguageLabeller:
    def __init__(self, language: Language) -> None:
        self._names = {language.code}
        if language.has_varieties:
            self._names = {language.macrolanguage + suffix for suffix in _SCRIPT_SUFFIXES.values()}
        self._identifier = (
            Identifier(bundled_file(LANGUAGES_FILE)) if language.code in TRAINED_LANGUAGES else StoplistVote(language)
        )
        self._is_trained = language.code in TRAINED_LANGUAGES
        self._wanted = [self.is_wanted(label) for label in self._identifier.labels]

    def is_wanted(self, label: str) -> bool:
        return label in self._names

    def label(self, documents: Sequence[Document]) -> list[str]:
        """Gives each paragraph its `lang`: the crawl's in our spelling, or else the model's. Returns each text's."""
        judgeable = []
        for document in documents:
            for paragraph in document.paragraphs:
                if paragraph.lang:
                    paragraph.lang = unified(paragraph.lang)
                if paragraph.lang in MACROLANGUAGES:
                    paragraph.lang += _SCRIPT_SUFFIXES[script_of(paragraph.text)]
                if not paragraph.lang and len(paragraph.text) >= MIN_JUDGED_CHARS:
                    judgeable.append(paragraph)
        for paragraph, label in zip(judgeable, self._identify([p.text for p in judgeable]), strict=True):
            paragraph.lang = label
        languages = list(map(self._of_most, documents))
        # Such as a poem or a list, whose one long paragraph, if any, may be a foreign notice.
        unclear = [index for index, language in enumerate(languages) if not language]
        for index, label in zip(unclear, self._identify([documents[at].text for at in unclear], True), strict=True):
            languages[index] = label
        for document, language in zip(documents, languages, strict=True):
            for paragraph in document.paragraphs:
                paragraph.lang = paragraph.lang or language
        return languages

    def _of_most(self, document: Document) -> str:
        """The language of most of the labelled paragraphs; empty if they say too little."""
        if len(document.paragraphs) == 1 and document.paragraphs[0].text:
            return document.paragraphs[0].lang
        characters: Counter[str] = Counter()
        for paragraph in document.paragraphs:
            characters[paragraph.lang] += len(paragraph.text)
        unjudged = characters.pop("", 0)
        wanted = Counter({label: count for label, count in characters.items() if self.is_wanted(label)})
        if 2 * wanted.total() >= characters.total() > 0:
            return max(wanted, key=wanted.__getitem__)
        return max(characters - wanted, key=characters.__getitem__) if characters.total() > unjudged else ""

    def _identify(self, texts: list[str], forced: bool = False) -> list[str]:
        """Each text's language; empty when it cannot be told, unless an answer is `forced`."""
        probabilities, letters = self._identifier.probabilities(texts)
        wanted = probabilities * self._wanted
        labels = []
        for text, chance, best_wanted, best, evidence in zip(
            texts,
            wanted.sum(axis=1).tolist(),
            wanted.argmax(axis=1),
            probabilities.argmax(axis=1),
            letters,
            strict=True,
        ):
            if self._is_trained and chance > SURELY_FOREIGN and _is_beyond_slavic(text):
                labels.append(OTHER)
            elif forced or (evidence >= MIN_JUDGED_LETTERS and not SURELY_FOREIGN < chance < LIKELY_WANTED):
                labels.append(self._identifier.labels[best_wanted if chance >= LIKELY_WANTED else best])
            else:
                labels.append("")
        return labels


def _is_beyond_slavic(text: str) -> bool:
    """Names and a quoted word or two do not make it so."""
    if not _BEYOND_SLAVIC.search(text):
        return False
    words = set(text.split())
    return sum(word.islower() and bool(_BEYOND_SLAVIC.search(word)) for word in words) >= max(
        3, len(words) / _WORDS_PER_SUCH_WORD
    )


class VarietyLabeller:
    def __init__(self) -> None:
        self._identifier = Identifier(bundled_file(VARIETIES_FILE))
        self._written_in = {
            script: np.array([script in LANGUAGES[code].scripts for code in self._identifier.labels])
            for script in _SCRIPT_SUFFIXES
        }

    def label(self, documents: Sequence[Document]) -> None:
        texts = [document.text for document in documents]
        probabilities, _ = self._identifier.probabilities([to_latin(text[:JUDGED_PREFIX_CHARS]) for text in texts])
        for document, text, chances in zip(documents, texts, probabilities, strict=True):
            script = script_of(text)
            possible = chances * self._written_in[script]
            is_sure = possible.max() >= SURE_OF_VARIETY * possible.sum() > 0
            variety = self._identifier.labels[possible.argmax()] if is_sure else NO_VARIETY
            document.attributes.update(script=script, variety=variety)
