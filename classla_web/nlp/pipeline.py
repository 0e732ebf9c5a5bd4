"""`load` gives a pipeline: texts in memory -> `Doc`s, annotated in batches."""

import reprlib
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from itertools import accumulate, chain, islice, repeat, starmap
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple, Self, Unpack

import numpy as np

from classla_web.document import MULTIWORD, Annotation, Tokens, indices_of_runs, joined
from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.nlp.doc import Doc, Token
from classla_web.nlp.offsets import offsets_in_normalised, offsets_in_original
from classla_web.nlp.serving import Models, open_models
from classla_web.packs import is_pack, read_pack
from classla_web.run.executor import BATCH_CHARS, batches, in_order, worker_count
from classla_web.settings import ModelOptions, load_settings
from classla_web.text.normalize import normalize

Text = str | Sequence[str] | Sequence[Sequence[str]]  # running text, a tokenised sentence, or several

_LEAST_CHARS = 16  # what a text counts for in its batch, so that empty ones fill it too


class _Given(NamedTuple):
    text: str
    sentences: list[list[str]] | None = None  # if it came tokenised


class _Part(NamedTuple):
    """Those texts of a batch that came raw, or those that came tokenised."""

    annotation: Annotation
    paragraph_counts: list[int]  # per text
    normalised: list[str | None]  # per text, if that changed it


def load(source: str | PathLike[str], *, device: str = "auto", **options: Unpack[ModelOptions]) -> "Pipeline":
    """The pipeline for a language, such as "hr", or for the folder of a trained pack."""
    name = fspath(source)
    if options.get("models") or (source == Path(name).name and not is_pack(name)):
        return Pipeline(name, device, options)
    pack = read_pack(name)
    return Pipeline(pack.language.code, device, {**options, "models": pack.folder})


class Pipeline:
    """`nlp(text)` annotates one text, and `nlp.pipe(texts)` many, which is much faster."""

    def __init__(self, lang: str, device: str, options: ModelOptions) -> None:
        self._arguments, stack = (lang, device, options), ExitStack()
        self._models = stack.enter_context(open_annotator(lang, device, options))
        self._closer = weakref.finalize(self, stack.close)
        self.lang, self.layers = self._models.settings.lang, self._models.settings.layers

    def __call__(self, text: Text) -> Doc:
        given = _given("The text", text)
        if given.sentences and any(" " in form for sentence in given.sentences for form in sentence):
            raise ClasslaWebError("This is a list of texts, or has a token with a space. Give either to nlp.pipe.")
        return next(_docs([given], _annotated_batch(self._models, [given])))

    def pipe(self, texts: Iterable[Text], *, jobs: int | None = 1) -> Iterator[Doc]:
        """A `Doc` for each text, in order. `jobs` processes share the work; None takes all cores."""
        return self._piped(starmap(_given, each_of(texts)), worker_count(self._models.jobs(jobs)))

    def _piped(self, texts: Iterator[_Given], workers: int) -> Iterator[Doc]:
        work = batches(texts, lambda given: len(given.text) or _LEAST_CHARS, repeat(BATCH_CHARS))
        for batch, parts in in_order(partial(_with_annotation, self._models), work, workers):
            yield from _docs(batch, parts)

    def close(self) -> None:
        """Frees a GPU at once, rather than when the pipeline is collected."""
        self._closer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[type[Self], tuple[str, str, ModelOptions]]:
        return type(self), self._arguments

    def __repr__(self) -> str:
        return f"Pipeline(lang={self.lang!r}, models={self._models.settings.models!r}, layers={self.layers!r})"


def open_annotator(lang: str, device: str, options: ModelOptions) -> AbstractContextManager[Models]:
    settings = load_settings(None, {"lang": lang, **options})
    if settings.annotator == "none":
        raise SettingsError("There is nothing to annotate with. Choose another --annotator.")
    return open_models(settings, ["annotate"], device)


def paragraphs_of(text: str) -> list[str]:
    return list(filter(None, map(normalize, text.splitlines())))


def annotated(models: Models, paragraphs: list[str]) -> Annotation:
    """A long text is taken in batches, which bounds the networks' memory."""
    parts = batches(paragraphs, len, repeat(2 * BATCH_CHARS))
    return joined([models.tagged(models.tokenised(part)) for part in parts])


def each_of(texts: Iterable[Any]) -> Iterator[tuple[int, Any]]:
    """With their indices. A string, a dict or a table can be iterated too, but not for its texts."""
    if isinstance(texts, str | bytes | Mapping) or hasattr(texts, "columns") or not isinstance(texts, Iterable):
        raise ClasslaWebError(
            f"texts cannot be a {type(texts).__name__}. Give a list or another iterable, such as a table's column."
        )
    return enumerate(texts)


