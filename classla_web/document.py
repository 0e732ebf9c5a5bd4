"""What flows between the stages: documents, and their tokens as columns and spans."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, count, pairwise, repeat
from operator import attrgetter
from typing import Any, NamedTuple, Self, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]
Item = TypeVar("Item")

SYNTAX, ENTITIES = "syntax", "entities"  # the layers that an annotator adds on request
DEPREL = "deprel"  # the column of dependency relations
NAME, TYPE = "name", "type"  # the spans of named entities, and their attribute
MULTIWORD, FORM = "mwt", "form"  # the spans of words that are written as one token, and that token
DEPS = "deps"  # the column of a treebank's enhanced dependencies
EMPTY_NODES = "empty_nodes"  # the attribute of a sentence that holds their further lines, as a JSON string
NO_HEAD = -1
NO_VALUE = "_"


# A crawl has millions, and a struct is made and pickled several times as fast as a dataclass.
class Paragraph(msgspec.Struct, gc=False):
    """One block of text. `lang` and `quality` are empty until the crawl or the cleaner supplies them."""

    text: str
    lang: str = ""
    quality: str = ""
    link_chars: int = 0  # how much of it was inside links on its page
    sensitive: str = ""  # yes or no, where the crawl says whether it may hold personal data
    given: Mapping[str, str] | None = None  # the attributes that a vertical or CoNLL-U gave it, with its id


def attribute_of_each(paragraphs: Sequence[Paragraph], name: str) -> list[str]:
    if name in ("lang", "quality", "sensitive"):
        return list(map(attrgetter(name), paragraphs))
    return [each.given.get(name, "") if each.given else "" for each in paragraphs]


@dataclass(slots=True)
class Document:
    """One crawled text. Stages add to `attributes`: title, url, domain, tld, genre and so on."""

    paragraphs: list[Paragraph]
    attributes: dict[str, str | float] = field(default_factory=dict)
    annotation: "Annotation | None" = None  # the tokens and layers that it came with

    @property
    def text(self) -> str:
        return "\n".join([paragraph.text for paragraph in self.paragraphs])

    def size(self) -> int:
        return sum([len(paragraph.text) for paragraph in self.paragraphs])

    def paragraph_ids(self) -> list[str]:
        """A paragraph that came without an id is numbered within its text."""
        text_id, given = self.attributes["id"], attribute_of_each(self.paragraphs, "id")
        return [own or f"{text_id}.{number}" for number, own in enumerate(given, 1)]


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
    multiword: "Spans | None" = None  # from a tokeniser that splits a token into words, which `forms` then holds

    def sentence_starts(self) -> Indices:
        """Per token: the position of its sentence's first token."""
        lengths = np.diff(self.sentence_ends, prepend=0)
        return np.repeat(self.sentence_ends - lengths, lengths)


class Analysis(NamedTuple):
    """One reading of a word form. No field is empty; `feats` is `_` when there are none."""

    form: str
    lemma: str
    xpos: str
    upos: str
    feats: str


class Word(NamedTuple):
    """A word in its sentence: its analysis, and the layers, which are None where they are missing."""

    form: str
    lemma: str = NO_VALUE
    xpos: str = NO_VALUE
    upos: str = NO_VALUE
    feats: str = NO_VALUE
    head: int | None = None  # the number of its head in the sentence, from 1; 0 for the root
    deprel: str | None = None
    entity: str | None = None  # such as B-PER, I-PER or O


class Labels(NamedTuple):
    """A value for each token. Tokens share their values, so that each is formatted or matched once."""

    values: Sequence[str]  # may repeat, and may hold some that no token has
    ids: Indices  # per token: its index in `values`

    @classmethod
    def of(cls, per_token: Sequence[str]) -> Self:
        return cls(*numbered(per_token))

    def per_token(self) -> list[str]:
        return _taken(self.values, self.ids)


