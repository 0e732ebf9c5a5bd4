"""The teacher for a GPU: one encoder, fine-tuned for tags, trees and entities in all of a recipe's languages."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from classla_web.annotate.compact.word_features import word_features
from classla_web.document import Indices, indices_of_runs
from classla_web.errors import ClasslaWebError
from classla_web.train.dataset import Dataset
from classla_web.train.network import DEVICE, parts_matrix, two_best
from classla_web.train.optimising import batches, padded_batches
from classla_web.train.recipes import MOST_GUIDELINES, MOST_STYLES
from classla_web.train.schedule import Schedule
from classla_web.train.text import UNLABELLED, Text

EPOCHS, FEWEST_STEPS, ENCODER_RATE, HEAD_RATE = 6, 1500, 5e-5, 8e-4
MOST_EPOCHS, WARM_UP = 40, 0.06
SUBWORDS_PER_STEP, SUBWORDS_PER_LABELLING = 7000, 50_000
MOST_SUBWORDS, MOST_PIECES = 510, 8  # of a sentence, and of a word
BEGIN, PADDING, END, UNKNOWN = range(4)
BUCKETS, REACH, WIDTH = 1 << 18, 32, 768


def load_encoder(folder: Path, most_layers: int | None = None) -> tuple[Tokenizer, nn.Module]:
    try:
        config = transformers.XLMRobertaConfig.from_json_file(folder / "config.json")
        if config.model_type != "xlm-roberta":
            raise ValueError(f"its type is {config.model_type}")
        config.num_hidden_layers = min(config.num_hidden_layers, most_layers or config.num_hidden_layers)
        model = transformers.XLMRobertaModel.from_pretrained(
            folder, config=config, add_pooling_layer=False, dtype=torch.float32, use_safetensors=True
        )
        return Tokenizer.from_str((folder / "tokenizer.json").read_text(encoding="utf-8")), model
    except (OSError, ValueError) as error:
        raise ClasslaWebError(
            f"{folder}: no XLM-RoBERTa model ({error}). It needs config.json, tokenizer.json and model.safetensors."
        ) from error


def subwords_of(tokeniser: Tokenizer, text: Text) -> tuple[Indices, Indices]:
    """The ids of all the text's subwords, and how many each token has."""
    half = MOST_PIECES // 2
    whole = (encoding.ids for encoding in tokeniser.encode_batch_fast(text.forms, add_special_tokens=False))
    pieces = [ids[:half] + ids[-half:] if len(ids) > MOST_PIECES else ids or [UNKNOWN] for ids in whole]
    counts = np.array(list(map(len, pieces)))
    starts, sizes = (counts.cumsum() - counts)[text.words], counts[text.words]
    return np.array([piece for ids in pieces for piece in ids])[indices_of_runs(starts, sizes)], sizes


def _picked(states: Tensor, indices: Tensor) -> Tensor:
    """[sentence, token]: the state at that index of the same sentence."""
    firsts = torch.arange(len(states), device=states.device)[:, None] * states.shape[1]
    return states.flatten(0, 1).index_select(0, (firsts + indices).flatten()).unflatten(0, indices.shape)


class Material:
    """Texts on the device. Each is by the number of its pack among `datasets`."""

    def __init__(self, texts: dict[int, Text], tokeniser: Tokenizer, datasets: Sequence[Dataset]) -> None:
        forms = [form for text in texts.values() for form in text.forms]
        offsets = np.cumsum([0, *(len(text.forms) for text in texts.values())])
        words = np.concatenate([text.words + offset for text, offset in zip(texts.values(), offsets, strict=False)])
        self.lengths = np.concatenate([text.lengths for text in texts.values()])
        whole = Text(forms, words, self.lengths)
        ids, sizes = subwords_of(tokeniser, whole)
        self.subwords = np.add.reduceat(sizes, whole.starts).clip(max=MOST_SUBWORDS)
        features = [word_features(text.forms, datasets[number].lexicon, 0) for number, text in texts.items()]
        per_sentence = [
            (np.full(len(text.lengths), number), text.sentences["guidelines"], text.sentences["style"])
            for number, text in texts.items()
        ]
        hints = _hint_count(datasets)
        arrays = {
            "ids": ids,
            "firsts": sizes.cumsum() - sizes,
            "sizes": sizes,
            "words": words,
            "sentences": np.column_stack([whole.starts, self.lengths, self.subwords, np.hstack(per_sentence).T]),
            "buckets": np.vstack([each.buckets for each in features]).astype(np.int64) % BUCKETS,
            "hints": np.vstack([np.pad(each.hints, ((0, 0), (0, hints - each.hints.shape[1]))) for each in features]),
            "is_word": np.array([any(map(str.isalnum, form)) for form in forms]),
        }
        self.on_device = {name: torch.from_numpy(values).to(DEVICE) for name, values in arrays.items()}

    def batch(self, chosen: NDArray[np.intp]) -> dict[str, Tensor]:
        held = self.on_device
        wide, long = int(self.subwords[chosen].max()) + 2, int(self.lengths[chosen].max())
        rows = held["sentences"][torch.from_numpy(chosen).to(DEVICE, non_blocking=True)]
        start, length, subwords, model, guidelines, style = rows.T[:, :, None]
        origin, position = held["firsts"][start] - 1, torch.arange(wide, device=DEVICE)
        ids = held["ids"][(origin + position).clamp(0, len(held["ids"]) - 1)]
        ids = ids.masked_fill(position > subwords, PADDING).masked_fill(position == subwords + 1, END)
        real = torch.arange(long, device=DEVICE) < length
        tokens = start + torch.arange(long, device=DEVICE) * real
        first, words = held["firsts"][tokens] - origin, held["words"][tokens]
        return {
            "ids": ids.masked_fill(position == 0, BEGIN),
            "first": first.clamp(max=wide - 1),
            "last": (first + held["sizes"][tokens] - 1).clamp(max=wide - 1),
            "real": real,
            "tokens": tokens,
            "model": model,
            "guidelines": guidelines,
            "style": style,
            **{name: held[name][words] for name in ("buckets", "hints", "is_word")},
        }


