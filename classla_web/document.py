"""What flows between the stages: documents, and their tokens as columns."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


@dataclass(slots=True)
class Paragraph:
    """One block of text. `lang` and `quality` are empty until the crawl or the cleaner supplies them."""

    text: str
    lang: str = ""
    quality: str = ""
    link_chars: int = 0  # how much of it was inside links on its page


@dataclass(slots=True)
class Document:
    """One crawled text. Stages add to `attributes`: title, url, domain, tld, genre and so on."""

    paragraphs: list[Paragraph]
    attributes: dict[str, str | float] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return "\n".join([paragraph.text for paragraph in self.paragraphs])

    def size(self) -> int:
        return sum([len(paragraph.text) for paragraph in self.paragraphs])


class Rejection(NamedTuple):
    """Why a document is left out: a fixed word to count by, and a sentence about this case."""

    reason: str
    detail: str
    duplicate_of: str = ""


@dataclass(slots=True)
class Tokens:
    """The tokens of a run of paragraphs. No sentence and no paragraph is empty."""

    forms: list[str]
    glued: NDArray[np.bool_]  # per token: no space follows it
    sentence_ends: NDArray[np.int64]  # per sentence: the number of tokens up to its end
    paragraph_ends: NDArray[np.int64]  # per paragraph: the number of sentences up to its end


class Analysis(NamedTuple):
    """One reading of a word form. No field is empty; `feats` is `_` when there are none."""

    form: str
    lemma: str
    xpos: str
    upos: str
    feats: str


@dataclass(slots=True)
class Annotation:
    """Tokens with their analyses. Each distinct analysis is held once, so that writers format it once."""

    tokens: Tokens
    analyses: list[Analysis]
    analysis_ids: NDArray[np.intp]  # per token: its index in `analyses`


_NO_ENDS = np.empty(0, np.int64)
NO_ANNOTATION = Annotation(Tokens([], np.empty(0, np.bool_), _NO_ENDS, _NO_ENDS), [], np.empty(0, np.intp))
