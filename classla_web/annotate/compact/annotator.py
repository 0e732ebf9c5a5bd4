"""The compact annotator. A word's vectors are computed once per form, and its lemma once per form and tag."""

import threading
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.diacritics import DiacriticRestorer
from classla_web.annotate.compact.layers import Layers
from classla_web.annotate.compact.lemmatiser import Lemmatiser, tag_key
from classla_web.annotate.compact.lexicon import Lexicon
from classla_web.annotate.compact.network import Pieces
from classla_web.annotate.compact.spelling import tagging_spelling
from classla_web.annotate.compact.tagger import Tagger
from classla_web.annotate.compact.word_features import word_features
from classla_web.document import NO_VALUE, Analysis, Annotation, Indices, Tokens
from classla_web.packs import TREEBANK_TAGSET, Pack

CACHED_FORMS = 250_000  # past this the cache starts afresh, which keeps memory flat
_FORMS_PER_RUN = 4096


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
        self._lexicon = Lexicon(list(map(pack.path, pack.lexicons)))
        self._tagger = Tagger(pack.path(pack.tagger), pack.rule_tags)
        self._tag_keys = [tag_key(tag, pack.language.tagset != TREEBANK_TAGSET) for tag in self._tagger.tags]
        self._lemmatiser = (
            Lemmatiser.load(pack.path(pack.lemmas), self._lexicon, pack.lemma_endings) if pack.lemmas else None
        )
        self._restorer = None
        if self._lemmatiser and pack.spelling.diacritics:
            self._restorer = DiacriticRestorer(pack.spelling.diacritics, self._lemmatiser)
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
        keys = (words * len(self._tagger.tags) + tags) * 2 + self._to_restore(words, tokens)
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
            if self._restorer:
                self._may_lack_diacritics[span] = list(map(self._restorer.may_lack, written))
                self._has_diacritics[span] = [not form.isascii() and form.isalpha() for form in written]
            self._spelt += new
        return numbers

    def _to_restore(self, words: Indices, tokens: Tokens) -> NDArray[np.bool_]:
        """Per token: it may lack diacritics, and no word of its sentence has any."""
        lengths = np.diff(tokens.sentence_ends, prepend=0)
        has_any = np.logical_or.reduceat(self._has_diacritics[words], tokens.sentence_ends - lengths)
        return self._may_lack_diacritics[words] & ~has_any.repeat(lengths)

    def _analysed(self, keys: list[int]) -> list[Analysis]:
        """A key holds a word's number, its tag's, and whether its diacritics are to be restored."""
        if new := [key for key in keys if key not in self._analyses]:
            pairs, to_restore = np.divmod(new, 2)
            words, numbers = np.divmod(pairs, len(self._tagger.tags))
            forms, spelt = (
                list(map(each.__getitem__, words.tolist())) for each in (self._numbering.forms, self._spelt)
            )
            xpos, upos, feats = zip(*map(self._tagger.tags.__getitem__, numbers.tolist()), strict=True)
            lemmas = [NO_VALUE] * len(forms)
            if self._lemmatiser:
                tag_keys = list(map(self._tag_keys.__getitem__, numbers.tolist()))
                if self._restorer:
                    self._restorer.restore(spelt, tag_keys, np.flatnonzero(to_restore).tolist())
                lemmas = self._lemmatiser.lemmas(spelt, tag_keys)
                for index in np.flatnonzero(self._is_by_rule[words]).tolist():
                    lemmas[index] = forms[index]
            self._analyses.update(zip(new, map(Analysis, forms, lemmas, xpos, upos, feats), strict=True))
        return list(map(self._analyses.__getitem__, keys))