class Spans(NamedTuple):
    """Runs of tokens, in order. They do not overlap, and in an annotation none crosses a sentence."""

    starts: Indices
    ends: Indices  # one past the last token
    attributes: dict[str, list[str]]  # a value for each span

    def within(self, tokens: slice) -> "Spans":
        """Those among these tokens, counted from the first."""
        own = slice(*self.starts.searchsorted([tokens.start, tokens.stop]))
        attributes = {name: values[own] for name, values in self.attributes.items()}
        return Spans(self.starts[own] - tokens.start, self.ends[own] - tokens.start, attributes)

    def moved(self, indices: Indices) -> "Spans":
        """`indices` has each token's new index, or -1 for one that goes."""
        starts = indices[self.starts]
        kept = starts.argsort()[np.count_nonzero(starts < 0) :]
        attributes = {name: _taken(values, kept) for name, values in self.attributes.items()}
        return Spans(starts[kept], starts[kept] + (self.ends - self.starts)[kept], attributes)


@dataclass(slots=True)
class Annotation:
    """Tokens with their analyses and further layers. Each distinct analysis is held once, and so formatted once."""

    tokens: Tokens
    analyses: list[Analysis]
    analysis_ids: Indices  # per token: its index in `analyses`
    heads: Indices | None = None  # per token: its head's number in the sentence from 1, 0 for the root, or NO_HEAD
    columns: dict[str, Labels] = field(default_factory=dict)
    spans: dict[str, Spans] = field(default_factory=dict)
    sentences: dict[str, list[str]] = field(default_factory=dict)  # the ids and other attributes that a file gave
    unread: set[str] = field(default_factory=set)  # what its file had that no layer can hold

    def __post_init__(self) -> None:
        if self.tokens.multiword is not None:
            self.spans = {MULTIWORD: self.tokens.multiword} | self.spans

    @classmethod
    def untagged(cls, tokens: Tokens) -> Self:
        forms, ids = numbered(tokens.forms)
        return cls(tokens, [Analysis(form, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE) for form in forms], ids)

    def column(self, name: str) -> Labels:
        """With no values if it lacks that layer."""
        return self.columns.get(name) or Labels([NO_VALUE], np.zeros(len(self.analysis_ids), np.intp))

    def word_columns(self) -> list[Iterable[Any]]:
        """Each field of `Word`, with a value for each token."""
        size = len(self.analysis_ids)
        analyses = np.fromiter(chain.from_iterable(self.analyses), object).reshape(-1, len(Analysis._fields))
        heads = None if self.heads is None else np.where(self.heads == NO_HEAD, np.array(None), self.heads).tolist()
        relations = self.columns[DEPREL].per_token() if DEPREL in self.columns else None
        entities = entity_tags(self.spans[NAME], size).per_token() if NAME in self.spans else None
        layers = [layer or repeat(None, size) for layer in (heads, relations, entities)]
        return [*analyses.T.take(self.analysis_ids, axis=1).tolist(), *layers]

    def sentences_of_words(self) -> list[list[Word]]:
        if self.heads is None and DEPREL not in self.columns and NAME not in self.spans:
            distinct = [Word(*analysis) for analysis in self.analyses]
            words = list(map(distinct.__getitem__, self.analysis_ids.tolist()))
        else:
            words = list(map(Word._make, zip(*self.word_columns(), strict=True)))
        return [words[start:end] for start, end in pairwise([0, *self.tokens.sentence_ends.tolist()])]

    def with_layers_of(self, earlier: "Annotation") -> "Annotation":
        """Keeps what an earlier annotation of the same tokens has and this one does not replace."""
        stale = (DEPS, EMPTY_NODES) if self.heads is not None else ()  # they belong to the earlier trees
        return replace(
            self,
            heads=earlier.heads if self.heads is None else self.heads,
            columns={name: each for name, each in earlier.columns.items() if name not in stale} | self.columns,
            spans=earlier.spans | self.spans,
            sentences={name: each for name, each in earlier.sentences.items() if name not in stale},
            unread=earlier.unread,
        )

    def split(self, paragraph_counts: Iterable[int]) -> Iterator["Annotation"]:
        """Into runs of so many paragraphs. `joined` undoes it."""
        tokens = self.tokens
        sentence_cuts, token_cuts = [0, *tokens.paragraph_ends.tolist()], [0, *tokens.sentence_ends.tolist()]
        for first, last in pairwise(accumulate(paragraph_counts, initial=0)):
            sentences = slice(sentence_cuts[first], sentence_cuts[last])
            own = slice(token_cuts[sentences.start], token_cuts[sentences.stop])
            sentence_ends = tokens.sentence_ends[sentences] - own.start
            paragraph_ends = tokens.paragraph_ends[first:last] - sentences.start
            yield Annotation(
                Tokens(tokens.forms[own], tokens.glued[own], sentence_ends, paragraph_ends),
                self.analyses,
                self.analysis_ids[own],
                None if self.heads is None else self.heads[own],
                {name: Labels.of(Labels(values, ids[own]).per_token()) for name, (values, ids) in self.columns.items()},
                {name: spans.within(own) for name, spans in self.spans.items()},
                {name: values[sentences] for name, values in self.sentences.items()},
                self.unread,
            )

    def of_paragraphs(self, indices: Sequence[int] | Indices) -> "Annotation":
        """Only these paragraphs, in this order, with all layers."""
        tokens, paragraphs = self.tokens, np.asarray(indices, np.intp)
        paragraph_sizes = np.diff(tokens.paragraph_ends, prepend=0)[paragraphs]
        sentences = indices_of_runs(tokens.paragraph_ends[paragraphs] - paragraph_sizes, paragraph_sizes)
        sentence_sizes = np.diff(tokens.sentence_ends, prepend=0)[sentences]
        kept = indices_of_runs(tokens.sentence_ends[sentences] - sentence_sizes, sentence_sizes)
        moved = np.full(len(tokens.forms), -1)
        moved[kept] = np.arange(len(kept))
        return Annotation(
            Tokens(_taken(tokens.forms, kept), tokens.glued[kept], sentence_sizes.cumsum(), paragraph_sizes.cumsum()),
            self.analyses,
            self.analysis_ids[kept],
            None if self.heads is None else self.heads[kept],
            {name: Labels(values, ids[kept]) for name, (values, ids) in self.columns.items()},
            {name: spans.moved(moved) for name, spans in self.spans.items()},
            {name: _taken(values, sentences) for name, values in self.sentences.items()},
            self.unread,
        )


