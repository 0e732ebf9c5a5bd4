"""Fine-tunes XLM-RoBERTa large for genre, topic and machine-made text, then labels texts for the student.

It imports nothing from this project, so that it can be copied with its input to a machine with a GPU.
"""

import argparse
import json
import lzma
import math
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import nn
from torch.nn import functional
from transformers import AutoModel

ATTRIBUTES = ("genre", "topic", "generated")
LOSS_WEIGHTS = {"genre": 1.0, "topic": 0.7, "generated": 0.5}
# How often a source's texts come up in an epoch: GINCO has the only labels that people gave in our languages.
REPEATS = {"ginco-sl": 2}
EPOCHS, BATCH_TEXTS, WARM_UP, FROZEN_LAYERS = 4, 16, 0.08, 4
ENCODER_RATE, HEAD_RATE = 2e-5, 3e-4
# Training on crops teaches what the short texts to be labelled are worth.
CROP_CHANCE, MIN_CROP = 0.3, 48
TRAINING_SHARE_OF_TIME = 0.6
MAX_SUBWORDS, LABELLING_SUBWORDS, LABELLING_TEXTS = 510, 24_000, 4000
START, PADDING, END = 0, 1, 2
# A label is stored as one byte: minus its log-probability, in these steps.
STEPS_PER_NAT = 12
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

Row = dict[str, Any]
Subwords = list[int]


