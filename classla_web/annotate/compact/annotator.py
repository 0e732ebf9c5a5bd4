"""The compact annotator. A word's vectors are computed once per form, and its lemma once per form and tag."""

import threading
import unicodedata
from collections.abc import Callable, Collection
from functools import partial

import numpy as np

from classla_web.annotate.compact.diacritics import Diacritics
from classla_web.annotate.compact.layers import Layers
from classla_web.annotate.compact.lemmatiser import TITLE, Lemmatiser, tag_key, with_capitals
from classla_web.annotate.compact.lexicon import Lexicon
from classla_web.annotate.compact.network import Pieces
from classla_web.annotate.compact.respelling import Respeller
from classla_web.annotate.compact.spelling import sign_lemma, tagging_spelling
from classla_web.annotate.compact.tagger import Tagger
from classla_web.annotate.compact.word_features import word_features
from classla_web.document import NO_VALUE, Analysis, Annotation, Indices, Tokens
from classla_web.packs import TREEBANK_TAGSET, Pack

CACHED_FORMS = 250_000  # past this the cache starts afresh, which keeps memory flat
_FORMS_PER_RUN = 4096
# The bits of a token's context: it may lack diacritics, and no word of its sentence has any; and it is tagged as a
# common noun, but has a capital after a word in lower case.
_BARE, _NAME, _CONTEXTS = 1, 2, 4
_as_analysis: Callable[[tuple[str, ...]], Analysis] = partial(tuple.__new__, Analysis)  # twice as fast as its own


class _Numbering(dict[str, int]):
    """Numbers each form when it is first looked up."""

    def __init__(self) -> None:
        self.forms: list[str] = []

    def __missing__(self, form: str) -> int:
        self[form] = number = len(self.forms)
        self.forms.append(form)
        return number