def checked_text(index: int | str, text: Any) -> str:
    if not isinstance(text, str):
        raise _not_a_text(index, text, "not a string")
    return text


def _not_a_text(index: int | str, text: Any, fault: str) -> ClasslaWebError:
    name = index if isinstance(index, str) else f"The text at index {index}"
    return ClasslaWebError(f'{name} is {reprlib.repr(text)}, {fault}. Leave it out, or give "" for a missing text.')


def _given(index: int | str, text: Any) -> _Given:
    if isinstance(text, str):
        return _Given(text)
    if _is_list(text):
        items = list(text)
        sentences = list(map(list, items)) if all(map(_is_list, items)) else [items]
        if all(isinstance(form, str) and normalize(form) for sentence in sentences for form in sentence):
            sentences = list(filter(None, sentences))
            return _Given("\n".join(map(" ".join, sentences)), sentences)
    raise _not_a_text(index, text, "neither a string nor a list of tokens that are not blank")


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | set | frozenset)


def _with_annotation(models: Models, batch: list[_Given]) -> tuple[list[_Given], tuple[_Part, _Part]]:
    return batch, _annotated_batch(models, batch)


def _annotated_batch(models: Models, batch: list[_Given]) -> tuple[_Part, _Part]:
    raw = [text for text, sentences in batch if sentences is None]
    paragraphs = list(map(paragraphs_of, raw))
    tokenised = [given for given in batch if given.sentences is not None]
    sentences = [[list(map(normalize, each)) for each in given.sentences or ()] for given in tokenised]
    return (
        _part(annotated(models, list(chain.from_iterable(paragraphs))), raw, paragraphs),
        _part(
            _annotated_tokens(models, list(chain.from_iterable(sentences))),
            [given.text for given in tokenised],
            [list(map(" ".join, each)) for each in sentences],
        ),
    )


def _part(annotation: Annotation, texts: list[str], paragraphs: list[list[str]]) -> _Part:
    normalised = [None if new == old else new for new, old in zip(map("\n".join, paragraphs), texts, strict=True)]
    return _Part(annotation, list(map(len, paragraphs)), normalised)


def _annotated_tokens(models: Models, sentences: list[list[str]]) -> Annotation:
    """Each sentence is a paragraph."""
    forms, ends = list(chain.from_iterable(sentences)), np.fromiter(accumulate(map(len, sentences)), np.int64)
    tokens = Tokens(forms, np.zeros(len(forms), np.bool_), ends, np.arange(1, len(ends) + 1))
    return models.annotator().annotate(tokens) if forms else Annotation.untagged(tokens)


def _docs(batch: list[_Given], parts: tuple[_Part, _Part]) -> Iterator[Doc]:
    raw, tokenised = (
        _docs_of_part([given.text for given in batch if (given.sentences is None) == is_raw], part)
        for is_raw, part in zip((True, False), parts, strict=True)
    )
    return (next(raw if given.sentences is None else tokenised) for given in batch)


def _docs_of_part(texts: list[str], part: _Part) -> Iterator[Doc]:
    annotation, tokens = part.annotation, part.annotation.tokens
    sentence_cuts = np.append(0, tokens.paragraph_ends)[list(accumulate(part.paragraph_counts, initial=0))]
    cuts = np.append(0, tokens.sentence_ends)[sentence_cuts]  # before each text's first token, and at the end
    sizes, sentence_sizes = np.diff(cuts), np.diff(tokens.sentence_ends, prepend=0)
    starts, ends = offsets_in_normalised(annotation)
    text_starts = starts[cuts[:-1].repeat(sizes)]
    starts, ends = starts - text_starts, ends - text_starts
    for number, normalised in enumerate(part.normalised):
        if normalised:
            own = slice(cuts[number], cuts[number + 1])
            starts[own], ends[own] = offsets_in_original(texts[number], normalised, starts[own], ends[own])
    has_space = ~tokens.glued
    has_space[tokens.sentence_ends[tokens.paragraph_ends - 1] - 1] = True
    has_space &= ends < np.fromiter(map(len, texts), np.intp).repeat(sizes)
    if multiword := annotation.spans.get(MULTIWORD):
        has_space[indices_of_runs(multiword.starts, multiword.ends - multiword.starts - 1)] = False
    ids = np.arange(len(starts)) - tokens.sentence_starts() + 1
    sentences = np.arange(len(sentence_sizes)).repeat(sentence_sizes) - sentence_cuts[:-1].repeat(sizes)
    positions = (column.tolist() for column in (ids, sentences, starts, ends, has_space))
    # A text's tokens are made only when it is asked for: a whole batch of them would keep the garbage collector busy.
    made = map(tuple.__new__, repeat(Token), zip(*annotation.word_columns(), *positions, strict=True))
    return map(Doc, texts, (list(islice(made, size)) for size in sizes.tolist()))
