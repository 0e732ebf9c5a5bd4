"""X-GENRE, the IPTC topic classifier, or any other sequence classifier of transformers.

This part reads text and names labels. It runs in the workers, while the network may run elsewhere.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import transformers
from numpy.typing import NDArray

from classla_web.classify import Predictions
from classla_web.labels import GENRES
from classla_web.models.running import loading

MIX_BELOW = {"genre": 0.8, "topic": 0.6}  # as in CLASSLA-web
MAX_WORDS = MAX_SUBWORDS = 512
_MAX_CHARACTERS = 50_000  # far more than that many subwords can cover

# From the texts' subwords and the threshold of Mix, to each text's probability of each label.
Network = Callable[[list[list[int]], float], NDArray[np.float32]]


class TransformerClassifier:
    def __init__(self, attribute: str, folder: Path, network: Network, mix_below: float | None = None) -> None:
        self._attribute, self._network = attribute, network
        self.mix_below: Mapping[str, float] = {attribute: MIX_BELOW[attribute] if mix_below is None else mix_below}
        with loading(folder, "a transformers classifier with its tokeniser"):
            config = transformers.AutoConfig.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
            self.tokeniser = transformers.AutoTokenizer.from_pretrained(
                folder, local_files_only=True, trust_remote_code=False
            )
            # Without its files, transformers makes a tokeniser that knows no word.
            if len(self.tokeniser) <= len(self.tokeniser.all_special_ids) + 1:
                raise ValueError("the tokeniser's files are missing")
        self.labels: list[str] = [config.id2label[number] for number in range(config.num_labels)]
        positions = getattr(config, "max_position_embeddings", MAX_SUBWORDS)
        self.max_subwords: int = min(MAX_SUBWORDS, self.tokeniser.model_max_length, positions)

    def prepare(self, text: str) -> str:
        """The beginning of a text as the model reads it. X-GENRE's authors mark the end of each paragraph."""
        text = text[:_MAX_CHARACTERS]
        if set(self.labels) == set(GENRES):
            text = "".join(f"{paragraph} <p>" for paragraph in text.split("\n"))
        return " ".join(text.split(maxsplit=MAX_WORDS)[:MAX_WORDS])

    def predict(self, texts: Sequence[str]) -> dict[str, Predictions]:
        # One at a time, or the tokeniser would start a thread per core in every worker.
        subwords = [
            self.tokeniser.encode(self.prepare(text), truncation=True, max_length=self.max_subwords) for text in texts
        ]
        return self.predictions(self._network(subwords, self.mix_below[self._attribute]))

    def predictions(self, probabilities: NDArray[np.float32]) -> dict[str, Predictions]:
        labels = [self.labels[number] for number in probabilities.argmax(axis=1)]
        return {self._attribute: Predictions(labels, probabilities.max(axis=1).tolist())}
