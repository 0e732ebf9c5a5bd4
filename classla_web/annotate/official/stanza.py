"""Stanza's tokeniser, tagger and lemmatiser, for languages that CLASSLA-Stanza lacks.

A token that stands for several words, such as Catalan "del", stays one token, so the text is kept.
Its words are tagged apart, and their lemmas and tags are joined with +.
"""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import stanza
import torch

from classla_web.annotate.official import context_ends
from classla_web.document import Analysis, Annotation, Tokens
from classla_web.store.prepared import Ids, loading
from classla_web.store.running import in_batches, one_thread

_TOKENS_PER_BATCH = 1 << 16  # Stanza cuts these further itself
_LONGEST_WORD = 200  # it pads every word of a batch to the longest; a longer one is tagged by its beginning


@dataclass(slots=True)
class ExpandedTokens(Tokens):
    words: dict[int, list[str]] = field(kw_only=True)  # by token: its words, where they differ from it


def stanza_pipeline(folder: Path, code: str, processors: str, device: torch.device, **options: Any) -> Any:
    with loading(folder, f"Stanza's models for {code}"):
        return stanza.Pipeline(
            code,
            str(folder),
            processors=processors,
            device=str(device),
            download_method=None,
            logging_level="ERROR",
            **options,
        )


class StanzaTokeniser:
    def __init__(self, folder: Path, code: str) -> None:
        self._pipeline = stanza_pipeline(folder, code, "tokenize", torch.device("cpu"))

    def tokenise(self, paragraphs: Iterable[str]) -> Tokens:
        with one_thread():
            documents = self._pipeline.bulk_process(list(paragraphs))
        forms: list[str] = []
        glued: list[bool] = []
        words, sentence_ends, paragraph_ends = {}, [], []
        for document in documents:
            for sentence in document.sentences:
                for token in sentence.tokens:
                    # By position, since Stanza replaces a long token with <UNK>.
                    form = document.text[token.start_char : token.end_char]
                    if len(token.words) > 1 and len(form) <= _LONGEST_WORD:
                        words[len(forms)] = [word.text for word in token.words]
                    forms.append(form)
                    glued.append(document.text[token.end_char : token.end_char + 1] not in ("", " "))
                sentence_ends.append(len(forms))
            paragraph_ends.append(len(sentence_ends))
        ends = np.array(sentence_ends, np.int64), np.array(paragraph_ends, np.int64)
        return ExpandedTokens(forms, np.array(glued, np.bool_), *ends, words=words)


class StanzaAnnotator:
    def __init__(self, folder: Path, code: str, device: torch.device) -> None:
        self._pipeline = stanza_pipeline(folder, code, "tokenize,pos,lemma", device, tokenize_pretokenized=True)
        self._lock = threading.Lock()  # its models keep state while they run

    def annotate(self, tokens: Tokens) -> Annotation:
        expansions = tokens.words if isinstance(tokens, ExpandedTokens) else {}
        words = [expansions.get(index) or [form[:_LONGEST_WORD]] for index, form in enumerate(tokens.forms)]
        sentences = [range(*bounds) for bounds in pairwise([0, *context_ends(tokens.sentence_ends).tolist()])]
        numbers: dict[Analysis, int] = {}
        analysis_ids = np.empty(len(words), np.intp)

        def run(rows: Ids) -> None:
            batch = [sentences[row] for row in rows.tolist()]
            document = self._pipeline([[word for index in indices for word in words[index]] for indices in batch])
            tagged = document.iter_words()
            for index in (index for indices in batch for index in indices):
                analysis = joined_analysis(tokens.forms[index], [next(tagged) for _ in words[index]])
                analysis_ids[index] = numbers.setdefault(analysis, len(numbers))

        with self._lock:
            in_batches(np.array([len(indices) for indices in sentences], np.intp), _TOKENS_PER_BATCH, run)
        return Annotation(tokens, list(numbers), analysis_ids)


def joined_analysis(form: str, words: list[Any]) -> Analysis:
    """One token's analysis from those of its words. Of two values for a feature, the first word's stands."""
    lemma, xpos, upos = ("+".join(getattr(word, name) or "_" for word in words) for name in ("lemma", "xpos", "upos"))
    features: dict[str, str] = {}
    for feature in (feature for word in words if word.feats for feature in word.feats.split("|")):
        features.setdefault(feature.partition("=")[0], feature)
    feats = "|".join(features.values() if len(words) == 1 else sorted(features.values(), key=str.lower))
    return Analysis(form, form if len(form) > _LONGEST_WORD else lemma, xpos, upos, feats or "_")
