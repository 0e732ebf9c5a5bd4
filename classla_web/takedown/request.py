"""A take-down from start to end: the request, what it would remove, the confirmation, and the change."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path

from classla_web.clean.blocklist import Entry, Kind, entry_of
from classla_web.corpus.corpus import Corpus
from classla_web.corpus.manifest import read_manifest
from classla_web.errors import SettingsError
from classla_web.index.files import update_index
from classla_web.io.drafts import drafting
from classla_web.read import as_paths
from classla_web.read.blocklists import read_entries
from classla_web.settings import check_jobs
from classla_web.takedown.rewrite import write_changes
from classla_web.takedown.search import Takedown, search

_EXAMPLES = {"domain": "example.bg", "url": "https://example.bg/page", "id": "web_bg.12"}


def takedown(
    corpus: str | PathLike[str],
    *,
    domains: str | Iterable[str] = (),
    urls: str | Iterable[str] = (),
    ids: str | Iterable[str] = (),
    lists: str | PathLike[str] | Iterable[str | PathLike[str]] = (),
    confirm: bool | Callable[[Takedown], bool],
    jobs: int | None = None,
    progress: bool = False,
) -> Takedown:
    """Remove the texts and rejects of these domains with their subdomains, URLs, and ids of the corpus or crawl.

    With `confirm=False` nothing changes, and the result says what would go. A function is shown that and decides.
    """
    check_jobs(jobs)
    entries = [*_entries("domain", domains), *_entries("url", urls), *_entries("id", ids)]
    entries += read_entries(as_paths(lists))
    if not entries:
        raise SettingsError("Nothing is named. Give --domain, --url, --id, or a --list that holds some.")
    folder = Path(corpus)
    read_manifest(folder)
    with drafting(folder) as draft:
        opened = Corpus(folder)
        found = search(opened, entries, jobs, progress)
        answer = confirm(found.result) if callable(confirm) else confirm
        if not isinstance(answer, bool | None):  # "no" would count as yes
            raise SettingsError(f"confirm gave {answer!r}, so nothing was removed. Let it give True or False.")
        if answer:
            write_changes(opened, found, draft.path, jobs, progress)
            draft.commit(remove=[*found.result.indexes, *update_index(folder, draft.path, jobs, progress)])
            found.result.done = True
    return found.result


def _entries(kind: Kind, given: str | Iterable[str]) -> list[Entry]:
    entries = []
    for value in [given] if isinstance(given, str) else given:
        if (entry := entry_of(kind, value)) is None:
            raise SettingsError(f"{value!r} is not one {kind}. Write it like {_EXAMPLES[kind]}.")
        entries.append(entry)
    return entries
