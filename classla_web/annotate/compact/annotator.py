"""The compact annotator. A word's vector is computed once per form, and its lemma once per form and tag."""

import threading

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.lemmatiser import Lemmatiser
from classla_web.annotate.compact.lexicon import Entry, Lexicon
from classla_web.annotate.compact.model_file import TaggerModel
from classla_web.annotate.compact.signs import SIGN_TAGS, sign_kind
from classla_web.annotate.compact.spelling import tagging_spelling
from classla_web.annotate.compact.tagger import ROWS_PER_RUN, Tagger
from classla_web.annotate.compact.word_features import word_features
from classla_web.document import Analysis, Annotation, Tokens
from classla_web.languages import Language
from classla_web.models.lock import bundled_file

CACHED_FORMS = 200_000  # past this the cache starts afresh, which keeps memory flat
_BY_TAGGER = -1


class _Numbering(dict[str, int]):
    """Numbers each form when it is first looked up."""

    def __init__(self) -> None:
        self.forms: list[str] = []

    def __missing__(self, form: str) -> int:
        self[form] = number = len(self.forms)
        self.forms.append(form)
        return number


class CompactAnnotator:
    def __init__(self, language: Language) -> None:
        tagger_file, lexicon_file = map(bundled_file, language.tagger_files)
        model, tagset = TaggerModel.load(tagger_file, [language.classla]), language.tagset
        self._spelling = tagging_spelling(language)
        self._lexicon = Lexicon(lexicon_file)
        self._tagger = Tagger(model.encoder, model.context, model.known_buckets)
        self._lemmatiser = Lemmatiser(model.lemmas[language.classla], self._lexicon)
        self._word_tag_count = len(model.tags)
        self._tags = [*model.tags, *SIGN_TAGS[tagset].values()]
        self._sign_tag_ids = {kind: number for number, kind in enumerate(SIGN_TAGS[tagset], len(model.tags))}
        self._cache_lock = threading.Lock()
        self._forget(CACHED_FORMS)

    def _forget(self, room: int) -> None:
        self._numbering = _Numbering()
        self._vectors = np.empty((room, self._tagger.width), np.float16)
        self._fixed_tags = np.empty(room, np.intp)
        self._spelt: list[str] = []
        self._entries: list[list[Entry]] = []
        self._analyses: dict[int, Analysis] = {}

    def annotate(self, tokens: Tokens) -> Annotation:
        if not tokens.forms:
            return Annotation(tokens, [], np.empty(0, np.intp))
        with self._cache_lock:
            return self._annotate(tokens)

    def _annotate(self, tokens: Tokens) -> Annotation:
        if len(self._numbering) + len(tokens.forms) > min(CACHED_FORMS, len(self._vectors)):
            self._forget(max(CACHED_FORMS, len(tokens.forms)))
        word_ids = self._word_ids(tokens.forms)
        tags = self._tagger.tag(self._vectors, word_ids, tokens.sentence_ends)
        fixed = self._fixed_tags[word_ids]
        tags = np.where(fixed == _BY_TAGGER, tags, fixed)
        pairs, analysis_ids = np.unique(word_ids * len(self._tags) + tags, return_inverse=True)
        cached = self._analyses.get
        return Annotation(tokens, [cached(pair) or self._analyse(pair) for pair in pairs.tolist()], analysis_ids)

    def _word_ids(self, forms: list[str]) -> NDArray[np.intp]:
        word_ids = np.fromiter(map(self._numbering.__getitem__, forms), np.intp, len(forms))
        for start in range(len(self._entries), len(self._numbering), ROWS_PER_RUN):
            new = list(map(self._spelling, self._numbering.forms[start : start + ROWS_PER_RUN]))
            entries = [self._lexicon.entries(form.lower()) for form in new]
            features = word_features(new, entries, len(self._lexicon.hint_names))
            self._vectors[start : start + len(new)] = self._tagger.encode(features)
            kinds = map(sign_kind, new)
            self._fixed_tags[start : start + len(new)] = [self._sign_tag_ids[k] if k else _BY_TAGGER for k in kinds]
            self._spelt += new
            self._entries += entries
        return word_ids

    def _analyse(self, pair: int) -> Analysis:
        word, tag = divmod(pair, len(self._tags))
        form = self._numbering.forms[word]
        xpos, upos, feats = self._tags[tag]
        lemma = (
            self._lemmatiser.lemma(self._spelt[word], xpos, self._entries[word]) if tag < self._word_tag_count else form
        )
        self._analyses[pair] = analysis = Analysis(form, lemma, xpos, upos, feats)
        return analysis
