"""Gathers tokens that are read one by one into an `Annotation`."""

from collections.abc import Callable

import numpy as np

from classla_web.document import Analysis, Annotation, Paragraph, Tokens
from classla_web.text.normalize import normalize


class Builder:
    """A sentence or paragraph without tokens is left out."""

    def __init__(self) -> None:
        self._known: dict[str, int] = {}
        self._analyses: list[Analysis] = []
        self._ids: list[int] = []
        self._forms: list[str] = []
        self._spaces: list[str] = []  # after each token
        self._sentence_ends = [0]
        self._paragraph_ends = [0]

    def add(self, columns: str, analyse: Callable[[str], Analysis]) -> None:
        """`analyse` is called once for each distinct `columns`."""
        if (known := self._known.get(columns)) is None:
            # The writers count on fields that are clean and not empty, which others' files do not promise.
            self._analyses.append(Analysis(*[normalize(field) or "_" for field in analyse(columns)]))
            known = self._known[columns] = len(self._known)
        self._ids.append(known)
        self._forms.append(self._analyses[known].form)
        self._spaces.append(" ")

    def glue(self) -> None:
        if self._spaces:
            self._spaces[-1] = ""

    def end_sentence(self) -> None:
        if len(self._ids) > self._sentence_ends[-1]:
            self._sentence_ends.append(len(self._ids))

    def end_paragraph(self, attributes: dict[str, str]) -> list[Paragraph]:
        """The paragraph, with its text put together from its tokens; or none."""
        self.end_sentence()
        start = self._sentence_ends[self._paragraph_ends[-1]]
        if start == len(self._ids):
            return []
        self._paragraph_ends.append(len(self._sentence_ends) - 1)
        text = "".join(map(str.__add__, self._forms[start:], self._spaces[start:])).rstrip(" ")
        return [Paragraph(text, attributes.get("lang", ""), attributes.get("quality", ""))]

    def annotation(self) -> Annotation:
        tokens = Tokens(
            self._forms,
            np.array([not space for space in self._spaces], np.bool_),
            np.array(self._sentence_ends[1:], np.int64),
            np.array(self._paragraph_ends[1:], np.int64),
        )
        return Annotation(tokens, self._analyses, np.array(self._ids, np.intp))
