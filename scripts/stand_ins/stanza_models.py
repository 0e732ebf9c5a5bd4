"""Tiny stand-ins for Stanza's models, made by Stanza's own trainers."""

import json
import re
import tempfile
from pathlib import Path

from stanza.models import lemmatizer, mwt_expander, tagger, tokenizer

from classla_web.store.lock import checksum
from stand_ins.toy_treebanks import CONTRACTIONS, Sentence, as_conllu, as_text

_OPTIONS = {
    "tokenize": "--emb_dim 12 --hidden_dim 12 --lr0 0.02 --steps 60 --max_seqlen 100 --batch_size 16 "
    "--dropout 0 --unit_dropout 0 --feat_unit_dropout 0",
    "mwt": "--dict_only",
    "pos": "--no_pretrain --hidden_dim 16 --char_hidden_dim 16 --deep_biaff_hidden_dim 16 --word_emb_dim 8 "
    "--composite_deep_biaff_hidden_dim 8 --char_emb_dim 8 --tag_emb_dim 4 --transformed_dim 8 --dropout 0 "
    "--word_dropout 0 --lr 0.03 --batch_size 20 --max_steps 60 --eval_interval 60 --fix_eval_interval",
    "lemma": "--dict_only",
}
_TRAINERS = {"tokenize": tokenizer, "mwt": mwt_expander, "pos": tagger, "lemma": lemmatizer}
_PACKAGE = "toy"


def write_models(folder: Path, code: str, sentences: list[Sentence]) -> None:
    """Fills `folder` as `stanza.download` would."""
    resources: dict[str, object] = {"packages": {"default": dict.fromkeys(_TRAINERS, _PACKAGE)}}
    with tempfile.TemporaryDirectory() as scratch:
        data_options = _write_data(Path(scratch), sentences)
        for processor, trainer in _TRAINERS.items():
            path = folder / code / processor / f"{_PACKAGE}.pt"
            saving = [f"--shorthand={code}_{_PACKAGE}", f"--save_dir={path.parent}", f"--save_name={path.name}"]
            saving += [f"--lang={code}"] if processor != "lemma" else []
            trainer.main(["--cpu", *_OPTIONS[processor].split(), *saving, *data_options[processor]])
            resources[processor] = {_PACKAGE: {"md5": checksum(path, "md5")}}
    (folder / "resources.json").write_text(json.dumps({code: resources}), encoding="utf-8")


def _write_data(scratch: Path, sentences: list[Sentence]) -> dict[str, list[str]]:
    paragraphs = [as_text(sentences[start : start + 5]) for start in range(0, len(sentences), 5)]
    contents = {
        "conllu": as_conllu(sentences),
        "txt": "\n\n".join(paragraphs),
        "labels": "\n\n".join(map(_token_ends, paragraphs)),
        "json": json.dumps([[[token, words], 1] for words, token in CONTRACTIONS.items()]),
    }
    for suffix, content in contents.items():
        (scratch / f"data.{suffix}").write_text(content, encoding="utf-8")
    conllu, text, labels, contractions = (scratch / f"data.{suffix}" for suffix in contents)
    words = [f"--train_file={conllu}", f"--eval_file={conllu}", f"--output_file={scratch / 'out.conllu'}"]
    characters = [f"--{part}{name}" for part in ("", "dev_") for name in (f"txt_file={text}", f"label_file={labels}")]
    return {
        "tokenize": [*characters, f"--mwt_json_file={contractions}"],
        "mwt": [*words, f"--gold_file={conllu}"],
        "pos": words,
        "lemma": words,
    }


def _token_ends(paragraph: str) -> str:
    """Per character: 1 at the end of a token, 2 of a sentence, 3 of a contraction, and otherwise 0."""
    labels = ["0"] * len(paragraph)
    for token in re.finditer(r"\w+|\S", paragraph):
        labels[token.end() - 1] = "2" if token[0] == "." else "3" if token[0] in CONTRACTIONS.values() else "1"
    return "".join(labels)
