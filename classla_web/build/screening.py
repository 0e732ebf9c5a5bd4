"""Compares each shard's pages and texts with all before them. This is the one step that cannot run in parallel."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from zlib import crc32

import numpy as np

from classla_web.clean import fingerprints
from classla_web.clean.boilerplate.sites import SiteSurvey
from classla_web.clean.duplicates import SeenParagraphs, SeenTexts
from classla_web.corpus.corpus import Corpus
from classla_web.document import Document, Paragraph, Rejection
from classla_web.formats.schema import ID
from classla_web.run.executor import in_order
from classla_web.run.job import Fingerprints, Verdict
from classla_web.run.progress import steps
from classla_web.run.workspace import Workspace
from classla_web.settings import Settings

STAYS = "stays"  # per text: it is kept even as a duplicate
_OF_TEXTS = ("ids", "id_lengths", "bands", "signatures", "pairs", "pair_counts")
# Its fingerprints name the method, so that stored ones which were taken otherwise are never compared with new ones.
_PROBE = "Ђак је 2 пута, Džep i NJIVA: https://a.example/b www.c.example — čaša ъгъл ѓѐ l'x-y 3,5 % @ime #tag " * 2


def fingerprints_of(
    numbers: Sequence[int], ids: Sequence[str], documents: Sequence[Document], settings: Settings
) -> Fingerprints:
    if found := fingerprints.of_texts(numbers, documents, settings):
        found |= {"numbers": np.array(numbers, np.uint32), **fingerprints.id_columns(ids)}
    return found


class DuplicateScreen:
    def __init__(self, settings: Settings, workspace: Workspace) -> None:
        self._settings, self._staging = settings, workspace.staging
        self.survey = SiteSurvey(workspace.scratch / "seen-pages", workspace.staging, not settings.keep_boilerplate)
        self._texts = SeenTexts(workspace.scratch / "seen-texts", settings.duplicate_similarity)
        self._paragraphs = SeenParagraphs(workspace.scratch / "seen-paragraphs")
        probed = fingerprints.of_texts([1], [Document([Paragraph(_PROBE)])], settings)
        self._method = crc32(b"".join(column.tobytes() for column in probed.values()))

    def __call__(self, shard: int, found: Fingerprints, are_kept: bool = False) -> dict[int, Verdict]:
        """`are_kept` is for texts that are in the corpus already."""
        numbers, verdicts = found["numbers"], {}
        table = {name: found[name] for name in _OF_TEXTS if name in found}
        kept = np.ones(len(numbers), np.bool_)
        if self._settings.drop_duplicates and not are_kept:
            for index, (original, similarity) in self._texts.duplicates(table).items():
                if found[STAYS][index]:
                    continue
                detail = f"about {similarity:.0%} of its word pairs are those of {original}"
                verdicts[int(numbers[index])] = Verdict(Rejection("duplicate", detail, original))
                kept[index] = False
        table = fingerprints.rows_of(table, kept)
        if self._settings.drop_repeated_paragraphs:
            repeated, table["grams"], owners = self._paragraphs.repeated(found, list(verdicts))
            counts = np.bincount(numbers[kept].searchsorted(owners), minlength=np.count_nonzero(kept))
            table["gram_counts"] = counts.astype(np.uint32)
            verdicts |= {number: Verdict(repeated_paragraphs=indices) for number, indices in repeated.items()}
        self._remember(table)
        fingerprints.save(self.file(shard), table, self._method)
        return verdicts

    def file(self, shard: int) -> Path:
        return fingerprints.fingerprint_file(self._staging, shard)

    def resume(self, shard: int) -> None:
        if self.file(shard).exists():
            self._remember(fingerprints.load(self.file(shard))[0])

    def recall(self, corpus: Corpus, workers: int, progress: bool) -> None:
        """Takes in the texts of a corpus, before any new one."""
        for number in corpus.shards:
            self.survey.recall(corpus.path, number)
        if not (self._settings.drop_duplicates or self._settings.drop_repeated_paragraphs):
            return
        files = {number: fingerprints.fingerprint_file(corpus.path, number) for number in corpus.shards}
        lacking = {number for number, file in files.items() if fingerprints.load(file)[1] != self._method}
        with closing(
            in_order(partial(_fingerprints_of_shard, corpus, self._settings), sorted(lacking), workers)
        ) as made:
            for number in steps(corpus.shards, len(files), "Recalling the corpus", progress):
                if number in lacking:
                    self(number, next(made), are_kept=True)
                else:
                    self._remember(fingerprints.load(files[number])[0])

    def _remember(self, table: fingerprints.Table) -> None:
        if self._settings.drop_duplicates:
            self._texts.remember(table)
        if self._settings.drop_repeated_paragraphs:
            self._paragraphs.remember(table["grams"])


def _fingerprints_of_shard(corpus: Corpus, settings: Settings, number: int) -> Fingerprints:
    ids = [listing.attributes[ID] for listing in corpus.listings(number)]
    texts = corpus.stored(corpus.formats[0], number, len(ids))
    documents = [Document(list(map(Paragraph, texts.plain(index).split("\n")))) for index in range(len(ids))]
    return fingerprints_of(range(len(ids)), ids, documents, settings)
