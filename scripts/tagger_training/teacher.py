"""Fine-tunes one encoder for tags, trees and entities in all languages, and has it label the raw text. Needs a GPU."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from classla_web.annotate.compact.lexicon import Lexicon
from classla_web.annotate.compact.word_features import word_features
from classla_web.document import places_of_runs

from .lexicon import compiled_lexicon
from .network import DEVICE, is_punctuation, parts_matrix
from .recipes import RECIPES, STYLES
from .text import CERTAINTY_LEVELS, ENTITY_TAGS, UNLABELLED, Text, load, save, scores

EPOCHS, ENCODER_RATE, HEAD_RATE = 6, 5e-5, 8e-4
SUBWORDS_PER_STEP, SUBWORDS_PER_LABELLING = 7000, 50_000
MOST_SUBWORDS, MOST_PIECES = 510, 8  # of a sentence, and of a word
BEGIN, PADDING, END, UNKNOWN = range(4)
# Macedonian has no trees or entities of its own, so it shares Bulgarian's guidelines.
GUIDELINES = {"bg": 0, "mk": 0, "sl": 1, "hbs": 2}  # and Serbian is 3
BUCKETS, HINTS, REACH = 1 << 18, 576, 32
WIDTH = 768


def subwords_of(tokeniser: Tokenizer, forms: list[str]) -> list[list[int]]:
    half = MOST_PIECES // 2
    pieces = (encoding.ids for encoding in tokeniser.encode_batch_fast(forms, add_special_tokens=False))
    return [ids[:half] + ids[-half:] if len(ids) > MOST_PIECES else ids or [UNKNOWN] for ids in pieces]


class Material:
    """Texts of any of the models, on the device."""

    def __init__(self, texts: dict[str, Text], tokeniser: Tokenizer, lexicons: dict[str, Lexicon]) -> None:
        forms = [form for text in texts.values() for form in text.forms]
        offsets = np.cumsum([0, *(len(text.forms) for text in texts.values())])
        words = np.concatenate([text.words + offset for text, offset in zip(texts.values(), offsets, strict=False)])
        self.lengths = np.concatenate([text.lengths for text in texts.values()])
        starts = self.lengths.cumsum() - self.lengths
        pieces = subwords_of(tokeniser, forms)
        counts = np.array([len(ids) for ids in pieces])
        sizes = counts[words]
        self.subwords = np.add.reduceat(sizes, starts).clip(max=MOST_SUBWORDS)
        features = [word_features(text.forms, lexicons[name], False) for name, text in texts.items()]
        per_sentence = [
            (
                np.full(len(text.lengths), list(RECIPES).index(name)),
                GUIDELINES[name] + text.sentences["is_serbian"],
                text.sentences["style"],
            )
            for name, text in texts.items()
        ]
        arrays = {
            "ids": np.array([piece for ids in pieces for piece in ids])[
                places_of_runs((counts.cumsum() - counts)[words], sizes)
            ],
            "firsts": sizes.cumsum() - sizes,
            "sizes": sizes,
            "words": words,
            "sentences": np.column_stack([starts, self.lengths, self.subwords, np.hstack(per_sentence).T]),
            "buckets": np.vstack([each.buckets for each in features]).astype(np.int64) % BUCKETS,
            "hints": np.vstack([np.pad(each.hints, ((0, 0), (0, HINTS - each.hints.shape[1]))) for each in features]),
            "is_word": np.array([any(map(str.isalnum, form)) for form in forms]),
        }
        self.on_device = {name: torch.from_numpy(values).to(DEVICE) for name, values in arrays.items()}

    def batches(self, chosen: NDArray[np.intp], keys: NDArray[Any], budget: int) -> list[NDArray[np.intp]]:
        order = chosen[keys.argsort(kind="stable")]
        cuts, first, widest = [], 0, 0
        for place, size in enumerate((self.subwords[order] + 2).tolist()):
            widest = max(widest, size)
            if (place + 1 - first) * widest > budget and place > first:
                cuts.append(place)
                first, widest = place, size
        return np.split(order, cuts)

    def batch(self, chosen: NDArray[np.intp]) -> dict[str, Tensor]:
        held = self.on_device
        wide, long = int(self.subwords[chosen].max()) + 2, int(self.lengths[chosen].max())
        rows = held["sentences"][torch.from_numpy(chosen).to(DEVICE, non_blocking=True)]
        start, length, subwords, model, guidelines, style = rows.T[:, :, None]
        origin, place = held["firsts"][start] - 1, torch.arange(wide, device=DEVICE)
        ids = held["ids"][(origin + place).clamp(0, len(held["ids"]) - 1)]
        ids = ids.masked_fill(place > subwords, PADDING).masked_fill(place == subwords + 1, END)
        real = torch.arange(long, device=DEVICE) < length
        tokens = start + torch.arange(long, device=DEVICE) * real
        first, words = held["firsts"][tokens] - origin, held["words"][tokens]
        return {
            "ids": ids.masked_fill(place == 0, BEGIN),
            "first": first.clamp(max=wide - 1),
            "last": (first + held["sizes"][tokens] - 1).clamp(max=wide - 1),
            "real": real,
            "tokens": tokens,
            "model": model,
            "guidelines": guidelines,
            "style": style,
            **{name: held[name][words] for name in ("buckets", "hints", "is_word")},
        }


class Teacher(nn.Module):
    def __init__(self, encoder: nn.Module, prepared: dict[str, Any]) -> None:
        super().__init__()
        self.encoder, size = encoder, encoder.config.hidden_size
        encoder.embeddings.word_embeddings.requires_grad_(False)
        self.guidelines, self.style = nn.Embedding(4, size), nn.Embedding(len(STYLES), size, padding_idx=0)
        self.spelling = nn.EmbeddingBag(BUCKETS, 128, mode="sum", padding_idx=0)
        self.hints = nn.Linear(HINTS, 128 * len(RECIPES))
        self.word = nn.Linear(2 * size + 256, WIDTH)
        self.late_guidelines = nn.Embedding(4 * len(STYLES), WIDTH)
        for table in (self.guidelines, self.style, self.spelling, self.late_guidelines):
            nn.init.zeros_(table.weight)

        # The languages' tags share their parts, which is how one language teaches another.
        tags = [tag for each in prepared.values() for tag in each["tags"]]
        models = [
            number if place < each["tag_count"] else -1
            for number, each in enumerate(prepared.values())
            for place in range(len(each["tags"]))
        ]
        constants = {
            "tag_parts": parts_matrix(tags),
            "tag_models": torch.tensor(models),
            "is_sign": torch.tensor(list(map(is_punctuation, tags))),
        }
        for name, value in constants.items():
            self.register_buffer(name, value)
        self.parts = nn.Linear(WIDTH, 6 * WIDTH)
        self.tag, self.tag_part = nn.Linear(WIDTH, len(tags)), nn.Linear(WIDTH, self.tag_parts.shape[1])
        self.entity = nn.Linear(WIDTH, len(ENTITY_TAGS))
        self.arc, self.root = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, 1)
        self.distance = nn.Linear(WIDTH, 2 * REACH + 1)
        self.relation = nn.Sequential(
            nn.Linear(3 * WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, len(prepared["bg"]["relations"]))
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
        hints = self.hints(batch["hints"].float()).unflatten(2, (len(RECIPES), -1))
        known = [
            _picked(states, batch["first"]),
            _picked(states, batch["last"]),
            self.spelling(buckets).unflatten(0, real.shape),
            hints[torch.arange(len(ids), device=DEVICE), :, batch["model"][:, 0]] * 4,
        ]
        words = self.word(self._dropped(torch.cat([part.float() for part in known], 2)))
        words = words + self.late_guidelines(batch["guidelines"] * len(STYLES) + batch["style"])
        tag, entity, child, parent, dependent, governor = self._dropped(functional.gelu(self.parts(words))).chunk(6, 2)

        tags = (self.tag(tag) + self.tag_part(tag) @ self.tag_parts.T).float()
        tags = tags.masked_fill((self.tag_models != batch["model"])[:, None], -1e4)
        if not self.training:
            tags = tags.masked_fill(batch["is_word"][..., None] & self.is_sign, -1e4)
        places = torch.arange(real.shape[1], device=DEVICE)
        offsets = places - places[:, None]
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


def _picked(states: Tensor, places: Tensor) -> Tensor:
    return states.gather(1, places[..., None].expand(-1, -1, states.shape[2]))


def teach(work: Path, encoder_folder: Path, seconds: float) -> None:
    """Writes NAME.silver for each model. Training is cut to fit `seconds`."""
    torch.manual_seed(0)
    torch.backends.cuda.enable_cudnn_sdp(False)  # it would compile a kernel for each shape of batch
    prepared = {name: load(work / f"{name}.prepared") for name in RECIPES}
    lexicons = {name: compiled_lexicon(recipe, work) for name, recipe in RECIPES.items()}
    tokeniser = Tokenizer.from_file(str(encoder_folder / "tokenizer.json"))
    texts = {name: each["train"] for name, each in prepared.items()}
    first_tags = dict(zip(prepared, np.cumsum([0, *(len(each["tags"]) for each in prepared.values())]), strict=False))
    for name, text in texts.items():
        text.tokens["tag"] = np.where(text.tokens["tag"] < 0, UNLABELLED, text.tokens["tag"] + first_tags[name])

    encoder = transformers.AutoModel.from_pretrained(encoder_folder, add_pooling_layer=False, dtype=torch.float32)
    teacher = Teacher(encoder, prepared).to(DEVICE)
    _train(teacher, Material(texts, tokeniser, lexicons), list(texts.values()), seconds)
    teacher.eval()
    for name, each in prepared.items():
        for path, text in each["dev"].items():
            found = _label(teacher, Material({name: text}, tokeniser, lexicons), first_tags[name])
            print(
                "teacher", path, scores(text, {layer: found[layer][:, 0] for layer in found}, each["tags"]), flush=True
            )
    for name, each in prepared.items():
        found = _label(teacher, Material({name: each["raw"]}, tokeniser, lexicons), first_tags[name])
        save(work / f"{name}.silver", replace(each["raw"], tokens=found))
        print("labelled", name, len(each["raw"].words), flush=True)


def _train(teacher: Teacher, material: Material, texts: list[Text], seconds: float) -> None:
    truth = {
        layer: torch.from_numpy(np.concatenate([text.tokens[layer] for text in texts])).to(DEVICE).long()
        for layer in texts[0].tokens
    }
    weights = np.concatenate([text.sentences["weight"] for text in texts]).astype(float)
    batches = list(_epochs(material, weights))
    own = [weight for name, weight in teacher.named_parameters() if not name.startswith("encoder.")]
    inherited = [weight for weight in teacher.encoder.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW([{"params": inherited}, {"params": own}], betas=(0.9, 0.98), fused=True)
    teacher.train()
    start = time.monotonic()
    for step, chosen in enumerate(batches, 1):
        done = max(step / len(batches), (time.monotonic() - start) / seconds)
        if done >= 1:
            break
        for group, rate in zip(optimiser.param_groups, (ENCODER_RATE, HEAD_RATE), strict=True):
            group["lr"] = rate * min(step / 150, 1) * (1 - done)
        batch = material.batch(chosen)
        wanted = {layer: each[batch["tokens"]].masked_fill(~batch["real"], UNLABELLED) for layer, each in truth.items()}
        with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
            found = teacher(batch, wanted["head"])
        loss = sum(
            functional.cross_entropy(found[layer].flatten(0, 1), labels.flatten(), reduction="sum")
            for layer, labels in wanted.items()
        )
        (loss / batch["real"].sum()).backward()
        nn.utils.clip_grad_norm_(inherited + own, 1)
        optimiser.step()
        optimiser.zero_grad()
        if step % 250 == 0:
            print(
                f"step {step} of {len(batches)}, {done:.0%}: loss {loss.item() / batch['real'].sum():.3f}", flush=True
            )


def _epochs(material: Material, weights: NDArray[np.float64]) -> Iterator[NDArray[np.intp]]:
    chance = np.random.default_rng(0)
    for _ in range(EPOCHS):
        chosen = np.arange(len(weights)).repeat((weights + chance.random(len(weights))).astype(int))
        keys = material.subwords[chosen] * chance.uniform(0.92, 1.08, len(chosen))
        batches = material.batches(chosen, keys, SUBWORDS_PER_STEP)
        yield from (batches[number] for number in chance.permutation(len(batches)))


@torch.no_grad()
def _label(teacher: Teacher, material: Material, first_tag: int) -> dict[str, NDArray[np.int16]]:
    size = int(material.lengths.sum())
    found: dict[str, Tensor] = {}
    for chosen in material.batches(np.arange(len(material.lengths)), material.subwords, SUBWORDS_PER_LABELLING):
        batch = material.batch(chosen)
        with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
            layers = teacher(batch)
        places = batch["tokens"].masked_fill(~batch["real"], size).flatten()  # padding goes to a spare place
        for layer, values in layers.items():
            if layer not in found:
                found[layer] = torch.zeros(size + 1, 3, dtype=torch.int16, device=DEVICE)
            found[layer][places] = two_best(values).flatten(0, 1)
    found["tag"][:, :2] -= int(first_tag)
    return {layer: values[:size].cpu().numpy() for layer, values in found.items()}


def two_best(values: Tensor) -> Tensor:
    """Each token's likeliest label, its second, and the second's chance against the first."""
    best, first = values.max(2, keepdim=True)
    next_best, second = values.scatter(2, first, -1e9).max(2, keepdim=True)
    return torch.cat([first, second, (2 * CERTAINTY_LEVELS * (next_best - best).sigmoid()).round().long()], 2).short()
