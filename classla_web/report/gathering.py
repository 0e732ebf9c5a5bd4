"""The counts that are gathered while a shard is built."""

from collections.abc import Sequence

from classla_web.document import Annotation, Document, Rejection
from classla_web.tally import Tally


def count_texts(documents: Sequence[Document], annotation: Annotation, tally: Tally) -> None:
    """Counts a batch of kept texts."""
    tally.totals.update(
        texts=len(documents),
        paragraphs=sum(len(document.paragraphs) for document in documents),
        sentences=len(annotation.tokens.sentence_ends),
        tokens=len(annotation.tokens.forms),
    )
    for document in documents:
        tally.tables["qualities"].update(paragraph.quality for paragraph in document.paragraphs)
        for attribute in ("genre", "topic"):
            if attribute in document.attributes:
                tally.tables[f"{attribute}s"][str(document.attributes[attribute])] += 1


def close_shard(documents: Sequence[tuple[int, Document | None, Rejection | None]], tally: Tally) -> None:
    """Sees each input document of the shard, with its place in the input and its fault if it was rejected."""
