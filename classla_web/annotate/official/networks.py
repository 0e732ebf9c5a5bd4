"""CLASSLA-Stanza's four networks, from numbers to numbers. They may run in a GPU's server, so they see no string.

What depends on a word alone is computed once per distinct word.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import linear, logsigmoid, pad, softplus
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence

from classla_web.annotate.official import by_position
from classla_web.annotate.official.checkpoints import END, PAD, START, Spellings
from classla_web.annotate.official.layers import Arcs
from classla_web.store.prepared import Ids, Prepared
from classla_web.store.running import in_batches, one_thread, sent


class _Sizes(NamedTuple):
    """Of a batch, with its padding."""

    words: int
    tokens: int
    characters: int
    paired_tokens: int


_ON_CPU, _ON_GPU = _Sizes(2048, 8192, 8192, 512), _Sizes(1 << 15, 1 << 19, 1 << 19, 1 << 13)


class _Network:
    def __init__(self, device: torch.device, model: Prepared, *others: Prepared) -> None:
        self._device, self._options = device, model.description
        self._sizes = _ON_CPU if device.type == "cpu" else _ON_GPU
        arrays = {name: array for each in (model, *others) for name, array in each.arrays().items()}
        self._weights = {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}
        names = (name.removesuffix(".weight_ih_l0") for name in arrays if name.endswith(".weight_ih_l0"))
        self._lstms = {name: self._lstm(name) for name in names if not name.startswith("charmodel")}

    def _lstm(self, name: str) -> Any:
        weights = {key.rpartition(".")[2]: value for key, value in self._weights.items() if key.startswith(f"{name}.")}
        inputs, width = weights["weight_ih_l0"].shape[1], weights["weight_hh_l0"].shape[1]
        lstm = torch.nn.LSTM(inputs, width, len(weights) // 8, bidirectional=True)
        lstm.load_state_dict(weights, assign=True)
        return lstm.to(self._device).eval()  # on a GPU this lays the weights out for cuDNN

    def _sent(self, array: NDArray[Any]) -> Tensor:
        return sent(array, self._device)

    def _linear(self, name: str, inputs: Tensor) -> Tensor:
        return linear(inputs, self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias"))

    def _embedded(self, name: str, ids: Ids) -> Tensor:
        return self._weights[f"{name}.weight"][self._sent(ids)]

    def _spelt(self, spellings: Spellings, backwards: bool = False) -> Tensor:
        """Per word: the character LSTM's attention-weighted sum, or its last state if it has no attention."""
        lstm, suffix = "charmodel.charlstm.lstm", "_l0_reverse" if backwards else "_l0"
        by_input, by_state, *biases = (
            self._weights[f"{lstm}.{name}{suffix}"] for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        gates_by_character = linear(self._weights["charmodel.char_emb.weight"], by_input, biases[0] + biases[1])
        has_attention = "charmodel.char_attn.weight" in self._weights
        ends = spellings.lengths.cumsum()
        firsts, step = (ends - 1, -1) if backwards else (ends - spellings.lengths, 1)
        vectors = by_state.new_empty(len(ends), by_state.shape[1])

        def run(words: Ids) -> None:
            plan = _prefix_tree(spellings.characters, firsts[words], step, spellings.lengths[words])
            parts = iter(self._sent(np.concatenate(plan)).split([len(part) for part in plan]))
            hidden, cell = (self._weights[f"charmodel.charlstm_{kind}_init"][int(backwards)] for kind in "hc")
            total, batch = torch.zeros_like(hidden), vectors[int(words[0]) : int(words[-1]) + 1]
            for parents, added, ending, their_prefixes in zip(parts, parts, parts, parts, strict=True):
                gates = gates_by_character[added].addmm_(hidden[parents], by_state.T)
                write, keep, candidate, show = gates.chunk(4, 1)
                cell = cell[parents].mul_(keep.sigmoid()).addcmul_(write.sigmoid(), candidate.tanh())
                hidden = show.sigmoid().mul_(cell.tanh())
                if has_attention:
                    total = total[parents].addcmul_(hidden, self._linear("charmodel.char_attn", hidden).sigmoid_())
                if len(ending):
                    batch.index_copy_(0, ending, (total if has_attention else hidden)[their_prefixes])

        in_batches(np.ones(len(ends), np.intp), self._sizes.words, run)
        return vectors

    def _in_context(
        self, lstm: str, vectors: Tensor, word_ids: Ids, lengths: Ids, use: Callable[[Tensor, Ids, Ids], None]
    ) -> None:
        """Calls `use` per batch, with its tokens' vectors in packed order, those tokens, and its sentences."""
        starts = lengths.cumsum() - lengths

        def run(sentences: Ids) -> None:
            positions, members = by_position(lengths[sentences])
            tokens = starts[sentences][members] + positions
            hidden, steps = vectors[self._sent(word_ids[tokens])], torch.from_numpy(np.bincount(positions))
            initial = [self._weights[f"{lstm}_{kind}_init"].expand(-1, len(sentences), -1) for kind in "hc"]

            def read(name: str, inputs: Tensor, states: slice) -> Any:
                first = tuple(state[states].contiguous() for state in initial)
                return self._lstms[name](PackedSequence(inputs, steps), first)[0].data

            if f"{lstm}.lstm" in self._lstms:
                hidden = read(f"{lstm}.lstm", hidden, slice(None))
            else:  # each layer has a highway around it
                for layer in range(len(initial[0]) // 2):
                    gate, highway = (self._linear(f"{lstm}.{name}.{layer}", hidden) for name in ("gate", "highway"))
                    hidden = read(f"{lstm}.lstm.{layer}.lstm", hidden, slice(2 * layer, 2 * layer + 2))
                    hidden = hidden.addcmul(gate.sigmoid_(), highway.tanh_())
            use(hidden, tokens, sentences)

        in_batches(lengths, self._sizes.tokens, run)


def _prefix_tree(characters: Ids, firsts: Ids, step: int, lengths: Ids) -> list[Ids]:
    """Words share their beginnings, which an LSTM need read only once. Four arrays per length of prefix:

    each distinct prefix's parent and last character; the words that end here, and which prefix each is.
    """
    plan: list[Ids] = []
    alphabet_size = characters.max() + 1
    unfinished, prefixes = np.arange(len(lengths)), np.zeros(len(lengths), np.intp)
    for position in range(lengths.max()):
        extended = prefixes * alphabet_size + characters[firsts[unfinished] + step * position]
        distinct, prefixes = np.unique(extended, return_inverse=True)
        ending = lengths[unfinished] == position + 1
        plan += [*np.divmod(distinct, alphabet_size), unfinished[ending], prefixes[ending]]
        unfinished, prefixes = unfinished[~ending], prefixes[~ending]
    return plan


class Tagger(_Network):
    @one_thread()
    def __call__(self, words: dict[str, Ids], spellings: Spellings, word_ids: Ids, lengths: Ids) -> NDArray[np.int16]:
        """Per token: the numbers of its XPOS, its UPOS, and the value of each feature."""
        parts = [
            self._embedded("word_emb", words["word"]),
            self._linear("trans_pretrained", self._embedded("pretrained", words["pretrained"])),
            self._linear("trans_char", self._spelt(spellings)),
        ]
        choices = np.empty((len(word_ids), 2 + self._weights["ufeats.bias"].shape[1]), np.int16)

        def use(contexts: Tensor, tokens: Ids, _: Ids) -> None:
            choices[tokens] = self._choose(contexts).to(torch.int16).cpu().numpy()

        self._in_context("taggerlstm", torch.cat(parts, 1), word_ids, lengths, use)
        return choices

    def _choose(self, contexts: Tensor) -> Tensor:
        upos_scores = self._linear("upos_clf", self._linear("upos_hid", contexts).relu_())
        # The other heads see the likeliest UPOS even when it is barred.
        likeliest = upos_scores.argmax(1)
        order = likeliest.argsort(stable=True)
        counts = likeliest.bincount(minlength=upos_scores.shape[1]).tolist()
        contexts = contexts[order]

        def choose(head: str) -> Tensor:
            matrices, biases = self._weights[f"{head}.weight"], self._weights[f"{head}.bias"]
            groups = zip(self._linear(f"{head}_hid", contexts).relu_().split(counts), matrices, biases, strict=True)
            scores = [bias.flatten().addmm(rows, matrix) for rows, matrix, bias in groups if len(rows)]
            return torch.cat(scores).unflatten(1, biases.shape[1:]).argmax(2)

        upos = (upos_scores + self._weights["upos.barred"]).argmax(1, keepdim=True)
        return torch.cat([choose("xpos"), upos[order], choose("ufeats")], 1)[order.argsort()]


class Lemmatiser(_Network):
    @one_thread()
    def __call__(self, spellings: Spellings, tags: Ids) -> tuple[Ids, NDArray[np.int16]]:
        """Per word: the edit that gives its lemma; and if that is 0, the lemma's characters up to an END."""
        starts = spellings.lengths.cumsum() - spellings.lengths
        edits = np.zeros(len(tags), np.intp)
        lemmas = np.full((len(tags), self._options["max_dec_len"] + 1), END, np.int16)

        def run(words: Ids) -> None:
            lengths = spellings.lengths[words]
            characters = np.full((len(words), lengths[0] + 2), PAD)
            rows, positions = np.nonzero(np.arange(lengths[0]) < lengths[:, None])
            characters[rows, positions + 1] = spellings.characters[starts[words][rows] + positions]
            characters[:, 0], characters[np.arange(len(words)), lengths + 1] = START, END
            inputs, lengths = self._embedded("embedding", characters), lengths + 2
            if "pos_embedding.weight" in self._weights:
                inputs, lengths = (
                    torch.cat([self._embedded("pos_embedding", tags[words, None]), inputs], 1),
                    lengths + 1,
                )
            packed, last = self._lstms["encoder"](pack_padded_sequence(inputs, torch.from_numpy(lengths), True))
            hidden, cell = (torch.cat([state[-1], state[-2]], 1) for state in last)
            padding = self._sent(np.arange(lengths[0]) >= lengths[:, None])
            if "edit_clf.0.weight" in self._weights:
                scores = self._linear("edit_clf.2", self._linear("edit_clf.0", hidden).relu_())
                edits[words] = scores.argmax(1).cpu().numpy()
            self._spell(lemmas, words, edits[words] == 0, [hidden, cell, pad_packed_sequence(packed, True)[0], padding])

        in_batches(spellings.lengths, self._sizes.characters, run)
        return edits, lemmas

    def _spell(self, lemmas: NDArray[np.int16], words: Ids, going: NDArray[np.bool_], state: list[Tensor]) -> None:
        """Greedy decoding, in which a word leaves the batch as soon as it ends."""
        weights = [
            self._weights[f"decoder.lstm_cell.{name}"] for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        ]
        latest = self._sent(np.full(len(words), START))
        for position in range(self._options["max_dec_len"]):
            if not going.any():
                return
            if not going.all():
                words, kept = words[going], self._sent(np.flatnonzero(going))
                latest, *state = (tensor[kept] for tensor in (latest, *state))
            state[:2] = torch.lstm_cell(self._weights["embedding.weight"][latest], state[:2], *weights)
            hidden, _, context, padding = state
            attention = context @ self._linear("decoder.attention_layer.linear_in", hidden)[:, :, None]
            attended = attention[:, :, 0].masked_fill_(padding, -torch.inf).softmax(1)[:, None] @ context
            output = self._linear("decoder.attention_layer.linear_out", torch.cat([attended[:, 0], hidden], 1))
            latest = self._linear("dec2vocab", output.tanh_()).argmax(1)
            lemmas[words, position] = latest.cpu().numpy()
            going = lemmas[words, position] != END


class Parser(_Network):
    @one_thread()
    def __call__(self, words: dict[str, Ids], spellings: Spellings, word_ids: Ids, lengths: Ids) -> list[Arcs]:
        """Every sentence begins with the root."""
        features = (self._embedded(f"ufeats_emb.{number}", ids) for number, ids in enumerate(words["feats"].T))
        parts = [
            self._linear("trans_pretrained", self._embedded("pretrained", words["pretrained"])),
            self._embedded("word_emb", words["word"]),
            self._embedded("lemma_emb", words["lemma"]),
            self._embedded("upos_emb", words["upos"]) + self._embedded("xpos_emb", words["xpos"]),
            sum(features, start=next(features)),
            self._linear("trans_char", self._spelt(spellings)),
        ]
        found: dict[int, list[Arcs]] = {}

        def use(contexts: Tensor, _: Ids, sentences: Ids) -> None:
            counts = np.bincount(by_position(lengths[sentences])[0])
            step_starts = counts.cumsum() - counts
            arcs = found[sentences[0]] = []  # a batch that is tried again replaces what it left

            def run(rows: Ids) -> None:
                present = np.arange(lengths[sentences[rows[0]]]) < lengths[sentences[rows], None]
                padded = contexts[self._sent((step_starts[: present.shape[1]] + rows[:, None]) * present)]
                scores = self._arc_scores(padded).masked_fill_(self._sent(~present[:, None]), -torch.inf)
                relations = self._pair_scores("deprel", padded).argmax(2).to(torch.int16)
                arcs.append(Arcs(sentences[rows], scores.cpu().numpy(), relations.cpu().numpy()))

            in_batches(lengths[sentences], self._sizes.paired_tokens, run, shortest_share=0.6)

        self._in_context("parserlstm", torch.cat(parts, 1), word_ids, lengths, use)
        return [arcs for batch in found.values() for arcs in batch]

    def _arc_scores(self, contexts: Tensor) -> Tensor:
        scores = self._pair_scores("unlabeled", contexts)[:, :, 0]
        positions = torch.arange(contexts.shape[1], dtype=scores.dtype, device=self._device)
        offsets = positions - positions[:, None]
        if "linearization.W1.weight" in self._weights:
            scores += logsigmoid(self._pair_scores("linearization", contexts)[:, :, 0] * offsets.sign())
        if "distance.W1.weight" in self._weights:
            expected = 1 + softplus(self._pair_scores("distance", contexts)[:, :, 0])
            scores -= ((offsets.abs() - expected) ** 2 / 2 + 1).log()
        return scores.masked_fill_(offsets == 0, -torch.inf)

    def _pair_scores(self, scorer: str, contexts: Tensor) -> Tensor:
        """By sentence, dependent, label and head."""
        dependents, heads = (pad(self._linear(f"{scorer}.W{n}", contexts).relu_(), (0, 1), value=1) for n in (1, 2))
        # classla reads these weights in another shape than the one that it stores them in.
        halfway = dependents @ self._weights[f"{scorer}.scorer.W_bilin.weight"].flatten(1)
        scores = halfway.view(len(heads), -1, heads.shape[2]) @ heads.transpose(1, 2)
        return scores.view(len(heads), heads.shape[1], -1, heads.shape[1])


class EntityRecogniser(_Network):
    @one_thread()
    def __call__(self, words: Ids, spellings: Spellings, word_ids: Ids, lengths: Ids) -> NDArray[np.float32]:
        """Per token: the score of each tag."""
        parts = [self._embedded("word_emb", words), self._spelt(spellings), self._spelt(spellings, backwards=True)]
        vectors = torch.cat(parts, 1)
        if "input_transform.weight" in self._weights:
            vectors = self._linear("input_transform", vectors)
        scores = np.empty((len(word_ids), len(self._weights["tag_clf.bias"])), np.float32)

        def use(contexts: Tensor, tokens: Ids, _: Ids) -> None:
            scores[tokens] = self._linear("tag_clf", contexts).cpu().numpy()

        self._in_context("taggerlstm", vectors, word_ids, lengths, use)
        return scores


def load_networks(models: dict[str, Prepared], device: torch.device) -> dict[str, Callable[..., Any]]:
    """By the kind of checkpoint, as `models` is."""
    networks: dict[str, Callable[..., Any]] = {
        "pos": Tagger(device, models["pos"], models["pretrain"]),
        "lemma": Lemmatiser(device, models["lemma"]),
    }
    if "depparse" in models:
        networks["depparse"] = Parser(device, models["depparse"], models["pretrain"])
    if "ner" in models:
        networks["ner"] = EntityRecogniser(device, models["ner"])
    return networks
