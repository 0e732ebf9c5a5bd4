"""Sentences as flat arrays, which is how the training steps hand them on."""

import pickle
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.letters import Hashes, salted
from classla_web.document import Labels, entity_spans, numbered, places_of_runs

UNLABELLED = -100  # torch's losses pass over it
CERTAINTY_LEVELS = 15  # in which the chance of a second label is stored, up to one half
ENTITY_TAGS = ["O", *(f"{place}-{kind}" for kind in ("PER", "DERIV-PER", "LOC", "ORG", "MISC") for place in "BI")]


@dataclass
class Text:
    forms: list[str]
    words: NDArray[np.int32]  # per token: its index in `forms`
    lengths: NDArray[np.int64]
    sentences: dict[str, NDArray[Any]] = field(default_factory=dict)  # is_serbian, style and weight
    tokens: dict[str, NDArray[Any]] = field(default_factory=dict)  # the labels, by layer

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]]) -> Self:
        forms, words = numbered([form for sentence in sentences for form in sentence])
        return cls(forms, words.astype(np.int32), np.array([len(sentence) for sentence in sentences], np.int64))

    @property
    def starts(self) -> NDArray[np.int64]:
        return self.lengths.cumsum() - self.lengths

    def readings(self, tags: NDArray[Any], names: Sequence[tuple[str, ...]]) -> Counter[tuple[str, str]]:
        """How often each form has each XPOS, given a tag for each token."""
        pairs, counts = np.unique(self.words.astype(np.int64) << 16 | tags, return_counts=True)
        found: Counter[tuple[str, str]] = Counter()
        for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
            found[self.forms[pair >> 16], names[pair & 0xFFFF][0]] += count
        return found

    def sentence_hashes(self, form_hashes: Hashes) -> Hashes:
        places = np.arange(len(self.words)) - self.starts.repeat(self.lengths)
        return np.add.reduceat(salted(form_hashes[self.words], places), self.starts)

    def only(self, chosen: NDArray[Any]) -> "Text":
        places = places_of_runs(self.starts[chosen], self.lengths[chosen])
        used, words = np.unique(self.words[places], return_inverse=True)
        return Text(
            [self.forms[number] for number in used.tolist()],
            words.astype(np.int32),
            self.lengths[chosen],
            {name: values[chosen] for name, values in self.sentences.items()},
            {name: values[places] for name, values in self.tokens.items()},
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


def scores(gold: Text, predicted: dict[str, NDArray[Any]], tags: Sequence[tuple[str, str, str]]) -> str:
    """A line of figures for the layers that a dev set has."""
    truth, xpos = gold.tokens, numbered([tag[0] for tag in tags])[1]
    figures = {}
    if "tag" in predicted and (known := truth["tag"] >= 0).any():
        figures["XPOS"] = np.mean(xpos[predicted["tag"][known]] == xpos[truth["tag"][known]])
    if "head" in predicted and truth["head"].max() >= 0:
        attached = predicted["head"] == truth["head"]
        figures |= {"UAS": attached.mean(), "LAS": np.mean(attached & (predicted["relation"] == truth["relation"]))}
    if "entity" in predicted and truth["entity"].max() >= 0:
        ours, theirs = (_spans(labels["entity"], gold) for labels in (predicted, truth))
        figures["entities"] = 2 * len(ours & theirs) / (len(ours) + len(theirs))
    return " ".join(f"{name} {100 * value:.2f}" for name, value in figures.items())


def _spans(tags: NDArray[Any], text: Text) -> set[tuple[int, int, str]]:
    starts, ends, attributes = entity_spans(Labels(ENTITY_TAGS, tags.clip(0)), text.lengths.cumsum())
    return set(zip(starts.tolist(), ends.tolist(), *attributes.values(), strict=True))


def save(path: Path, content: object) -> None:
    path.write_bytes(pickle.dumps(content))


def load(path: Path) -> Any:
    return pickle.loads(path.read_bytes())