class Teacher(nn.Module):
    def __init__(self, encoder: Path, labels: dict[str, list[str]]) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(encoder, add_pooling_layer=False).float()
        self.encoder.embeddings.requires_grad_(False)
        self.encoder.encoder.layer[:FROZEN_LAYERS].requires_grad_(False)
        self.sizes = [len(names) for names in labels.values()]
        self.head = nn.Linear(self.encoder.config.hidden_size, sum(self.sizes))

    def forward(self, texts: list[Subwords]) -> list[torch.Tensor]:
        """Each attribute's log-probabilities."""
        padded = np.full((len(texts), math.ceil((max(map(len, texts)) + 2) / 8) * 8), PADDING)
        for row, text in zip(padded, texts, strict=True):
            row[: len(text) + 2] = [START, *text, END]
        ids = torch.as_tensor(padded, device=DEVICE)
        mask = ids != PADDING
        with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
            states = self.encoder(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        means = (states.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        logits = self.head(functional.dropout(means, 0.1, self.training))
        return [part.log_softmax(1) for part in logits.split(self.sizes, 1)]


def cropped(text: Subwords, random: np.random.Generator) -> Subwords:
    if len(text) <= MIN_CROP or random.random() >= CROP_CHANCE:
        return text
    length = int(random.integers(MIN_CROP, len(text)))
    start = int(random.integers(len(text) - length + 1))
    return text[start : start + length]


def batches(texts: list[Subwords], rows: list[Row]) -> list[list[tuple[Subwords, Row]]]:
    """All epochs, in batches of texts of like length."""
    random = np.random.default_rng(0)
    repeated = [pair for pair in zip(texts, rows, strict=True) for _ in range(REPEATS.get(pair[1]["source"], 1))]
    result = []
    for _ in range(EPOCHS):
        epoch = [(cropped(text, random), row) for text, row in repeated]
        epoch.sort(key=lambda pair: len(pair[0]) * random.uniform(0.8, 1.25))
        result += [
            epoch[first : first + BATCH_TEXTS] for first in random.permutation(range(0, len(epoch), BATCH_TEXTS))
        ]
    return result


def fine_tune(
    model: Teacher, texts: list[Subwords], rows: list[Row], labels: dict[str, list[str]], seconds: float
) -> None:
    """Ends after `EPOCHS` or `seconds`, whichever comes first; the learning rate follows both."""
    groups = [[weight for weight in part.parameters() if weight.requires_grad] for part in (model.encoder, model.head)]
    optimiser = torch.optim.AdamW([{"params": group} for group in groups], betas=(0.9, 0.98), eps=1e-6, fused=True)
    model.train()
    schedule, began, losses = batches(texts, rows), time.time(), []
    for step, batch in enumerate(schedule):
        done = max(step / len(schedule), (time.time() - began) / seconds)
        if done >= 1:
            break
        for group, rate in zip(optimiser.param_groups, (ENCODER_RATE, HEAD_RATE), strict=True):
            group["lr"] = rate * min((step + 1) / 60, done / WARM_UP, (1 - done) / (1 - WARM_UP))
        truth = [[names.index(row[name]) if name in row else -1 for _, row in batch] for name, names in labels.items()]
        targets = torch.tensor(truth, device=DEVICE)
        parts = [
            LOSS_WEIGHTS[name] * functional.nll_loss(output, target, ignore_index=-1, reduction="sum")
            for name, output, target in zip(labels, model([text for text, _ in batch]), targets, strict=True)
        ]
        loss = torch.stack(parts).sum() / BATCH_TEXTS
        torch.autograd.backward(loss)
        if nn.utils.clip_grad_norm_(groups[0] + groups[1], 1.0).isfinite():
            optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if step % 200 == 0:
            print(f"step {step} of {len(schedule)}, {done:.0%} done, loss {np.mean(losses[-200:]):.3f}", flush=True)
    print(f"{len(losses)} steps in {time.time() - began:.0f} s", flush=True)


@torch.no_grad()
def label(model: Teacher, texts: list[Subwords]) -> NDArray[np.uint8]:
    order = sorted(range(len(texts)), key=lambda number: -len(texts[number]))
    outputs, first = [], 0
    while first < len(order):
        count = LABELLING_SUBWORDS // (len(texts[order[first]]) + 8)
        outputs.append(torch.cat(model([texts[number] for number in order[first : first + count]]), 1))
        first += count
    steps: NDArray[np.uint8] = (-STEPS_PER_NAT * torch.cat(outputs)).round().clamp(0, 255).byte().cpu().numpy()
    return steps[np.argsort(order)]


def print_dev_scores(rows: list[Row], steps: NDArray[np.uint8], labels: dict[str, list[str]]) -> None:
    parts = np.split(steps, np.cumsum([len(names) for names in labels.values()])[:-1], axis=1)
    for (name, names), part in zip(labels.items(), parts, strict=True):
        right: dict[str, list[bool]] = {}
        for row, best in zip(rows, part.argmin(axis=1), strict=True):
            if row["use"] == "dev" and name in row:
                right.setdefault(row["source"].split("-")[0], []).append(names[best] == row[name])
        print(name, {source: round(float(np.mean(marks)), 3) for source, marks in right.items()}, flush=True)


def tokenise(encoder: Path, texts: list[str]) -> list[Subwords]:
    tokeniser = Tokenizer.from_file(str(encoder / "tokenizer.json"))
    return [text.ids[:MAX_SUBWORDS] for text in tokeniser.encode_batch(texts, add_special_tokens=False)]


def teach(encoder: Path, texts_file: Path, labels_file: Path, deadline: float = math.inf) -> None:
    """Labels the texts in the order of their `rank`, until all are done or the deadline nears."""
    torch.manual_seed(0)
    # cuDNN's attention makes a new plan for each shape of batch.
    torch.backends.cuda.enable_cudnn_sdp(False)
    rows = [json.loads(line) for line in lzma.decompress(texts_file.read_bytes()).splitlines()]
    training = [row for row in rows if row["use"] == "train"]
    labels = {name: sorted({row[name] for row in training if name in row}) for name in ATTRIBUTES}
    order = sorted(range(len(rows)), key=lambda number: rows[number]["rank"])
    parts = [order[first : first + LABELLING_TEXTS] for first in range(0, len(order), LABELLING_TEXTS)]

    with ThreadPoolExecutor(1) as background:
        training_texts = background.submit(tokenise, encoder, [row["text"] for row in training])
        all_texts = background.submit(tokenise, encoder, [row["text"] for row in rows])
        model = Teacher(encoder, labels).to(DEVICE)
        fine_tune(model, training_texts.result(), training, labels, TRAINING_SHARE_OF_TIME * (deadline - time.time()))
        texts = all_texts.result()

    model.eval().encoder.to(torch.bfloat16 if DEVICE == "cuda" else torch.float32)
    steps, labelled = np.zeros((len(rows), sum(model.sizes)), np.uint8), np.zeros(len(rows), np.bool_)
    arrays: dict[str, Any] = {"steps": steps, "labelled": labelled, "steps_per_nat": STEPS_PER_NAT, **labels}
    try:
        for part in parts:
            began = time.time()
            steps[part], labelled[part] = label(model, [texts[number] for number in part]), True
            if 2 * time.time() - began > deadline:
                break
    finally:
        np.savez_compressed(labels_file, **arrays)
    print(f"labelled {labelled.sum()} of {len(rows)} texts", flush=True)
    print_dev_scores([row for row, done in zip(rows, labelled, strict=True) if done], steps[labelled], labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoder", type=Path, help="the folder of xlm-roberta-large")
    parser.add_argument("texts", type=Path, help="the texts.jsonl.xz that train_classifier.py writes")
    parser.add_argument("labels", type=Path, help="the .npz file to write")
    parser.add_argument("--deadline", type=float, default=math.inf, help="the Unix time to end by")
    arguments = parser.parse_args()
    teach(arguments.encoder, arguments.texts, arguments.labels, arguments.deadline)


if __name__ == "__main__":
    main()
