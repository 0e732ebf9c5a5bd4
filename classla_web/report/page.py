"""Writes `report.html`, one page that loads nothing: the counts become the rows of its sections."""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from os import PathLike
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import jinja2

from classla_web.clean.blocklist import BLOCKED, Blocklist
from classla_web.clean.language import NO_VARIETY
from classla_web.corpus.corpus import Corpus
from classla_web.corpus.manifest import REPORT, REPORT_DATA, Counts
from classla_web.document import Analysis, Word
from classla_web.errors import ClasslaWebError, writing
from classla_web.formats.registry import MAX_TOKENS_PER_CWB_CORPUS
from classla_web.formats.schema import FIRST_BATCH
from classla_web.labels import BOILERPLATE_KINDS, GENRES, MIX, REASONS
from classla_web.languages import described, language_of_corpus
from classla_web.report import examples, gathering
from classla_web.report.citation import citation, is_free, is_non_commercial, knows_duplicates
from classla_web.report.examples import Example, key_lemmas
from classla_web.report.tree import Drawing, draw
from classla_web.run.job import Tally
from classla_web.text.address import public_url, without_secrets

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.tests |= {"non_commercial": is_non_commercial, "free": is_free}
_TEMPLATES.filters["number"] = "{:,}".format
_TEMPLATES.filters["percent"] = lambda share: "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"
_TEMPLATES.filters["width"] = "width:{:.2%}".format
# Release 0.1.0 stored URLs and paths as they came.
_TEMPLATES.filters["public_url"] = public_url
_TEMPLATES.filters["public_text"] = without_secrets
_TEMPLATES.filters["public"] = lambda path: PurePath(path).name if PurePath(path).is_absolute() else public_url(path)

SHOWN_DOMAINS = 50
SHOWN_LEMMAS = 15
_SHOWN_LANGUAGES = 5
TAKEN_DOWN = "taken down since the build"


class Bar(NamedTuple):
    label: str
    amount: int
    share: float
    length: float  # against the longest


class Loss(NamedTuple):
    label: str
    amount: int
    left: int  # after this filter and all before it
    examples: list[Example]


class Domain(NamedTuple):
    name: str
    texts: int
    words: int
    genres: list[Bar]
    duplicate_share: float  # of its texts and duplicates together
    generated: float  # the mean score
    examples: list[Example]


class Genre(NamedTuple):
    name: str
    lemmas: list[str]
    text_id: str
    sentence: list[Analysis]


class Batch(NamedTuple):
    name: str
    texts: int
    words: int
    tokens: int


def write_report(corpus: str | PathLike[str], output: str | PathLike[str] | None = None) -> Path:
    """Write the corpus's report.html again, or a copy of it to `output`, which must not exist. Gives its path."""
    folder = Path(corpus)
    page = _page(Corpus(folder).manifest, gathering.read_data(folder))
    path = folder / REPORT if output is None else Path(output)
    if output is not None and path.exists():
        raise ClasslaWebError(f"{path}: it exists already. Remove it, or choose another name.")
    with writing(path):
        path.write_bytes(page)
    return path


def public_page(corpus: Path) -> bytes:
    """The report for those who may read only the corpus: it quotes nothing that was dropped."""
    data = gathering.read_data(corpus)
    data.samples = {key: samples for key, samples in data.samples.items() if not key.startswith(examples.DROPPED)}
    return _page(Corpus(corpus).manifest, data, is_public=True)


def add_report(folder: Path, manifest: dict[str, Any], total: Tally, blocklist: Blocklist | None = None) -> None:
    """Writes the page and its data for a corpus that is being put together. It quotes no text of the block list."""
    data = gathering.condensed(total)
    if blocklist is not None:
        examples.remove_samples(data, lambda _, example: any(map(blocklist.is_quoted_by, examples.quoted_in(example))))
        data.samples = {key: samples for key, samples in data.samples.items() if samples}
    (folder / REPORT_DATA).write_bytes(gathering.encode_data(data))
    (folder / REPORT).write_bytes(_page(manifest, data))


def _page(manifest: dict[str, Any], data: Tally, is_public: bool = False) -> bytes:
    counts = Counts.from_json(manifest["counts"])
    page = _TEMPLATES.get_template("page.html").render(
        manifest=manifest,
        language=language_of_corpus(manifest),
        counts=counts,
        totals=data.totals,
        colours={genre: number for number, genre in enumerate(GENRES)},
        mix=MIX,
        is_public=is_public,
        citation=citation(manifest, data),
        knows_duplicates=knows_duplicates(manifest),
        withheld=(TAKEN_DOWN, REASONS[BLOCKED.reason]),
        funnel=funnel(counts, manifest.get("taken_down", 0), data),
        dropped_paragraphs=dropped_paragraphs(counts, data),
        boilerplate=boilerplate(counts, data),
        batches=batches(manifest, data),
        charts={
            "varieties": bars({_variety(code): n for code, n in data.tables[gathering.VARIETIES].items()}),
            "scripts": bars(data.tables[gathering.SCRIPTS]),
            "genres": bars(counts.genres),
            "topics": bars(counts.topics),
            "lengths": length_bars(data),
            "qualities": bars(Counter({key or "none": n for key, n in counts.qualities.items()})),
        },
        domains=domains(data),
        genres=genres(counts, data),
        drawing=drawing(data),
        is_split_for_cwb=counts.tokens > MAX_TOKENS_PER_CWB_CORPUS,
    )
    return page.encode(errors="replace")


