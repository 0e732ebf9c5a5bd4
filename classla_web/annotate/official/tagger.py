"""CLASSLA-Stanza's tagger, driven in batches of whole sentences."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad
from torch.nn.utils.rnn import PackedSequence

from classla_web.annotate.official import context_ends
from classla_web.annotate.official.word_encoder import WordEncoder
from classla_web.models.running import Rows, in_batches

# The architecture of every released model. The sizes are free.
_ARCHITECTURE = {
    "char": True,
    "pretrain": True,
    "share_hid": False,
    "char_num_layers": 1,
    "char_rec_dropout": 0,
}


class Tag(NamedTuple):
    xpos: str
    upos: str
    feats: str


class _FoldedHeads:
    """Classifiers that are bilinear in a UPOS embedding. For each UPOS they are one linear layer."""

    def __init__(self, scorers: Sequence[Any], upos_embeddings: Tensor, barred: Collection[int] = ()) -> None:
        self._width = max(scorer.W_bilin.out_features for scorer in scorers)
        embeddings = pad(upos_embeddings, (0, 1), value=1)
        weights, biases = [], []
        for scorer in scorers:
            folded = torch.einsum("ohe,ue->uho", scorer.W_bilin.weight, embeddings)
            bias = folded[:, -1] + scorer.W_bilin.bias
            bias[:, list(barred)] = -torch.inf
            spare = (0, self._width - bias.shape[1])
            weights.append(pad(folded[:, :-1], spare))
            biases.append(pad(bias, spare, value=-torch.inf))
        self._weights, self._biases = torch.cat(weights, 2).contiguous(), torch.cat(biases, 1)

    def choose(self, hidden: Tensor, tokens_per_upos: list[int]) -> Tensor:
        """Per token, each classifier's choice. The tokens are sorted by UPOS."""
        groups = zip(hidden.split(tokens_per_upos), self._weights, self._biases, strict=True)
        scores = torch.cat([rows @ weights + bias for rows, weights, bias in groups if len(rows)])
        return scores.view(len(hidden), -1, self._width).argmax(2)


class Tagger:
    def __init__(self, trainer: Any, pretrained_vocabulary: Any, device: torch.device) -> None:
        if unusual := [key for key, value in _ARCHITECTURE.items() if trainer.args[key] != value]:
            raise ValueError(f"it was trained with an unsupported {unusual[0]}")
        self._model = model = trainer.model.to(device).eval().requires_grad_(False)
        self._device = device
        self._tokens_per_batch = 8192 if device.type == "cpu" else 1 << 20
        self._encoder = WordEncoder(model, pretrained_vocabulary, device)
        # Punctuation and symbols are the tokeniser's to assign.
        self._barred_upos = sorted(trainer.postprocessor.closed_classes_upos)
        self._xpos = _FoldedHeads([model.xpos_clf], model.upos_emb.weight, trainer.postprocessor.closed_classes_xpos)
        self._feats = _FoldedHeads(model.ufeats_clf, model.upos_emb.weight)

    def tag(
        self, forms: Sequence[str], form_ids: NDArray[np.intp], sentence_ends: NDArray[np.int64]
    ) -> tuple[list[Tag], NDArray[np.intp]]:
        """The distinct tags, and each token's index among them. `form_ids` index `forms`."""
        vectors = self._encoder.encode(forms)
        ends = context_ends(sentence_ends)
        lengths = np.diff(ends, prepend=0)
        choices = np.empty((len(form_ids), 2 + len(self._model.ufeats_clf)), np.int16)

        def run(sentences: Rows) -> None:
            # An LSTM's packed order: every sentence's first token, then every second token, and so on.
            places, members = np.nonzero(np.arange(lengths[sentences[0]])[:, None] < lengths[sentences])
            tokens = (ends - lengths)[sentences][members] + places
            inputs = vectors[torch.as_tensor(form_ids[tokens], device=self._device)]
            contexts = self._contexts(PackedSequence(inputs, torch.as_tensor(np.bincount(places))), len(sentences))
            choices[tokens] = self._choose(contexts).cpu().numpy()

        in_batches(lengths, self._tokens_per_batch, run)
        as_bytes = choices.view(np.dtype((np.void, choices[0].nbytes)))[:, 0]
        _, examples, tag_ids = np.unique(as_bytes, return_index=True, return_inverse=True)
        vocabulary = self._model.vocab
        tags = [
            Tag(vocabulary["xpos"][xpos], vocabulary["upos"][upos], vocabulary["feats"][feats])
            for xpos, upos, *feats in choices[examples].tolist()
        ]
        return tags, tag_ids

    def _contexts(self, inputs: PackedSequence, sentence_count: int) -> Tensor:
        model = self._model
        initial = [
            state.expand(-1, sentence_count, -1).contiguous()
            for state in (model.taggerlstm_h_init, model.taggerlstm_c_init)
        ]
        contexts: Tensor = model.taggerlstm(inputs, None, initial)[0].data
        return contexts

    def _choose(self, contexts: Tensor) -> Tensor:
        """Per token: the numbers of its XPOS, its UPOS, and the value of each feature."""
        model = self._model
        upos_scores = model.upos_clf(model.upos_hid(contexts).relu_())
        # The other heads see the likeliest UPOS even when it is barred.
        likeliest = upos_scores.argmax(1)
        upos_scores[:, self._barred_upos] = -torch.inf
        order = likeliest.argsort(stable=True)
        counts = likeliest.bincount(minlength=upos_scores.shape[1]).tolist()
        contexts = contexts[order]
        columns = [
            self._xpos.choose(model.xpos_hid(contexts).relu_(), counts),
            upos_scores.argmax(1, keepdim=True)[order],
            self._feats.choose(model.ufeats_hid(contexts).relu_(), counts),
        ]
        return torch.cat(columns, 1)[order.argsort()]