def joined(parts: Sequence[Annotation]) -> Annotation:
    """One after another. Where a part lacks a layer that another has, its tokens have no value in it."""
    if len(parts) <= 1:
        return parts[0] if parts else NO_ANNOTATION
    sizes = [len(part.tokens.forms) for part in parts]
    sentence_counts = [len(part.tokens.sentence_ends) for part in parts]
    tokens = Tokens(
        [form for part in parts for form in part.tokens.forms],
        np.concatenate([part.tokens.glued for part in parts]),
        _shifted([part.tokens.sentence_ends for part in parts], sizes),
        _shifted([part.tokens.paragraph_ends for part in parts], sentence_counts),
    )
    ids = _shifted([part.analysis_ids for part in parts], [len(part.analyses) for part in parts])
    whole = Annotation(tokens, [analysis for part in parts for analysis in part.analyses], ids)
    if any(part.heads is not None for part in parts):
        heads = [np.full(len(part.analysis_ids), NO_HEAD) if part.heads is None else part.heads for part in parts]
        whole.heads = np.concatenate(heads)
    for name in dict.fromkeys(name for part in parts for name in part.columns):
        columns = [part.column(name) for part in parts]
        ids = _shifted([each.ids for each in columns], [len(each.values) for each in columns])
        whole.columns[name] = Labels([value for each in columns for value in each.values], ids)
    for name in dict.fromkeys(name for part in parts for name in part.spans):
        starts, ends, attributes = zip(*[part.spans.get(name, (_NO_ENDS, _NO_ENDS, {})) for part in parts], strict=True)
        counts = list(map(len, starts))
        whole.spans[name] = Spans(_shifted(starts, sizes), _shifted(ends, sizes), _stacked(attributes, counts))
    whole.sentences = _stacked([part.sentences for part in parts], sentence_counts)
    whole.unread = set().union(*[part.unread for part in parts])
    return whole