def _hint_count(datasets: Sequence[Dataset]) -> int:
    return max(1, *(each.lexicon.hint_count for each in datasets))


class Teacher(nn.Module):
    def __init__(self, encoder: nn.Module, datasets: Sequence[Dataset]) -> None:
        super().__init__()
        self.encoder, size, labels = encoder, encoder.config.hidden_size, datasets[0].labels
        encoder.embeddings.word_embeddings.requires_grad_(False)
        self.guidelines, self.style = (
            nn.Embedding(MOST_GUIDELINES, size),
            nn.Embedding(MOST_STYLES, size, padding_idx=0),
        )
        self.spelling = nn.EmbeddingBag(BUCKETS, 128, mode="sum", padding_idx=0)
        self.hints = nn.Linear(_hint_count(datasets), 128 * len(datasets))
        self.word = nn.Linear(2 * size + 256, WIDTH)
        self.late_guidelines = nn.Embedding(MOST_GUIDELINES * MOST_STYLES, WIDTH)
        for table in (self.guidelines, self.style, self.spelling, self.late_guidelines):
            nn.init.zeros_(table.weight)

        # The languages' tags share their parts, which is how one language teaches another.
        tags = [tag for each in datasets for tag in each.labels.tags]
        constants = {
            "tag_parts": parts_matrix([parts for each in datasets for parts in each.labels.tag_parts()]),
            "tag_models": torch.tensor([number for number, each in enumerate(datasets) for _ in each.labels.tags]),
            "is_punctuation": torch.tensor(list(map(labels.is_punctuation, tags))),
        }
        for name, value in constants.items():
            self.register_buffer(name, value)
        self.parts = nn.Linear(WIDTH, 6 * WIDTH)
        self.tag, self.tag_part = nn.Linear(WIDTH, len(tags)), nn.Linear(WIDTH, self.tag_parts.shape[1])
        self.entity = nn.Linear(WIDTH, len(labels.entities) or 1)
        self.arc, self.root = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, 1)
        self.distance = nn.Linear(WIDTH, 2 * REACH + 1)
        self.relation = nn.Sequential(
            nn.Linear(3 * WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, len(labels.relations) or 1)
        )
        for layer in (self.arc, self.tag):
            nn.init.normal_(layer.weight, std=0.002)

    def forward(self, batch: dict[str, Tensor], heads: Tensor | None = None) -> dict[str, Tensor]:
        ids, real = batch["ids"], batch["real"]
        embedded = self.encoder.embeddings.word_embeddings(ids)
        embedded = embedded + 0.3 * (self.guidelines(batch["guidelines"]) + self.style(batch["style"]))
        states = self.encoder(inputs_embeds=embedded, attention_mask=(ids != PADDING).long()).last_hidden_state
        buckets = batch["buckets"].flatten(0, 1)
        if self.training:
            buckets = buckets * (torch.rand(buckets.shape, device=DEVICE) > 0.3)
        hints = self.hints(batch["hints"].float()).unflatten(2, (-1, 128))
        known = [
            _picked(states, batch["first"]),
            _picked(states, batch["last"]),
            self.spelling(buckets).unflatten(0, real.shape),
            hints[torch.arange(len(ids), device=DEVICE), :, batch["model"][:, 0]] * 4,
        ]
        words = self.word(self._dropped(torch.cat([part.float() for part in known], 2)))
        words = words + self.late_guidelines(batch["guidelines"] * MOST_STYLES + batch["style"])
        tag, entity, child, parent, dependent, governor = self._dropped(functional.gelu(self.parts(words))).chunk(6, 2)

        tags = (self.tag(tag) + self.tag_part(tag) @ self.tag_parts.T).float()
        tags = tags.masked_fill((self.tag_models != batch["model"])[:, None], -1e4)
        if not self.training:
            tags = tags.masked_fill(batch["is_word"][..., None] & self.is_punctuation, -1e4)
        indices = torch.arange(real.shape[1], device=DEVICE)
        offsets = indices - indices[:, None]
        distances = self.distance(child).gather(2, (offsets.clamp(-REACH, REACH) + REACH).expand(len(ids), -1, -1))
        arcs = (self.arc(child) @ parent.mT).float() / 8 + distances
        arcs = torch.cat([self.root(child).float(), arcs.masked_fill(~real[:, None] | (offsets == 0), -1e4)], 2)
        heads = arcs.argmax(2) if heads is None else heads.clamp(min=0)
        governor = _picked(functional.pad(governor, (0, 0, 1, 0)), heads)
        return {
            "tag": tags,
            "entity": self.entity(entity).float(),
            "head": arcs,
            "relation": self.relation(torch.cat([dependent, governor, dependent * governor], 2)).float(),
        }

    def _dropped(self, values: Tensor) -> Tensor:
        return functional.dropout(values, 0.1, self.training)


