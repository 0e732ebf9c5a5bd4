"""Exports subsets as corpus folders. Each keeps the shard numbers, ids, settings and take-downs of the whole."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from classla_web.clean.blocklist import BLOCKED_ROW, entry_of
from classla_web.clean.fingerprints import keep_only
from classla_web.corpus.corpus import Corpus, replaced_files, write_part
from classla_web.corpus.manifest import BOILERPLATE, CATALOGUE, CORPUS_PARTS, MANIFEST, REJECTED, TAKEDOWNS, Counts
from classla_web.corpus.takedown_list import extended_list, lines_in, write_list
from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.export.editing import Edited
from classla_web.export.file_names import check_groups, group_name
from classla_web.export.selection import Selection, label_in
from classla_web.export.sources import Part
from classla_web.formats import OUTPUT_FORMATS, catalogue
from classla_web.formats.jsonl import render_rows
from classla_web.formats.registry import write_files
from classla_web.formats.schema import ID
from classla_web.index.files import segment_files, write_index
from classla_web.io.drafts import drafting, write_json
from classla_web.labels import NOT_SELECTED, REASONS
from classla_web.languages import LANGUAGES, Language, language_of_corpus
from classla_web.report import examples, gathering
from classla_web.report.page import add_report
from classla_web.run.job import Tally
from classla_web.run.workspace import check_replaceable

_LONGEST_NAME = 64


class Member(NamedTuple):
    position: int  # in its shard
    id: str


@dataclass
class ShardPlan:
    number: int
    # By subcorpus:
    texts: dict[str, list[int]] = field(default_factory=dict)
    copies: dict[str, set[int]] = field(default_factory=dict)  # the rejects that are duplicates of its texts


def members_of(
    selection: Selection, by: str | None, work: tuple[Part, Sequence[int] | None]
) -> dict[str, list[Member]]:
    """The chosen texts of one shard, by subcorpus."""
    part, members = Edited(work[0], selection.edits), defaultdict(list)
    for index in selection.indices(part) if work[1] is None else work[1]:
        row = part.rows[index]
        members[group_name(label_in(row, by)) if by else ""].append(Member(index, row[ID]))
    return members


def plan_shards(corpus: Corpus, members: Iterator[dict[str, list[Member]]]) -> list[ShardPlan]:
    plans = [ShardPlan(number) for number in corpus.shards]
    copies: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for number in corpus.shards:
        for index, row in enumerate(corpus.rows(REJECTED, number)):
            if original := row.get("duplicate_of"):
                copies[original].append((number, index))
    groups: set[str] = set()
    for plan, by_group in zip(plans, members, strict=True):
        groups.update(by_group)
        check_groups(groups)
        for group, texts in by_group.items():
            plan.texts[group] = [text.position for text in texts]
            for number, index in (copy for text in texts for copy in copies.get(text.id, ())):
                plans[number].copies.setdefault(group, set()).add(index)
    return plans


def write_shard(corpus: Corpus, drafts: Mapping[str, Path], plan: ShardPlan) -> dict[str, Tally]:
    """Gives the counts of each subcorpus."""
    number, listings, rejects = plan.number, corpus.listings(plan.number), corpus.rejects(plan.number)
    for name in corpus.formats:
        texts = corpus.stored(name, number, len(listings)).texts if plan.texts else []
        for group, draft in drafts.items():
            write_part(draft, name, number, b"".join([texts[index] for index in plan.texts.get(group, ())]))
    boilerplate, tallies = corpus.rows(BOILERPLATE, number), {group: Tally() for group in drafts}
    for group, draft in drafts.items():
        own = [listings[index] for index in plan.texts.get(group, ())]
        ids, copies = {listing.attributes[ID] for listing in own}, plan.copies.get(group, ())
        # Every document is still counted, but a subcorpus names none that is not its own.
        rows = [row if index in copies else _anonymous(row["reason"]) for index, row in enumerate(rejects)]
        rows += [_anonymous(NOT_SELECTED)] * (len(listings) - len(own))
        write_part(draft, CATALOGUE, number, catalogue.render(own))
        write_part(draft, REJECTED, number, render_rows(rows))
        if dropped := [row for row in boilerplate if row.get(ID) in ids]:
            write_part(draft, BOILERPLATE, number, render_rows(dropped))
        keep_only(corpus.path, number, ids, draft)
        gathering.count_texts(own, tallies[group])
        gathering.count_rejects(rows, tallies[group])
    return tallies


def _anonymous(reason: str) -> dict[str, str]:
    return BLOCKED_ROW | {"reason": reason, "detail": REASONS.get(reason, "")}


@dataclass
class Subcorpus:
    whole: Corpus
    folder: Path
    name: str
    language: Language
    described: dict[str, str]  # for the manifest
    total: Tally = field(default_factory=Tally)

    @contextmanager
    def drafted(self, overwrite: bool) -> Iterator[Path]:
        """Commits the draft if the block succeeds."""
        if self.folder.resolve().is_relative_to(self.whole.path.resolve()):
            raise ClasslaWebError(f"{self.folder}: it belongs to the input. Choose another folder.")
        with drafting(self.folder) as draft:
            earlier = replaced_files(self.folder)
            check_replaceable(self.folder, earlier, CORPUS_PARTS, [self.whole.path / MANIFEST], overwrite)
            own = {line for line in lines_in([self.folder]) if not line.startswith("#")}
            if not own <= {"", *self._takedowns()}:
                raise ClasslaWebError(
                    f"{self.folder}: texts were taken down from it, and this export could bring them back. "
                    f"First run: classla-web takedown {self.whole.path} --list {self.folder / TAKEDOWNS}"
                )
            yield draft.path
            draft.commit(remove=earlier)

    def _takedowns(self) -> list[str]:
        entries = (entry_of("url", row["url"]) for row in self.whole.unlisted_copies())
        return extended_list(lines_in([self.whole.path]), [entry.spelling for entry in entries if entry])

    def finish(self, draft: Path, jobs: int | None, progress: bool) -> None:
        """Writes all but the shards."""
        whole, total = self.whole, self.total
        total.totals["documents"] = whole.counts.documents
        whole.counts.add_dropped_paragraphs_to(total)
        manifest: dict[str, Any] = whole.manifest | {
            "name": self.name,
            "settings": whole.manifest["settings"] | {"name": self.name, "lang": self.language.code},
            "counts": Counts.from_tally(total).to_json(),
            "subset": [*whole.manifest.get("subset", ()), self.described],
        }
        write_json(draft / MANIFEST, manifest)
        for name in whole.formats:
            files = OUTPUT_FORMATS[name].support_files(self.name, language_of_corpus(manifest), whole.schema)
            write_files(draft / name, files)
        if lines := self._takedowns():
            write_list(draft, lines)
        drafted, total.samples = Corpus(draft), gathering.read_data(whole.path).samples
        ranks = (examples.rank_of(listing.number) for number in whole.shards for listing in drafted.listings(number))
        own = {rank for samples in total.samples.values() for rank, _ in samples}.intersection(ranks)
        examples.remove_samples(total, lambda rank, _: rank not in own)
        add_report(draft, manifest, total)
        write_index(draft, jobs, progress, is_wanted=bool(segment_files(whole.path)))


def subcorpora_of(
    whole: Corpus, output: Path, by: str | None, plans: Sequence[ShardPlan], language: Language | None
) -> dict[str, Subcorpus]:
    """Each has a name of its own, so that one server can hold them all, and later texts get distinct ids."""
    if language and not _is_variety(language, whole):
        raise SettingsError(f"{whole.path}: this corpus is {whole.language.name}. Drop --lang.")
    found = {}
    for number, group in enumerate(sorted({group for plan in plans for group in plan.texts}), 1):
        suffix = group if re.fullmatch("[a-z0-9_]{1,32}", group) else str(number) if by else "subset"
        name = f"{whole.name[: _LONGEST_NAME - len(suffix) - 1]}_{suffix}"
        variety = LANGUAGES.get(group) if by == "variety" else None
        own = language or (variety if variety and _is_variety(variety, whole) else whole.language)
        found[group] = Subcorpus(whole, output / group, name, own, {"of": whole.name} | ({by: group} if by else {}))
    return found


def _is_variety(language: Language, corpus: Corpus) -> bool:
    return (language.macrolanguage or language.code) == (corpus.language.macrolanguage or corpus.language.code)
