"""CLASSLA-Stanza's lemmatiser. Its network spells out a lemma only where nothing else decides it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from classla.models.common.seq2seq_constant import EOS, EOS_ID, PAD_ID, SOS, SOS_ID
from classla.models.lemma.edit import EDIT_TO_ID
from torch import Tensor
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from classla_web.models.running import Rows, in_batches

_ARCHITECTURE = {"dict_only": False, "ensemble_dict": True, "beam_size": 1}
_UNDECIDED = object()
_SPELL_OUT = EDIT_TO_ID["none"]


class Lemmatiser:
    def __init__(self, trainer: Any, device: torch.device) -> None:
        if unusual := [key for key, value in _ARCHITECTURE.items() if trainer.args[key] != value]:
            raise ValueError(f"it was trained with an unsupported {unusual[0]}")
        self._trainer, self._device = trainer, device
        self._model = trainer.model.to(device).eval()
        self._characters_per_batch = 8192 if device.type == "cpu" else 1 << 18

    def lemmas(self, words: Sequence[tuple[str, str]]) -> list[str]:
        """The lemma of each (form, XPOS)."""
        lemmas = self._trainer.ensemble([(form.lower(), xpos) for form, xpos in words], [_UNDECIDED] * len(words))
        unknown = [number for number, lemma in enumerate(lemmas) if lemma is _UNDECIDED]

        def run(rows: Rows) -> None:
            numbers = [unknown[row] for row in rows.tolist()]
            for number, lemma in zip(numbers, self._predict([words[n] for n in numbers]), strict=True):
                lemmas[number] = lemma

        in_batches(np.array([len(words[n][0]) for n in unknown], np.intp), self._characters_per_batch, run)
        return [lemma or "_" for lemma in lemmas]

    def _predict(self, words: list[tuple[str, str]]) -> list[str]:
        """`words` come longest first."""
        model, vocabulary = self._model, self._trainer.vocab
        spellings = [vocabulary["char"].map([SOS, *form, EOS]) for form, _ in words]
        padded = [spelling + [PAD_ID] * (len(spellings[0]) - len(spelling)) for spelling in spellings]
        inputs = model.embedding(torch.tensor(padded, device=self._device))
        lengths = torch.tensor([len(spelling) + model.use_pos for spelling in spellings])
        if model.use_pos:
            tags = torch.tensor(vocabulary["pos"].map(xpos for _, xpos in words), device=self._device)
            inputs = torch.cat([model.pos_embedding(tags)[:, None], inputs], 1)
        packed, final_states = model.encoder(pack_padded_sequence(inputs, lengths, batch_first=True))
        context = pad_packed_sequence(packed, batch_first=True)[0]
        hidden, cell = (torch.cat([state[-1], state[-2]], 1) for state in final_states)
        padding = (torch.arange(context.shape[1]) >= lengths[:, None]).to(self._device)
        edits = model.edit_clf(hidden).argmax(1).tolist() if model.edit else [_SPELL_OUT] * len(words)
        spelt = self._spell([edit == _SPELL_OUT for edit in edits], [hidden, cell, context, padding])
        lemmas: list[str] = self._trainer.postprocess([form for form, _ in words], spelt, edits)
        return lemmas

    def _spell(self, wanted: list[bool], state: list[Tensor]) -> list[str]:
        """Greedy decoding, in which a word leaves the batch as soon as it ends."""
        model, alphabet = self._model, self._trainer.vocab["char"]
        spelt = [""] * len(wanted)
        words = torch.arange(len(wanted), device=self._device)
        going, latest = torch.tensor(wanted, device=self._device), torch.full_like(words, SOS_ID)
        for _ in range(model.max_dec_len):
            if not going.all():
                kept = going.nonzero()[:, 0]
                words, latest, *state = (tensor[kept] for tensor in (words, latest, *state))
            if not len(words):
                break
            scores, state[:2] = model.decode(model.embedding(latest[:, None]), *state)
            latest = scores[:, 0].argmax(1)
            going = latest != EOS_ID
            for word, character in zip(words.tolist(), latest.tolist(), strict=True):
                if character != EOS_ID:
                    spelt[word] += alphabet.id2unit(character)
        return spelt
