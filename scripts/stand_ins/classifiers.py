"""Stand-ins for X-GENRE and the topic model: XLM-RoBERTa with a classification head."""

import random
from collections.abc import Sequence
from pathlib import Path

import torch
import transformers
from tokenizers import SentencePieceUnigramTokenizer

_BATCH_TEXTS = 8
_LOGIT_DEVIATION = 8  # leaves about a quarter of the texts unsure


def _label_options(names: Sequence[str]) -> dict[str, object]:
    return {"id2label": dict(enumerate(names)), "label2id": {name: i for i, name in enumerate(names)}}


def write_tiny_encoder(folder: Path, texts: Sequence[str]) -> None:
    """An untrained XLM-RoBERTa of two narrow layers, with subwords learnt from `texts`."""
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    learner = SentencePieceUnigramTokenizer()
    learner.train_from_iterator(texts, 600, show_progress=False, special_tokens=special, unk_token="<unk>")
    pieces = sorted(learner.get_vocab().keys() - special)
    tokeniser = transformers.XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in (*special, *pieces)])
    config = transformers.XLMRobertaConfig(
        vocab_size=len(tokeniser),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=514,
        type_vocab_size=1,
        initializer_range=0.1,
    )
    torch.manual_seed(0)
    transformers.XLMRobertaModel(config).save_pretrained(folder)
    tokeniser.save_pretrained(folder)


def fine_tune(
    folder: Path,
    encoder: str,
    examples: Sequence[tuple[str, str]],
    names: Sequence[str],
    *,
    epochs: int,
    learning_rate: float,
    subwords: int,
) -> None:
    """Trains on the start of each (text, label)."""
    transformers.set_seed(0)
    tokeniser = transformers.AutoTokenizer.from_pretrained(encoder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        encoder, hidden_dropout_prob=0, attention_probs_dropout_prob=0, **_label_options(names)
    )
    optimiser = torch.optim.AdamW(model.parameters(), learning_rate)
    starts = range(0, len(examples), _BATCH_TEXTS)
    steps = epochs * len(starts)
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, steps // 10, steps)
    for epoch in range(1, epochs + 1):
        shuffled, total_loss = random.sample(examples, len(examples)), 0.0
        for start in starts:
            texts, labels = zip(*shuffled[start : start + _BATCH_TEXTS], strict=True)
            batch = tokeniser(list(texts), truncation=True, max_length=subwords, padding=True, return_tensors="pt")
            with torch.autocast("cpu", torch.bfloat16):
                loss = model(**batch, labels=torch.tensor([names.index(label) for label in labels])).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            total_loss += loss.item()
        print(f"epoch {epoch}: loss {total_loss / len(starts):.3f}", flush=True)
    model.save_pretrained(folder)
    tokeniser.save_pretrained(folder)


def fit_head(folder: Path, encoder: str, examples: Sequence[tuple[str, str]], names: Sequence[str]) -> None:
    """Logistic regression on what the frozen encoder makes of the start of each (text, label)."""
    tokeniser = transformers.AutoTokenizer.from_pretrained(encoder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(encoder, **_label_options(names))
    model.eval().requires_grad_(False)
    texts, labels = zip(*examples, strict=True)
    inputs = tokeniser(list(texts), truncation=True, max_length=64, padding=True, return_tensors="pt")
    batches = zip(inputs.input_ids.split(_BATCH_TEXTS), inputs.attention_mask.split(_BATCH_TEXTS), strict=True)
    vectors = torch.cat([model.roberta(*batch).last_hidden_state[:, 0] for batch in batches])
    head, scales = model.classifier, 0.3 / vectors.std(0)
    head.dense.weight.copy_(scales.diag())
    head.dense.bias.copy_(-vectors.mean(0) * scales)
    optimiser = torch.optim.AdamW(head.out_proj.requires_grad_().parameters(), 0.01, weight_decay=0.1)
    features, targets = head.dense(vectors).tanh(), torch.tensor([names.index(label) for label in labels])
    for _ in range(300):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(head.out_proj(features), targets).backward()
        optimiser.step()
    model.save_pretrained(folder)
    tokeniser.save_pretrained(folder)


def write_seeded(folder: Path, tokeniser_folder: Path, names: Sequence[str], texts: list[str], is_large: bool) -> None:
    """XLM-RoBERTa base or large with random weights. Its head is scaled on `texts` to be sure of most labels."""
    tokeniser = transformers.XLMRobertaTokenizer.from_pretrained(tokeniser_folder)
    sizes = {"hidden_size": 1024, "num_hidden_layers": 24, "num_attention_heads": 16, "intermediate_size": 4096}
    config = transformers.XLMRobertaConfig(
        vocab_size=len(tokeniser),
        max_position_embeddings=514,
        type_vocab_size=1,
        layer_norm_eps=1e-5,
        **(sizes if is_large else {}),
        **_label_options(names),
    )
    torch.manual_seed(0)
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
        model = transformers.XLMRobertaForSequenceClassification(config).eval().requires_grad_(False)
    # Random layers would average a text away. These keep what the first one gathers from a few sharp looks.
    first, *others = model.roberta.encoder.layer
    for weights in (first.attention.self.query, first.attention.self.key, first.attention.output.dense):
        weights.weight *= 4
    for layer in others:
        layer.attention.output.dense.weight *= 0.3
    batch = tokeniser(texts, truncation=True, max_length=128, padding=True, return_tensors="pt").to(model.device)
    logits, head = model(**batch).logits, model.classifier.out_proj
    scale = _LOGIT_DEVIATION / logits.std(0).mean()
    head.weight *= scale
    head.bias -= scale * logits.mean(0)
    model.save_pretrained(folder)
    tokeniser.save_pretrained(folder)
