"""Lays out a sentence for `tree.html`: its dependency tree above the words, and its named entities below."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from classla_web.document import Word

_CHAR_WIDTH, _WORD_GAP, _LEVEL_HEIGHT = 9, 22, 26  # in pixels

# The universal labels. A subtype, such as nsubj:pass, is explained by its type.
_PARTS_OF_SPEECH = (
    "ADJ adjective; ADP adposition; ADV adverb; AUX auxiliary; CCONJ coordinating conjunction; DET determiner; "
    "INTJ interjection; NOUN noun; NUM numeral; PART particle; PRON pronoun; PROPN proper noun; PUNCT punctuation; "
    "SCONJ subordinating conjunction; SYM symbol; VERB verb; X other"
)
_RELATIONS = (
    "acl adnominal clause; advcl adverbial clause; advmod adverbial modifier; amod adjectival modifier; "
    "appos apposition; aux auxiliary; case case marker; cc coordinating conjunction; ccomp clausal complement; "
    "clf classifier; compound part of a compound; conj conjunct; cop copula; csubj clausal subject; "
    "dep unspecified dependency; det determiner; discourse discourse element; dislocated dislocated element; "
    "expl expletive or reflexive marker; fixed part of a fixed expression; flat part of a name or date; "
    "goeswith part of a split word; iobj indirect object; list list item; mark subordinator; nmod nominal modifier; "
    "nsubj nominal subject; nummod numeric modifier; obj object; obl oblique nominal; orphan remnant of an ellipsis; "
    "parataxis juxtaposed clause; punct punctuation; reparandum disfluency; root head of the sentence; "
    "vocative addressee; xcomp open clausal complement"
)
_ENTITIES = "DERIV-PER adjective from a person's name; LOC location; MISC other name; ORG organisation; PER person"
MEANINGS = dict(
    entry.split(" ", 1) for labels in (_PARTS_OF_SPEECH, _RELATIONS, _ENTITIES) for entry in labels.split("; ")
)


class Arc(NamedTuple):
    start: float  # over the head
    end: float  # over the dependent
    height: int
    relation: str


class Drawing(NamedTuple):
    text_id: str
    words: list[tuple[float, Word]]  # with the middle of each
    arcs: list[Arc]
    names: list[tuple[int, int, str]]  # left, right and type
    width: int
    height: int  # of the tree

    @property
    def key(self) -> dict[str, str]:
        """The meaning of each label that it shows."""
        labels = [
            *sorted(arc.relation for arc in self.arcs),
            *sorted(word.upos for _, word in self.words),
            *sorted(kind for _, _, kind in self.names),
        ]
        return {label: meaning for label in labels if (meaning := MEANINGS.get(label.partition(":")[0]))}


def draw(words: Sequence[Word], text_id: str = "") -> Drawing:
    # A relation's name must fit between neighbours too.
    chars = [max(len(word.form), len(word.upos) * 3 // 4, len(word.deprel or "") * 3 // 4) for word in words]
    edges = list(accumulate((count * _CHAR_WIDTH + _WORD_GAP for count in chars), initial=0))
    middles = [(left + right) / 2 for left, right in pairwise(edges)]
    links = [(word.head - 1, index, word.deprel or "") for index, word in enumerate(words) if word.head is not None]
    levels, arcs = [0] * len(words), []  # of the highest arc over the gap after each word
    for head, index, relation in sorted(links, key=lambda link: abs(link[0] - link[1])):
        if 0 <= head < len(words) and head != index:
            low, high = sorted((head, index))
            level = max(levels[low:high]) + 1
            levels[low:high] = [level] * (high - low)
            start = middles[head] + (6 if index > head else -6)  # clear of the arrow that points at the head
            arcs.append(Arc(start, middles[index], level * _LEVEL_HEIGHT, relation))
    height = (max(levels) + 1) * _LEVEL_HEIGHT if links else 0
    arcs += [Arc(middles[index], middles[index], height, relation) for head, index, relation in links if head == -1]
    names: list[tuple[int, int, str]] = []
    for word, (left, right) in zip(words, pairwise(edges), strict=True):
        prefix, _, kind = (word.entity or "").partition("-")
        if prefix == "I" and names:
            names[-1] = (names[-1][0], right - 4, names[-1][2])
        elif prefix in ("B", "I"):
            names.append((left + 4, right - 4, kind))
    return Drawing(text_id, list(zip(middles, words, strict=True)), arcs, names, edges[-1], height)
