"""Trains the identifiers of languages, varieties and lost letters, writes them into the package and pins them."""

import argparse
import random
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from identifier_texts import Texts, language_sampler, letters_sampler, variety_texts, web_texts
from pinning import pin
from torch.nn import functional

from classla_web.clean import LANGUAGES_FILE, LETTERS_FILE, VARIETIES_FILE
from classla_web.clean.language import BUCKET_BITS, ORDERS, Identifier, ngram_buckets
from classla_web.store.lock import BUNDLED

TEXTS_PER_STEP = 256
LEVELS = 127


def train(path: Path, labels: list[str], sample: Callable[[], tuple[str, str]], width: int, steps: int) -> None:
    table = np.zeros((1 << BUCKET_BITS, width), np.float32)
    squares = np.full(len(table), 1e-8, np.float32)
    head = (torch.randn(width, len(labels)) / width**0.5).requires_grad_()
    optimiser = torch.optim.Adam([head], 0.01)
    for step in range(steps):
        texts, gold = zip(*(sample() for _ in range(TEXTS_PER_STEP)), strict=True)
        buckets, ends = ngram_buckets(texts)
        used, indices = np.unique(buckets, return_inverse=True)
        rows = torch.from_numpy(table[used]).requires_grad_()
        lengths = torch.from_numpy(np.diff(ends, prepend=0))
        # Half of the n-grams are hidden, so that no text is learnt by its rarest one.
        shown = (torch.rand(buckets.size) < 0.5) * 2.0
        offsets = (torch.from_numpy(ends) - lengths) * len(ORDERS)
        sums = functional.embedding_bag(
            torch.from_numpy(indices.ravel()), rows, offsets, mode="sum", per_sample_weights=shown
        )
        scores = sums / lengths.clamp(min=1).sqrt()[:, None] @ head
        functional.cross_entropy(scores, torch.tensor([labels.index(label) for label in gold])).backward()
        pace = 1 - step / steps
        gradient = rows.grad.numpy()
        squares[used] += (gradient**2).mean(axis=1)  # Adagrad, by row
        table[used] -= 0.1 * pace * gradient / np.sqrt(squares[used])[:, None]
        optimiser.param_groups[0]["lr"] = 0.01 * pace
        optimiser.step()
        optimiser.zero_grad()
    weights = head.detach().numpy()
    table_step, head_step = np.abs(table).max() / LEVELS, np.abs(weights).max() / LEVELS
    scale = np.full(len(labels), table_step * head_step)
    np.savez_compressed(
        path,
        labels=labels,
        table=np.round(table / table_step).astype(np.int8),
        head=np.vstack([np.round(weights / head_step), scale]).astype(np.float64),
    )
    pin(path.name, "scripts/train_identifiers.py", "CC-BY-SA-4.0")


def _fit_varieties(texts: Texts, steps: int) -> Identifier:
    def sample() -> tuple[str, str]:
        label = random.choice(list(texts))
        return " ".join(random.choices(texts[label], k=random.choice((1, 1, 2)))), label

    train(BUNDLED / VARIETIES_FILE, sorted(texts), sample, width=3, steps=steps)
    return Identifier(BUNDLED / VARIETIES_FILE)


def train_languages(data: Path, steps: int = 5000) -> None:
    train(BUNDLED / LANGUAGES_FILE, *language_sampler(data), width=16, steps=steps)


def train_letters(data: Path, steps: int = 1000) -> None:
    train(BUNDLED / LETTERS_FILE, *letters_sampler(data), width=2, steps=steps)


def train_varieties(data: Path, steps: int = 600) -> None:
    texts = variety_texts(data)
    first = _fit_varieties(texts, steps)
    # The crawl's labels are automatic, and its Bosnian and Croatian hold much Serbian: keep what is plausible.
    plausible = defaultdict(list)
    for label in texts:
        crawled = web_texts(data, label)
        chances = first.probabilities(crawled)[0][:, first.labels.index(label)]
        for text, chance in zip(crawled, chances, strict=True):
            plausible[label] += text.split("\n") if chance > 0.25 else []
    _fit_varieties({label: texts[label] + plausible[label] for label in texts}, steps)


if __name__ == "__main__":
    trainers = {"languages": train_languages, "letters": train_letters, "varieties": train_varieties}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=trainers, default=trainers)
    parser.add_argument("--steps", type=int, help="of each model, for a quick trial")
    given = parser.parse_args()
    torch.set_num_threads(1)
    for name in given.only:
        random.seed(0)
        torch.manual_seed(0)
        trainers[name](given.data, **({"steps": given.steps} if given.steps else {}))
