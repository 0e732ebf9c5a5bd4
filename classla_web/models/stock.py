"""classla, Stanza and transformers run in the usual way, for `models verify` to compare with."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray

from classla_web.document import Analysis
from classla_web.models.choice import AnnotatorChoice

if TYPE_CHECKING:
    from classla_web.classify.transformer import TransformerClassifier

Sentences = list[list[Analysis]]


def stock_annotator(choice: AnnotatorChoice, device: str) -> Callable[[list[str]], Sentences]:
    """A function from paragraphs to their sentences, in one call of the library's pipeline."""
    return _stanza(choice, device) if choice.kind == "stanza" else _classla(choice, device)


def _classla(choice: AnnotatorChoice, device: str) -> Callable[[list[str]], Sentences]:
    import classla

    from classla_web.annotate.official.pretagging import uses_obeliks

    code = choice.language.classla
    tokeniser = {
        "library": "obeliks" if uses_obeliks(code, choice.type) else "reldi",
        "type": "nonstandard" if choice.type == "nonstandard" else "standard",
    }
    entries = {"tokenize": tokeniser, "pos": {}, "lemma": {}}
    resources = {processor: {choice.type: entry} for processor, entry in entries.items()}
    pretrain, pos, lemma = (str(model.path) for model in choice.models)
    # It insists on a list of resources, even when it is given every path.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "resources.json").write_text(json.dumps({code: {**resources, "default_dependencies": {}}}))
        pipeline = classla.Pipeline(
            code,
            folder,
            choice.type,
            ",".join(entries),
            logging_level="ERROR",
            use_gpu=device != "cpu",
            pos_pretrain_path=pretrain,
            pos_model_path=pos,
            lemma_model_path=lemma,
        )
    return lambda paragraphs: [
        [Analysis(w.text, *(value or "_" for value in (w.lemma, w.xpos, w.upos, w.feats))) for w in sentence.words]
        for sentence in pipeline("\n".join(paragraphs)).sentences
    ]


def _stanza(choice: AnnotatorChoice, device: str) -> Callable[[list[str]], Sentences]:
    from classla_web.annotate.official.stanza import joined_analysis, stanza_pipeline

    pipeline = stanza_pipeline(choice.stanza_folder, choice.language.code, "tokenize,pos,lemma", torch.device(device))
    return lambda paragraphs: [
        [joined_analysis(token.text, token.words) for token in sentence.tokens]
        for sentence in pipeline("\n\n".join(paragraphs)).sentences
    ]


def stock_network(
    folder: Path, classifier: "TransformerClassifier", device: str
) -> Callable[[list[str]], NDArray[np.float32]]:
    """As X-GENRE's authors label corpora: in 32 bits, with texts padded to the longest of a thousand."""
    from classla_web.classify.transformer_network import load_transformer

    model = load_transformer(folder, torch.device(device))
    step = 4 if device == "cpu" else 64  # a thousand at once would need tens of gigabytes, and be no faster

    def probabilities(texts: list[str]) -> NDArray[np.float32]:
        inputs = classifier.tokeniser(
            [classifier.prepare(text) for text in texts],
            padding=True,
            truncation=True,
            max_length=classifier.max_subwords,
            return_tensors="pt",
        ).to(device)
        with torch.inference_mode():
            logits = [
                model(**{name: rows[start : start + step] for name, rows in inputs.items()}).logits
                for start in range(0, len(texts), step)
            ]
        result: NDArray[np.float32] = torch.cat(logits).softmax(1).cpu().numpy()
        return result

    return probabilities