def train_teacher(
    datasets: Sequence[Dataset], taught: Dataset, folder: Path, schedule: Schedule
) -> Callable[[Text], dict[str, NDArray[np.int16]]]:
    """Gives a function that labels a text in the language of `taught`."""
    torch.manual_seed(0)
    torch.backends.cuda.enable_cudnn_sdp(False)  # it would compile a kernel for each shape of batch
    tokeniser, encoder = load_encoder(folder)
    teacher, texts = Teacher(encoder, datasets).to(DEVICE), [each.train for each in datasets]
    material = Material(dict(enumerate(texts)), tokeniser, datasets)
    first_tags = np.cumsum([0, *(len(each.labels.tags) for each in datasets)])
    columns = {layer: np.concatenate([text.tokens[layer] for text in texts]) for layer in taught.train.tokens}
    columns["tag"] += first_tags[:-1].repeat([len(text.words) for text in texts]) * (columns["tag"] >= 0)
    truth = {layer: torch.from_numpy(labels).to(DEVICE).long() for layer, labels in columns.items()}

    own = [weight for name, weight in teacher.named_parameters() if not name.startswith("encoder.")]
    inherited = [weight for weight in teacher.encoder.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW([{"params": inherited}, {"params": own}], betas=(0.9, 0.98), fused=True)

    def step(chosen: NDArray[np.intp], done: float) -> int:
        for group, rate in zip(optimiser.param_groups, (ENCODER_RATE, HEAD_RATE), strict=True):
            group["lr"] = rate * min(done / WARM_UP, 1) * (1 - done)
        batch = material.batch(chosen)
        wanted = {layer: each[batch["tokens"]].masked_fill(~batch["real"], UNLABELLED) for layer, each in truth.items()}
        with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
            found = teacher(batch, wanted.get("head"))
        loss = sum(
            functional.cross_entropy(found[layer].flatten(0, 1), labels.flatten(), reduction="sum")
            for layer, labels in wanted.items()
        )
        (loss / batch["real"].sum()).backward()
        nn.utils.clip_grad_norm_(inherited + own, 1)
        optimiser.step()
        optimiser.zero_grad()
        return int(material.lengths[chosen].sum())

    weights = np.concatenate([text.sentences["weight"] for text in texts]).astype(float)
    epochs = np.clip(FEWEST_STEPS * SUBWORDS_PER_STEP / (weights @ material.subwords), EPOCHS, MOST_EPOCHS)
    source = partial(batches, material.subwords + 2, weights, SUBWORDS_PER_STEP, None)
    schedule.run(teacher, optimiser, float(epochs), source, step)
    number = [each.code for each in datasets].index(taught.code)

    def label(text: Text) -> dict[str, NDArray[np.int16]]:
        found = _label(teacher, Material({number: text}, tokeniser, datasets), list(truth))
        found["tag"][:, :2] -= int(first_tags[number])
        return found

    return label


def _label(teacher: Teacher, material: Material, layers: list[str]) -> dict[str, NDArray[Any]]:
    size = int(material.lengths.sum())
    found = {layer: torch.zeros(size + 1, 3, dtype=torch.int16, device=DEVICE) for layer in layers}
    for chosen in padded_batches(material.subwords.argsort(), material.subwords + 2, SUBWORDS_PER_LABELLING):
        batch = material.batch(chosen)
        with torch.no_grad(), torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
            scores = teacher(batch)
        tokens = batch["tokens"].masked_fill(~batch["real"], size).flatten()  # padding goes to a spare row
        for layer, labels in found.items():
            labels[tokens] = two_best(scores[layer]).flatten(0, 1)
    return {layer: labels[:size].cpu().numpy() for layer, labels in found.items()}
