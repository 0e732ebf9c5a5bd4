"""classla, Stanza and transformers run in the usual way, for `models verify` to compare with."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from classla_web.classify.transformer import TransformerClassifier, load_tokeniser, load_transformer
from classla_web.document import Labels, Word, entity_spans, entity_tags
from classla_web.errors import ClasslaWebError
from classla_web.nlp.choice import AnnotatorChoice

# Its own requirements would replace torch with a release too old for today's GPUs. It runs on current ones.
INSTALL_CLASSLA = "pip install --no-deps classla==2.2.3"


Sentences = list[list[Word]]


def stock_annotator(choice: AnnotatorChoice, device: str) -> Callable[[list[str]], Sentences]:
    """A function from paragraphs to their sentences, in one call of the library's pipeline."""
    return _stanza(choice, device) if choice.kind == "stanza" else _classla(choice, device)


def _classla(choice: AnnotatorChoice, device: str) -> Callable[[list[str]], Sentences]:
    try:
        import classla
    except ModuleNotFoundError as error:
        raise ClasslaWebError(f"Comparing with stock classla needs {error.name}. Run: {INSTALL_CLASSLA}") from error

    code = choice.language.classla
    paths = {model.kind: str(model.path) for model in choice.models}
    pretrain = paths.pop("pretrain")
    tokeniser = {
        "library": choice.language.tokeniser_library(choice.type).removesuffix("-tokeniser"),
        "type": "nonstandard" if choice.type == "nonstandard" else "standard",
    }
    entries: dict[str, dict[str, str]] = {"tokenize": tokeniser} | {processor: {} for processor in paths}
    resources = {processor: {choice.type: entry} for processor, entry in entries.items()}
    options = {f"{processor}_model_path": path for processor, path in paths.items()}
    options |= {f"{processor}_pretrain_path": pretrain for processor in paths.keys() & {"pos", "depparse"}}
    # It insists on a list of resources, even when it is given every path.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "resources.json").write_text(json.dumps({code: {**resources, "default_dependencies": {}}}))
        pipeline = classla.Pipeline(
            code, folder, choice.type, ",".join(entries), logging_level="ERROR", use_gpu=device != "cpu", **options
        )

    def words(sentence: Any) -> list[Word]:
        entities: list[Any] = [None] * len(sentence.words)
        if "ner" in paths:  # an I- that continues nothing is a B- in a corpus
            tags = Labels.of([token.ner if "-" in token.ner else "O" for token in sentence.tokens])
            entities = entity_tags(entity_spans(tags, np.array([len(entities)])), len(entities)).per_token()
        return [
            Word(
                w.text,
                w.lemma or "_",
                w.xpos or "_",
                w.upos or "_",
                w.feats or "_",
                w.head if "depparse" in paths else None,
                w.deprel if "depparse" in paths else None,
                entity,
            )
            for w, entity in zip(sentence.words, entities, strict=True)
        ]

    return lambda paragraphs: list(map(words, pipeline("\n".join(paragraphs)).sentences))


def _stanza(choice: AnnotatorChoice, device: str) -> Callable[[list[str]], Sentences]:
    from classla_web.annotate.official.stanza import joined_analysis, stanza_pipeline

    pipeline = stanza_pipeline(choice.stanza_folder, choice.language.code, "tokenize,pos,lemma", torch.device(device))
    return lambda paragraphs: [
        [Word(*joined_analysis(token.text, token.words)) for token in sentence.tokens]
        for sentence in pipeline("\n\n".join(paragraphs)).sentences
    ]


def stock_network(
    folder: Path, classifier: TransformerClassifier, device: str
) -> Callable[[list[str]], NDArray[np.float32]]:
    """As X-GENRE's authors label corpora: in 32 bits, with texts padded to the longest of a thousand."""
    model, tokeniser = load_transformer(folder, device), load_tokeniser(folder)
    step = 4 if device == "cpu" else 64  # a thousand at once would need tens of gigabytes, and be no faster

    def probabilities(texts: list[str]) -> NDArray[np.float32]:
        inputs = tokeniser(
            [classifier.beginning(text) for text in texts],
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
