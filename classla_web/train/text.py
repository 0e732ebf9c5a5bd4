"""Sentences as flat arrays, which is how the steps of training exchange them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.letters import Hashes, salted
from classla_web.document import indices_of_runs, numbered

UNLABELLED = -100  # torch's losses pass over it
CERTAINTY_LEVELS = 15  # in which the chance of a second label is stored, up to one half
_LEVELS = "sentences", "tokens"


@dataclass
class Text:
    forms: list[str]
    words: NDArray[np.integer[Any]]  # per token: its index in `forms`
    lengths: NDArray[np.int64]
    sentences: dict[str, NDArray[Any]] = field(default_factory=dict)  # variety, guidelines, style and weight
    tokens: dict[str, NDArray[Any]] = field(default_factory=dict)  # the labels, by layer

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]]) -> Self:
        forms, words = numbered([form for sentence in sentences for form in sentence])
        return cls(forms, words.astype(np.int32), np.array([len(sentence) for sentence in sentences], np.int64))

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        return np.cumsum(self.lengths) - self.lengths

    def padded(self, sentences: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """[sentence, token]: its index in the text, and whether it is a token and not padding."""
        offsets = np.arange(self.lengths[sentences].max())
        real = offsets < self.lengths[sentences, None]
        return self.starts[sentences, None] + offsets * real, real

    def save(self, path: Path) -> None:
        arrays = {f"{level} {name}": values for level in _LEVELS for name, values in getattr(self, level).items()}
        forms = np.frombuffer("\n".join(self.forms).encode(), np.uint8)
        np.savez(path, forms=forms, words=self.words, lengths=self.lengths, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            levels = ({key.split()[1]: arrays[key] for key in arrays if key.split()[0] == each} for each in _LEVELS)
            return cls(arrays["forms"].tobytes().decode().split("\n"), arrays["words"], arrays["lengths"], *levels)

    def readings(self, tags: NDArray[Any], keys: Sequence[str]) -> Counter[tuple[str, str]]:
        """How often each form has each key, given a tag for each token."""
        pairs, counts = np.unique(self.words.astype(np.int64)[tags >= 0] << 16 | tags[tags >= 0], return_counts=True)
        found: Counter[tuple[str, str]] = Counter()
        for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
            found[self.forms[pair >> 16], keys[pair & 0xFFFF]] += count
        return found

    def sentence_hashes(self, form_hashes: Hashes) -> Hashes:
        indices = np.arange(len(self.words)) - self.starts.repeat(self.lengths)
        return np.add.reduceat(salted(form_hashes[self.words], indices), self.starts)

    def only(self, chosen: NDArray[Any]) -> "Text":
        indices = indices_of_runs(self.starts[chosen], self.lengths[chosen])
        used, words = np.unique(self.words[indices], return_inverse=True)
        return Text(
            [self.forms[number] for number in used.tolist()],
            words.astype(np.int32),
            self.lengths[chosen],
            {name: values[chosen] for name, values in self.sentences.items()},
            {name: values[indices] for name, values in self.tokens.items()},
        )


def joined(texts: Sequence[Text]) -> Text:
    forms, numbers = numbered([form for text in texts for form in text.forms])
    offsets = np.cumsum([0, *(len(text.forms) for text in texts)])
    words = np.concatenate([numbers[text.words + offset] for text, offset in zip(texts, offsets, strict=False)])
    return Text(
        forms,
        words.astype(np.int32),
        np.concatenate([text.lengths for text in texts]),
        {name: np.concatenate([text.sentences[name] for text in texts]) for name in texts[0].sentences},
        {name: np.concatenate([text.tokens[name] for text in texts]) for name in texts[0].tokens},
    )


def as_certain(text: Text) -> Text:
    """With a treebank's labels in the three columns of a teacher's: the likeliest label, the second, its chance."""
    columns = np.array([1, 0, 0], np.int16)
    return replace(text, tokens={layer: labels[:, None] * columns for layer, labels in text.tokens.items()})