def bars(counts: Mapping[str, int]) -> list[Bar]:
    return _bars(dict(sorted(counts.items(), key=lambda item: (item[0] == MIX, -item[1], item[0]))))


def length_bars(data: Tally) -> list[Bar]:
    labels = [f"{start:,}–{end - 1:,}" for start, end in pairwise(gathering.LENGTH_STARTS)]
    labels.append(f"{gathering.LENGTH_STARTS[-1]:,} or more")
    counts = [data.tables[gathering.LENGTHS][str(start)] for start in gathering.LENGTH_STARTS]
    return _bars(dict(zip(labels, counts, strict=True))) if any(counts) else []


def _bars(counts: Mapping[str, int]) -> list[Bar]:
    total, most = sum(counts.values()), max(counts.values(), default=0)
    return [Bar(label, count, count / total, count / most) for label, count in counts.items()]


def funnel(counts: Counts, taken_down: int, data: Tally) -> list[Loss]:
    """In the order of the filters. The rejects count a text that was taken down as blocked."""
    rejected = counts.rejected + Counter({TAKEN_DOWN: taken_down}) - Counter({BLOCKED.reason: taken_down})
    losses, left = [], counts.documents
    for reason in dict.fromkeys([*REASONS, *sorted(counts.rejected), TAKEN_DOWN]):
        if count := rejected[reason]:
            left -= count
            losses.append(Loss(REASONS.get(reason, reason), count, left, _examples(data, examples.DROPPED + reason)))
    return losses


def dropped_paragraphs(counts: Counts, data: Tally) -> list[Loss]:
    commonest = bars(counts.foreign_paragraphs)[:_SHOWN_LANGUAGES]
    languages = "; ".join(f"{described(bar.label)} {bar.amount:,}" for bar in commonest)
    kinds = (
        (f"in another language: {languages}", counts.foreign_paragraphs.total(), examples.FOREIGN_PARAGRAPHS),
        ("that earlier texts have too", counts.repeated_paragraphs, examples.REPEATED_PARAGRAPHS),
    )
    return [Loss(label, count, 0, _examples(data, examples.DROPPED + kind)) for label, count, kind in kinds if count]


def boilerplate(counts: Counts, data: Tally) -> list[Loss]:
    return [
        Loss(
            BOILERPLATE_KINDS.get(kind, kind), count, 0, _examples(data, examples.DROPPED + examples.BOILERPLATE + kind)
        )
        for kind, count, *_ in bars(counts.boilerplate)
    ]


def batches(manifest: dict[str, Any], data: Tally) -> list[Batch]:
    """In the order in which they were added."""
    added = [each["batch"] for made in (*manifest.get("origins", ()), manifest) for each in made.get("additions", ())]
    tables = [data.tables[name] for name in gathering.OF_BATCHES]
    names = dict.fromkeys([FIRST_BATCH, *added, *sorted(tables[0])])
    return [Batch(name, *(table[name] for table in tables)) for name in names if tables[0][name]]


def _variety(code: str) -> str:
    return "not sure (none)" if code == NO_VARIETY else described(code)


def domains(data: Tally) -> list[Domain]:
    words = data.tables[gathering.DOMAIN_WORDS]
    by_genre = {
        name.removeprefix(gathering.DOMAIN_TEXTS): table
        for name, table in data.tables.items()
        if name.startswith(gathering.DOMAIN_TEXTS)
    }
    rows = []
    for name in gathering.largest_domains(data, words, SHOWN_DOMAINS):
        mix = Counter({genre: table[name] for genre, table in by_genre.items() if table[name]})
        texts, duplicates = mix.total(), data.tables[gathering.DOMAIN_DUPLICATES][name]
        generated = data.tables[gathering.DOMAIN_GENERATED][name] / texts / 100
        shown = _examples(data, examples.OF_DOMAIN + name)
        rows.append(Domain(name, texts, words[name], bars(mix), duplicates / (texts + duplicates), generated, shown))
    return rows


def genres(counts: Counts, data: Tally) -> list[Genre]:
    lemmas = key_lemmas(data, SHOWN_LEMMAS)
    rows = []
    for name in [bar.label for bar in bars(counts.genres)] or [""]:
        sentence, *_ = _examples(data, examples.SENTENCE + name) or [{"id": "", "tokens": []}]
        analyses = [Analysis(*token) for token in sentence["tokens"]]
        rows.append(Genre(name, [] if name == MIX else lemmas.get(name, []), sentence["id"], analyses))
    return rows


def drawing(data: Tally) -> Drawing | None:
    sentence = next(iter(_examples(data, examples.WITH_NAMES) + _examples(data, examples.PARSED)), None)
    if sentence is None:
        return None
    words = [Word(*token) for token in sentence["tokens"]]
    for index, (head, relation) in enumerate(sentence["heads"]):
        words[index] = words[index]._replace(head=head, deprel=relation)
    for start, end, kind in sentence["names"]:
        for index in range(start, min(end, len(words))):
            words[index] = words[index]._replace(entity=f"{'B' if index == start else 'I'}-{kind}")
    return draw(words, sentence["id"])


def _examples(data: Tally, key: str) -> list[Example]:
    return [example for _, example in data.samples.get(key, ())]
