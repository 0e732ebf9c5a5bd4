"""The second half of cleaning: drops boilerplate, and then rejects what is no language or has become too short."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classla_web.clean.boilerplate.model import BOILERPLATE_FILE, KINDS, BoilerplateModel, has_learnt
from classla_web.clean.boilerplate.repeats import repeated_boilerplate
from classla_web.clean.length import length_fault
from classla_web.clean.no_language import LanguageCheck, are_code, markup_signs
from classla_web.clean.words import Words
from classla_web.document import Document, Paragraph, Rejection
from classla_web.settings import Settings
from classla_web.store.lock import bundled_file

TEASER, TECHNICAL, REPEATED = "teaser", "technical", "repeated"
_CUT_BY_SITE = re.compile(r"(?: |\[|\()(?:\.{3}|…)[])]?$")


class Sifted(NamedTuple):
    fault: Rejection | None
    boilerplate: list[tuple[str, Paragraph]]  # with the kind of each


class _Batch:
    def __init__(self, documents: Sequence[Document]) -> None:
        self.texts = [paragraph.text for document in documents for paragraph in document.paragraphs]
        self.sizes = np.array([len(document.paragraphs) for document in documents], np.intp)
        self.spans = [slice(*edges) for edges in pairwise([0, *self.sizes.cumsum().tolist()])]
        self.words = Words(self.texts)
        self.signs = markup_signs(self.texts, self.words)


def _cut_alike(texts: Sequence[str], teasers: Sequence[int]) -> list[int]:
    """The paragraphs that end in the same mark as two or more teasers do, such as `[…]`."""
    marks = [found[0] if (found := _CUT_BY_SITE.search(text[-6:])) else "" for text in texts]
    of_teasers = Counter(marks[index] for index in teasers)
    return [index for index, mark in enumerate(marks) if mark and of_teasers[mark] > 1]


class Sifter:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        is_learnt = has_learnt(settings.language)
        self._check = LanguageCheck(settings.language, judges_lists=is_learnt)
        self._model = None
        if is_learnt and not settings.keep_boilerplate:
            with np.load(bundled_file(BOILERPLATE_FILE)) as stored:
                self._model = BoilerplateModel(stored)

    def sift(self, documents: Sequence[Document], marks: Sequence[bytes]) -> Iterator[Sifted]:
        """`marks` are what the survey of sites found of each. One that passes loses its boilerplate."""
        batch = _Batch(documents)
        kinds = self._kinds(documents, marks, batch)
        faults = self._check.faults(batch.words, batch.sizes, batch.signs, kinds == "")
        for document, span, fault in zip(documents, batch.spans, faults, strict=True):
            if fault or not any(own_kinds := kinds[span].tolist()):
                yield Sifted(fault, [])
                continue
            judged = list(zip(own_kinds, document.paragraphs, strict=True))
            rest = [paragraph for kind, paragraph in judged if not kind]
            if fault := length_fault(Document(rest), self._settings):
                fault = fault._replace(detail=f"without its boilerplate, {fault.detail}")
            else:
                document.paragraphs = rest
            yield Sifted(fault, [(kind, paragraph) for kind, paragraph in judged if kind])

    def faults_in_any_language(self, documents: Sequence[Document]) -> list[Rejection | None]:
        batch = _Batch(documents)
        return list(self._check.faults(batch.words, batch.sizes, batch.signs, np.zeros(len(batch.texts), np.bool_)))

    def _kinds(self, documents: Sequence[Document], marks: Sequence[bytes], batch: _Batch) -> NDArray[np.object_]:
        """Of each paragraph: empty for a page's own text."""
        kinds, odds = np.full(len(batch.texts), "", object), np.full(len(batch.texts), -np.inf)
        if self._settings.keep_boilerplate or not documents:
            return kinds
        if self._model is not None:
            odds, numbers = self._model.judge(batch.words, batch.sizes)
            kinds[odds > 0] = np.array(KINDS, object)[numbers[odds > 0]]
        kinds[are_code(batch.words, batch.sizes, batch.signs)] = TECHNICAL
        for document, span, own_marks in zip(documents, batch.spans, marks, strict=True):
            if len(teasers := np.flatnonzero(kinds[span] == TEASER)) > 1:
                kinds[span][_cut_alike(batch.texts[span], teasers.tolist())] = TEASER
            if own_marks:
                title, gone = str(document.attributes.get("title", "")), (kinds[span] != "").tolist()
                indices = repeated_boilerplate(batch.texts[span], title, own_marks, odds[span].tolist(), gone)
                kinds[span][list(indices)] = REPEATED
        return kinds
