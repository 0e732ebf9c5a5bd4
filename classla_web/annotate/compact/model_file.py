"""A compact tagger on disk: a zip of two ONNX graphs, an array and JSON. It holds no pickle."""

import json
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.lemmatiser import LemmaTables
from classla_web.annotate.compact.signs import Tag


@dataclass
class TaggerModel:
    encoder: bytes
    context: bytes
    known_buckets: NDArray[np.uint32]
    tags: list[Tag]
    lemmas: dict[str, LemmaTables]  # by language: sisters share their tags but spell lemmas differently

    @classmethod
    def load(cls, path: Path, languages: Iterable[str]) -> Self:
        with zipfile.ZipFile(path) as archive:
            return cls(
                archive.read("encoder.onnx"),
                archive.read("context.onnx"),
                np.frombuffer(archive.read("buckets.u32"), "<u4"),
                [(xpos, upos, feats) for xpos, upos, feats in json.loads(archive.read("tags.json"))],
                {code: LemmaTables(**json.loads(archive.read(f"lemmas-{code}.json"))) for code in languages},
            )

    def save(self, path: Path) -> None:
        members = {
            "encoder.onnx": self.encoder,
            "context.onnx": self.context,
            "buckets.u32": self.known_buckets.astype("<u4").tobytes(),
            "tags.json": json.dumps(self.tags).encode(),
        }
        for code, tables in self.lemmas.items():
            members[f"lemmas-{code}.json"] = json.dumps(
                vars(tables), ensure_ascii=False, separators=(",", ":")
            ).encode()
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
