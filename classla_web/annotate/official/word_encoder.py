"""The input vectors of CLASSLA-Stanza's tagger, which depend on the word form alone."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor

from classla_web.models.running import Rows, in_batches


class WordEncoder:
    def __init__(self, model: Any, pretrained_vocabulary: Any, device: torch.device) -> None:
        self._model, self._pretrained_vocabulary, self._device = model, pretrained_vocabulary, device
        self._forms_per_batch = 2048 if device.type == "cpu" else 32_768
        lstm = model.charmodel.charlstm.lstm
        # What each character adds to the gates is known in advance.
        self._gates_by_character = (
            model.charmodel.char_emb.weight @ lstm.weight_ih_l0.T + lstm.bias_ih_l0 + lstm.bias_hh_l0
        )
        self._recurrent_weights = lstm.weight_hh_l0.T.contiguous()

    def encode(self, forms: Sequence[str]) -> Tensor:
        """One row per form. Sorted forms are cheapest, as neighbours then share their beginnings."""
        model = self._model
        vectors = torch.empty(len(forms), model.taggerlstm.input_size, device=self._device)

        def run(rows: Rows) -> None:
            batch = [forms[row] for row in rows.tolist()]
            parts = [
                model.word_emb(self._tensor(model.vocab["word"].map(batch))),
                model.trans_pretrained(model.pretrained_emb(self._tensor(self._pretrained_vocabulary.map(batch)))),
                model.trans_char(self._spellings(batch)),
            ]
            vectors[self._tensor(rows)] = torch.cat(parts, 1)

        in_batches(np.ones(len(forms), np.intp), self._forms_per_batch, run)
        return vectors

    def _spellings(self, forms: list[str]) -> Tensor:
        """The character LSTM's attention-weighted sum. It reads left to right, so each prefix is run once."""
        model, alphabet_size = self._model.charmodel, len(self._gates_by_character)
        characters = np.array(self._model.vocab["char"].map(chain.from_iterable(forms)))
        lengths = np.array([len(form) for form in forms])
        starts = lengths.cumsum() - lengths
        # One row per distinct prefix of the current length, beginning with the empty one.
        hidden, cell = model.charlstm_h_init[0], model.charlstm_c_init[0]
        total = torch.zeros_like(hidden)
        spellings: Tensor = hidden.new_empty(len(forms), hidden.shape[1])
        unfinished, prefixes = np.arange(len(forms)), np.zeros(len(forms), np.intp)
        for place in range(lengths.max()):
            extended = prefixes * alphabet_size + characters[starts[unfinished] + place]
            distinct, prefixes = np.unique(extended, return_inverse=True)
            parents, added = self._tensor(np.stack(np.divmod(distinct, alphabet_size)))
            gates = self._gates_by_character[added] + hidden[parents] @ self._recurrent_weights
            write, keep, candidate, show = gates.chunk(4, 1)
            cell = keep.sigmoid() * cell[parents] + write.sigmoid() * candidate.tanh()
            hidden = show.sigmoid() * cell.tanh()
            total = total[parents] + hidden * model.char_attn(hidden).sigmoid()
            ending = lengths[unfinished] == place + 1
            if ending.any():
                spellings[self._tensor(unfinished[ending])] = total[self._tensor(prefixes[ending])]
                unfinished, prefixes = unfinished[~ending], prefixes[~ending]
        return spellings

    def _tensor(self, numbers: Any) -> Tensor:
        return torch.as_tensor(numbers, device=self._device)
