"""What a corpus that is made from others records of them."""

from collections.abc import Sequence
from typing import Any

from classla_web.corpus.corpus import Corpus

_RECORDED = ("name", "settings", "tools", "models", "inputs", "additions", "counts", "filters", "subset")


def lineage(corpus: Corpus) -> list[dict[str, Any]]:
    """How it and the corpora that it came from were made, oldest first."""
    own = {key: corpus.manifest[key] for key in _RECORDED if key in corpus.manifest}
    return [*corpus.manifest.get("origins", ()), own]


def inheritance(corpora: Sequence[Corpus]) -> dict[str, Any]:
    """For the manifest of the new corpus."""
    taken_down = sum(corpus.manifest.get("taken_down", 0) for corpus in corpora)
    return {
        "origins": [each for corpus in corpora for each in lineage(corpus)],
        # So that `add` reuses neither a batch's name nor the id of a text that was taken down.
        "batches_before": max(corpus.batches for corpus in corpora),
        "documents_before": max(corpus.last_document for corpus in corpora),
    } | ({"taken_down": taken_down} if taken_down else {})
