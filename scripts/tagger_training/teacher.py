"""What a teacher sees and the tagger does not: each word in its sentence, as frozen XLM-RoBERTa reads it."""

from collections.abc import Sequence

import torch
import transformers
from classifier_vectors import REPOSITORY, REVISION
from torch import Tensor, nn

from .treebanks import Sentence

LAYERS = 6  # the middle of the model knows most of grammar
_SUBWORDS_PER_BATCH = 2048


class Encoder:
    def __init__(self) -> None:
        self._tokeniser = transformers.AutoTokenizer.from_pretrained(REPOSITORY, revision=REVISION)
        self._model = transformers.AutoModel.from_pretrained(
            REPOSITORY, revision=REVISION, num_hidden_layers=LAYERS, add_pooling_layer=False
        )
        # On a CPU only the linear layers gain from 16 bits.
        for layer in self._model.modules():
            if isinstance(layer, nn.Linear):
                layer.bfloat16()
                layer.register_forward_pre_hook(lambda _, inputs: inputs[0].bfloat16())
                layer.register_forward_hook(lambda _, __, output: output.float())

    @torch.no_grad()
    def __call__(self, sentences: Sequence[Sentence]) -> Tensor:
        """Per word: the states of its first and its last subword."""
        forms = [[word.form for word in sentence] for sentence in sentences]
        encodings = self._tokeniser(forms, is_split_into_words=True, truncation=True).encodings
        starts = torch.tensor([0, *map(len, forms)]).cumsum(0).tolist()
        vectors = torch.zeros(starts[-1], 2 * self._model.config.hidden_size, dtype=torch.bfloat16)
        waiting = sorted(range(len(forms)), key=lambda number: -len(encodings[number]))
        while waiting:
            size = _SUBWORDS_PER_BATCH // len(encodings[waiting[0]])
            batch, waiting = waiting[:size], waiting[size:]
            padded = self._tokeniser.pad({"input_ids": [encodings[n].ids for n in batch]}, return_tensors="pt")
            for number, states in zip(batch, self._model(**padded).last_hidden_state, strict=True):
                # A word that was cut off or has no subword gets the state of the whole sentence.
                spans = [encodings[number].word_to_tokens(word) or (0, 1) for word in range(len(forms[number]))]
                first_and_last = torch.tensor(spans) - torch.tensor([0, 1])
                vectors[starts[number] : starts[number + 1]] = states[first_and_last].flatten(1)
        return vectors