class CompactAnnotator:
    def __init__(self, pack: Pack, layers: Collection[str] = ()) -> None:
        self._spelling, self._variety = tagging_spelling(pack.spelling), pack.variety
        self._conventions = pack.spelling
        self._lexicon = Lexicon(list(map(pack.path, pack.lexicons)))
        self._tagger = Tagger(pack.path(pack.tagger), pack.rule_tags)
        self._tag_keys = [tag_key(tag, pack.language.tagset != TREEBANK_TAGSET) for tag in self._tagger.tags]
        self._is_common_noun = np.array([key[:2] == "Nc" for key in self._tag_keys])
        self._lemmatiser = (
            Lemmatiser.load(pack.path(pack.lemmas), self._lexicon, pack.lemma_endings) if pack.lemmas else None
        )
        self._diacritics = Diacritics(pack.spelling.diacritics)
        self._respeller = None
        if self._lemmatiser and pack.spelling.diacritics:
            self._respeller = Respeller(self._diacritics, self._lemmatiser)
        self._layers = Layers(pack.path(pack.layers_file), layers) if layers else None
        self._cache_lock = threading.Lock()
        self._forget(CACHED_FORMS)

    def _forget(self, room: int) -> None:
        self._numbering = _Numbering()
        self._vectors = np.empty((room, self._tagger.width), np.uint8)
        self._layer_vectors = np.empty((room, self._layers.width if self._layers else 0), np.uint8)
        self._fixed_tags = np.empty(room, np.intp)
        self._is_by_rule = np.zeros(room, np.bool_)
        self._may_lack_diacritics, self._has_diacritics = np.zeros((2, room), np.bool_)
        self._is_capitalised, self._is_lower_case = np.zeros((2, room), np.bool_)
        self._spelt: list[str] = []
        self._analyses: dict[int, Analysis] = {}

    def annotate(self, tokens: Tokens) -> Annotation:
        if not tokens.forms:
            return Annotation(tokens, [], np.empty(0, np.intp))
        with self._cache_lock:
            return self._annotate(tokens)

    def _annotate(self, tokens: Tokens) -> Annotation:
        if len(self._numbering) + len(tokens.forms) > min(CACHED_FORMS, len(self._vectors)):
            self._forget(max(CACHED_FORMS, len(tokens.forms)))
        words, pieces = self._word_numbers(tokens.forms), Pieces(tokens.sentence_ends)
        tags, states = self._tagger.tag(self._vectors.take(words, axis=0), self._fixed_tags[words], pieces)
        keys = (words * len(self._tagger.tags) + tags) * _CONTEXTS + self._contexts(words, tags, tokens)
        distinct, analysis_ids = np.unique(keys, return_inverse=True)
        annotation = Annotation(tokens, self._analysed(distinct.tolist()), analysis_ids)
        if self._layers:
            self._layers.add(annotation, states, self._layer_vectors.take(words, axis=0), tags, pieces)
        return annotation

    def _word_numbers(self, forms: list[str]) -> Indices:
        numbers = np.fromiter(map(self._numbering.__getitem__, forms), np.intp, len(forms))
        for start in range(len(self._spelt), len(self._numbering), _FORMS_PER_RUN):
            written = self._numbering.forms[start : start + _FORMS_PER_RUN]
            new = list(map(self._spelling, written))
            span = slice(start, start + len(new))
            self._vectors[span], wide = self._tagger.encode(word_features(new, self._lexicon, self._variety))
            if self._layers:
                self._layer_vectors[span] = self._layers.encode(wide)
            self._fixed_tags[span], by_rule = self._tagger.fixed_tags(new)
            self._is_by_rule[span][by_rule] = True
            if self._respeller:
                self._is_capitalised[span] = np.fromiter(map(str.istitle, new), np.bool_)
                self._is_lower_case[span] = np.fromiter(map(str.islower, new), np.bool_)
                self._may_lack_diacritics[span] = list(map(self._diacritics.may_lack, written))
                self._has_diacritics[span] = [not form.isascii() and form.isalpha() for form in written]
            self._spelt += new
        return numbers

    def _contexts(self, words: Indices, tags: Indices, tokens: Tokens) -> Indices:
        """Per token: what its sentence says about its lemma."""
        lengths = np.diff(tokens.sentence_ends, prepend=0)
        starts = tokens.sentence_ends - lengths
        has_any = np.logical_or.reduceat(self._has_diacritics[words], starts)
        after_lower_case = np.roll(self._is_lower_case[words], 1)
        after_lower_case[starts] = False
        may_be_name = self._is_capitalised[words] & after_lower_case & self._is_common_noun[tags]
        contexts: Indices = (self._may_lack_diacritics[words] & ~has_any.repeat(lengths)) * _BARE + may_be_name * _NAME
        return contexts

    def _analysed(self, keys: list[int]) -> list[Analysis]:
        """A key holds a word's number, its tag's, and its context."""
        if new := [key for key in keys if key not in self._analyses]:
            pairs, contexts = np.divmod(new, _CONTEXTS)
            words, numbers = np.divmod(pairs, len(self._tagger.tags))
            forms = list(map(self._numbering.forms.__getitem__, words.tolist()))
            xpos, upos, feats = zip(*map(self._tagger.tags.__getitem__, numbers.tolist()), strict=True)
            lemmas = self._lemmas(words, numbers, contexts)
            analyses = map(_as_analysis, zip(forms, lemmas, xpos, upos, feats, strict=True))
            self._analyses.update(zip(new, analyses, strict=True))
        return list(map(self._analyses.__getitem__, keys))

    def _lemmas(self, words: Indices, tags: Indices, contexts: Indices) -> list[str]:
        if not self._lemmatiser:
            return [NO_VALUE] * len(words)
        spelt = list(map(self._spelt.__getitem__, words.tolist()))
        tag_keys = list(map(self._tag_keys.__getitem__, tags.tolist()))
        if self._respeller:
            lemmas, attestation = self._respeller.lemmas(spelt, tag_keys, contexts & _BARE > 0)
        else:
            lemmas, attestation = self._lemmatiser.lemmas(spelt, tag_keys)
        for index in np.flatnonzero((contexts & _NAME > 0) & (attestation == Lemmatiser.UNATTESTED)).tolist():
            lemmas[index] = unicodedata.normalize("NFC", with_capitals(lemmas[index], spelt[index], TITLE))
        for index in np.flatnonzero(self._is_by_rule[words]).tolist():
            lemmas[index] = sign_lemma(self._numbering.forms[words[index]], self._conventions)
        return lemmas