def _shifted(arrays: Sequence[Indices], sizes: Sequence[int]) -> Indices:
    return np.concatenate([array + start for array, start in zip(arrays, accumulate(sizes, initial=0), strict=False)])


def _stacked(tables: Sequence[dict[str, list[str]]], sizes: Sequence[int]) -> dict[str, list[str]]:
    return {
        name: [value for table, size in zip(tables, sizes, strict=True) for value in table.get(name) or [""] * size]
        for name in dict.fromkeys(name for table in tables for name in table)
    }


def _taken(values: Sequence[str], indices: Indices) -> list[str]:
    return list(map(values.__getitem__, indices.tolist()))


def indices_of_runs(starts: Indices, lengths: Indices) -> Indices:
    """The indices of these runs, one run after the other."""
    indices: Indices = np.arange(lengths.sum()) + (starts - lengths.cumsum() + lengths).repeat(lengths)
    return indices


def numbered(items: Sequence[Item]) -> tuple[list[Item], Indices]:
    """The distinct items, and the index of each item among them."""
    firsts: dict[Item, int] = {}
    first_indices = np.fromiter(map(firsts.setdefault, items, count()), np.intp, len(items))
    return list(firsts), (np.cumsum(first_indices == np.arange(len(items))) - 1)[first_indices]


def entity_spans(tags: Labels, sentence_ends: NDArray[np.int64]) -> Spans:
    """From tags such as B-PER, I-PER and O; S, U, E and L work too. An I that continues nothing begins a span."""
    parts = [
        (tag[0], tag[2:]) if tag[1:2] == "-" else ("I", "" if tag in ("O", NO_VALUE) else tag) for tag in tags.values
    ]
    types, type_ids = numbered(["", *(label for _, label in parts)])
    own = type_ids[1:][tags.ids]
    cuts = np.ones(len(own) + 1, np.bool_)  # before each token, and at the end
    cuts[1:-1] = own[1:] != own[:-1]
    cuts[:-1] |= np.array([position in "BSU" for position, _ in parts], np.bool_)[tags.ids]
    cuts[1:] |= np.array([position in "ELSU" for position, _ in parts], np.bool_)[tags.ids]
    cuts[sentence_ends] = True
    starts, ends = np.flatnonzero(cuts[:-1] & (own > 0)), np.flatnonzero(cuts[1:] & (own > 0)) + 1
    return Spans(starts, ends, {TYPE: Labels(types, own[starts]).per_token()})


def entity_tags(spans: Spans, size: int) -> Labels:
    """B-PER, I-PER and O for each of `size` tokens."""
    types, type_ids = numbered(spans.attributes.get(TYPE) or [""] * len(spans.starts))
    steps = np.zeros(size + 1, np.intp)
    steps[spans.starts] += 2 * type_ids + 2
    steps[spans.ends] -= 2 * type_ids + 2
    ids = np.cumsum(steps[:-1])
    ids[spans.starts] -= 1
    return Labels(["O", *(f"{position}-{label or 'MISC'}" for label in types for position in "BI")], ids)


_NO_ENDS = np.empty(0, np.int64)
NO_ANNOTATION = Annotation(Tokens([], np.empty(0, np.bool_), _NO_ENDS, _NO_ENDS), [], np.empty(0, np.intp))
