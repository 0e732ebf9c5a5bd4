"""X-GENRE, the IPTC topic classifier, or any other sequence classifier of transformers.

This part reads text and names labels. It runs in the workers, while the network may run elsewhere. A RoBERTa, once
it is prepared, needs no transformers, whose import costs a worker seconds.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classla_web.classify import Predictions
from classla_web.errors import writing
from classla_web.labels import GENRES
from classla_web.store.prepared import Prepared, loading, write_prepared

MIX_BELOW = {"genre": 0.8, "topic": 0.6}  # as in CLASSLA-web
MAX_WORDS = MAX_SUBWORDS = 512
IN_BFLOAT16 = ".bfloat16"
_MAX_CHARACTERS = 50_000  # far more than that many subwords can cover
_TOKENISER = "tokenizer.json"

Subwords = Sequence[NDArray[np.int32]]
# From the texts' subwords and the threshold of Mix, to each text's probability of each label.
Network = Callable[[Subwords, float], NDArray[np.float32]]


class TransformerClassifier:
    def __init__(
        self, attribute: str, source: Path, model: Prepared, network: Network, mix_below: float | None = None
    ) -> None:
        self._attribute, self._network = attribute, network
        self.mix_below: Mapping[str, float] = {attribute: MIX_BELOW[attribute] if mix_below is None else mix_below}
        self.labels: list[str] = model.description["labels"]
        self.max_subwords: int = model.description["max_subwords"]
        self._encode: Callable[[str], list[int]]
        if (model.folder / _TOKENISER).exists():
            from tokenizers import Tokenizer

            os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # cores are shared out by process
            fast = Tokenizer.from_file(str(model.folder / _TOKENISER))
            self._encode = lambda text: fast.encode_batch_fast([text])[0].ids
        else:
            tokeniser = load_tokeniser(source)
            self._encode = lambda text: tokeniser.encode(text, truncation=True, max_length=self.max_subwords)

    def beginning(self, text: str) -> str:
        """As the model reads it. X-GENRE's authors mark the end of each paragraph."""
        text = text[:_MAX_CHARACTERS]
        if set(self.labels) == set(GENRES):
            text = "".join(f"{paragraph} <p>" for paragraph in text.split("\n"))
        return " ".join(text.split(maxsplit=MAX_WORDS)[:MAX_WORDS])

    def subwords(self, texts: Sequence[str]) -> Subwords:
        return [np.array(self._encode(self.beginning(text)), np.int32) for text in texts]

    def predict(self, texts: Sequence[str]) -> dict[str, Predictions]:
        return self.predictions(self._network(self.subwords(texts), self.mix_below[self._attribute]))

    def predictions(self, probabilities: NDArray[np.float32]) -> dict[str, Predictions]:
        labels = [self.labels[number] for number in probabilities.argmax(axis=1)]
        return {self._attribute: Predictions(labels, probabilities.max(axis=1).tolist())}


def load_tokeniser(source: Path) -> Any:
    import transformers

    with loading(source, "a transformers classifier with its tokeniser"):
        tokeniser = transformers.AutoTokenizer.from_pretrained(source, local_files_only=True, trust_remote_code=False)
        # Without its files, transformers makes a tokeniser that knows no word.
        if len(tokeniser) <= len(tokeniser.all_special_ids) + 1:
            raise ValueError("the tokeniser's files are missing")
        return tokeniser


def load_transformer(source: Path, device: object = "cpu") -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with loading(source, "a transformers classifier"):
        model, report = transformers.AutoModelForSequenceClassification.from_pretrained(
            source, dtype="float32", local_files_only=True, trust_remote_code=False, output_loading_info=True
        )
        if report["missing_keys"]:
            raise ValueError(f"it lacks weights such as {min(report['missing_keys'])}, so it would label at random")
        return model.to(device).eval().requires_grad_(False)


def prepare(source: Path, folder: Path) -> None:
    model, tokeniser = load_transformer(source), load_tokeniser(source)
    config = model.config
    positions = getattr(config, "max_position_embeddings", MAX_SUBWORDS)
    description = {
        "labels": [config.id2label[number] for number in range(config.num_labels)],
        "max_subwords": min(MAX_SUBWORDS, tokeniser.model_max_length, positions),
        "padding": getattr(config, "pad_token_id", None),
    }
    is_roberta = config.model_type in ("roberta", "xlm-roberta") and config.hidden_act == "gelu"
    with writing(folder):
        if is_roberta:
            layers, heads, epsilon = config.num_hidden_layers, config.num_attention_heads, config.layer_norm_eps
            description["roberta"] = {"layers": layers, "heads": heads, "epsilon": epsilon}
            fast = tokeniser.backend_tokenizer
            fast.no_padding()
            fast.enable_truncation(description["max_subwords"], direction=tokeniser.truncation_side)
            (folder / _TOKENISER).write_text(fast.to_str(), encoding="utf-8")
        write_prepared(folder, description, _roberta_arrays(model) if is_roberta else {})


def _roberta_arrays(model: Any) -> dict[str, NDArray[Any]]:
    import torch

    weights = {name.removeprefix("roberta.").removeprefix("encoder."): w for name, w in model.state_dict().items()}
    weights["embeddings.position_embeddings.weight"] += weights.pop("embeddings.token_type_embeddings.weight")[0]
    for layer in range(model.config.num_hidden_layers):
        for kind in ("weight", "bias"):
            parts = [weights.pop(f"layer.{layer}.attention.self.{part}.{kind}") for part in ("query", "key", "value")]
            weights[f"layer.{layer}.attention.{kind}"] = torch.cat(parts)
    # NumPy has no bfloat16, so these are held by their bits.
    linear = (name for name in weights if name.startswith("layer.") and "LayerNorm" not in name)
    halves = {name + IN_BFLOAT16: weights[name].bfloat16().view(torch.int16) for name in linear}
    return {name: tensor.numpy() for name, tensor in (weights | halves).items()}
