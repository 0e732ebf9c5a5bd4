"""Each view turns a request into calls of the Python API, and their result into rows that link to their lines."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from classla_web.arguments import listed_names
from classla_web.document import Word
from classla_web.errors import SettingsError
from classla_web.report.citation import citation
from classla_web.report.gathering import read_data
from classla_web.search.collocations import MEASURES, Collocate, collocations
from classla_web.search.concordance import Hit, passage, search
from classla_web.search.frequencies import Frequency, HitCount, ListedWord, count_hits, word_list
from classla_web.search.keywords import Keyword, keywords
from classla_web.search.ordering import SORTS
from classla_web.search.sketches import SketchDifference, SketchRow, sketch_difference, word_sketch
from classla_web.search.thesaurus import SimilarWord, thesaurus
from classla_web.search.values import escaped, quoted
from classla_web.web.overview import Overview, overview_of
from classla_web.web.request import HIT_FILTERS, MAX_DOWNLOAD_ROWS, TEXT_FILTERS, ViewRequest

Row = dict[str, Any]

PAGE_ROWS = 50
CONTEXT, MAX_CONTEXT = 14, 100  # tokens on each side
SENTENCES, MAX_SENTENCES = 2, 50  # on each side of a line's own
MAX_WINDOW = 20
MAX_CONCORDANCE_CHARACTERS = 50_000_000
KEYWORD_MEMORY = "500MB"  # several may run at once
CHARTS = ("genre", "year")
OF_HITS = ("q", *TEXT_FILTERS, *HIT_FILTERS)  # the parameters that choose hits


@dataclass
class Result:
    columns: Sequence[str]  # of a table. JSON has all keys of a row, which include its links.
    rows: Iterable[Row]
    summary: Row = field(default_factory=dict)
    for_page: Row = field(default_factory=dict)


class View(NamedTuple):
    title: str
    run: Callable[[ViewRequest, Overview], Result]
    parameters: Sequence[str]
    needs: str = "q"  # without this parameter, the page is just its form
    needs_syntax: bool = False


def _rows_wanted(request: ViewRequest, total: int | None = None) -> int:
    """A page has some rows. A download has all, so it is refused rather than cut short."""
    if request.format and not request.text("limit") and (total or 0) > MAX_DOWNLOAD_ROWS:
        raise SettingsError(
            f"There are {total:,} rows, and a download holds at most {MAX_DOWNLOAD_ROWS:,}. Take a sample, give a "
            "limit and an offset, or use `classla-web search -o FILE`."
        )
    return request.limit(MAX_DOWNLOAD_ROWS if request.format else PAGE_ROWS)


def _headings(names: Iterable[str], taken: Sequence[str]) -> list[str]:
    """A crawl's own attribute may have any name."""
    return [f"text.{name}" if name in taken else name for name in names]


def _totals(count: HitCount) -> Row:
    return {"hits": count.hits, "per_million": count.per_million, "tokens": count.tokens}


def _concordance(request: ViewRequest, overview: Overview) -> Result:
    query, filters, sort = request.text("q"), request.hit_filters(), request.choice("sort", (*SORTS, "good"))
    context: Any = request.text("context", "s" if sort == "good" else "").lower()
    context = context if context in ("s", "p") else request.number("context", CONTEXT, 0, MAX_CONTEXT)
    offset, sample = request.number("offset", 0), request.number("sample", 0, 0, MAX_DOWNLOAD_ROWS)
    count = count_hits(overview.index, query, **filters)
    total = min(count.hits, sample or count.hits)
    limit = _rows_wanted(request, total - offset)
    hits = search(
        overview.index,
        query,
        limit=limit,
        offset=offset,
        context=context,
        sort=None if sort == "good" else sort,
        good=sort == "good",
        sample=sample or None,
        seed=request.number("seed", 0),
        tags=request.text("tags") or None,
        mark=None if request.format else request.text("mark", request.text("near")) or None,
        **filters,
    )
    own, names = ("id", "left", "match", "right", "sentence"), [name for name in overview.attributes if name != "id"]
    headings = _headings(names, (*own, "text", "marks", "glued"))

    def row(hit: Hit) -> Row:
        cells: Row = dict(zip(own, (*hit[:4], hit.sentence), strict=True))
        cells.update(zip(headings, map(hit.attributes.__getitem__, names), strict=True))
        if request.format in ("", "json"):
            cells["text"] = request.link("text", id=hit.id, token=str(hit.token), length=hit.end - hit.start)
        return cells if request.format else cells | {"marks": hit.marks, "glued": hit.glued}

    summary = _totals(count) | {"total": total, "offset": offset}
    return Result([*own, *headings], map(row, _within_limit(hits)), summary, {"limit": limit, "context": context})


def _within_limit(hits: Iterator[Hit]) -> Iterator[Hit]:
    size = 0
    for hit in hits:
        size += len(hit.left) + len(hit.match) + len(hit.right)
        if size > MAX_CONCORDANCE_CHARACTERS:
            raise SettingsError(
                f"The lines have over {MAX_CONCORDANCE_CHARACTERS:,} characters, which is the limit. "
                "Ask for fewer or shorter ones, or use `classla-web search -o FILE`."
            )
        yield hit


def _frequencies(request: ViewRequest, overview: Overview) -> Result:
    def counted(names: list[str], limit: int | None) -> tuple[HitCount, list[Row]]:
        count = count_hits(overview.index, request.text("q"), by=names, limit=limit, **request.hit_filters())
        headings, rows = _headings(names, (*Frequency._fields, "lines")), []
        for each in count.by_value:
            values = [each.value] if isinstance(each.value, str) else each.value
            having = [*request.all("having"), *map("{}={}".format, names, values)]
            cells = dict(zip([*headings, *Frequency._fields[1:]], [*values, *each[1:]], strict=True))
            rows.append(cells | {"lines": request.link("concordance", OF_HITS, having=list(dict.fromkeys(having)))})
        return count, rows

    def chart(name: str) -> list[Row]:
        """With the chosen values that have no hits."""
        rows = {row[name]: row for row in counted([name], None)[1]}
        is_whole = not request.text_filters() and not request.all("having")
        values = [each.value for each in overview.text_types[name] if is_whole or each.value in rows]
        bars = [rows.get(value, {name: value, "hits": 0, "per_million": 0.0}) for value in values]
        return bars if name == "year" else sorted(bars, key=lambda bar: -bar["per_million"])

    by = list(dict.fromkeys(listed_names(request.all("by"))))
    names, offset, limit = by or ["lc"], request.number("offset", 0, 0, MAX_DOWNLOAD_ROWS), _rows_wanted(request)
    count, rows = counted(names, offset + limit)
    _rows_wanted(request, count.values - offset)
    has_charts = count.hits and not (by or offset or request.format)
    charts = {name: chart(name) for name in CHARTS if has_charts and name in overview.text_types}
    headings = _headings(names, (*Frequency._fields, "lines"))
    return Result(
        [*headings, *Frequency._fields[1:]],
        rows[offset:],
        _totals(count) | {"total": count.values, "offset": offset},
        {"charts": charts, "by": headings, "limit": limit},
    )


def _collocations(request: ViewRequest, overview: Overview) -> Result:
    left, right = (request.number(side, 5, 0, MAX_WINDOW) for side in ("left", "right"))
    limit = request.limit(PAGE_ROWS)
    found = collocations(
        overview.index,
        request.text("q"),
        window=(left, right),
        attr=request.text("attr") or None,
        min_count=request.number("min_count", 2, 1),
        sort=request.choice("sort", MEASURES) or "logdice",
        limit=limit,
        **request.hit_filters(),
    )
    keep, within = ("q", *TEXT_FILTERS, "having"), f"{left},{right}"
    rows = [
        each._asdict() | {"lines": request.link("concordance", keep, near=each.near, within=within)} for each in found
    ]
    count = count_hits(overview.index, request.text("q"), **request.hit_filters())
    return Result(Collocate._fields[:-1], rows, _totals(count), {"limit": limit})


def _lemma_query(overview: Overview, lemma: str, pos: str | None = None) -> str:
    return f"[{overview.index.lemma}=={quoted(lemma)}" + (f" & upos=={quoted(pos)}]" if pos else "]")


def _headword(request: ViewRequest, overview: Overview, lemma: str, pos: str) -> Row:
    query = _lemma_query(overview, lemma, pos)
    count = count_hits(overview.index, query, **request.text_filters())
    return {"lemma": lemma, "pos": pos, **_totals(count), "lines": request.lines(query)}


def _word_sketch(request: ViewRequest, overview: Overview) -> Result:
    def lines(query: str, *lemmas: str) -> str:
        return request.lines(query, mark="|".join(_lemma_query(overview, lemma) for lemma in lemmas))

    index, lemma, against = overview.index, request.text("q"), request.text("against")
    for_page = {"limit": request.limit(12 if against else 10)}
    options: dict[str, Any] = {
        "pos": request.text("pos") or None,
        "min_count": request.number("min_count", 2, 1),
        "unfiltered": request.choice("unfiltered", ("yes", "no")) == "yes",
        **for_page,
        **request.text_filters(),
    }
    if not against:
        sketch = word_sketch(index, lemma, **options)
        rows = [each._asdict() | {"lines": lines(each.query, each.headword, each.collocate)} for each in sketch]
        words = [_headword(request, overview, each.headword, each.pos) for each in sketch[:1]]
        return Result(SketchRow._fields, rows, {"headwords": words}, for_page)
    differences = sketch_difference(index, lemma, against, **options)
    rows = [
        each._asdict()
        | {"lines": lines(each.query, each.headword, each.collocate)}
        | {"other_lines": lines(each.other_query, each.other_headword, each.collocate)}
        for each in differences
    ]
    pairs = [(word, each.pos) for each in differences[:1] for word in (each.headword, each.other_headword)]
    words = [_headword(request, overview, *each) for each in pairs]
    return Result(SketchDifference._fields, rows, {"headwords": words}, for_page)


def _thesaurus(request: ViewRequest, overview: Overview) -> Result:
    pos, limit = request.text("pos") or None, request.limit(30)
    found = thesaurus(overview.index, request.text("q"), pos=pos, limit=limit, **request.text_filters())
    rows = [each._asdict() | {"lines": request.lines(_lemma_query(overview, each.lemma))} for each in found]
    words = [_headword(request, overview, each.headword, each.pos) for each in found[:1]]
    return Result(SimilarWord._fields, rows, {"headwords": words}, {"limit": limit})


def _keywords(request: ViewRequest, overview: Overview) -> Result:
    others = [name for name in request.corpora if name != request.corpus]
    if (against := request.text("against")) and against not in others:
        raise SettingsError(f"against cannot be {against[:80]!r}. Name another corpus of this server.")
    found = keywords(
        overview.index,
        by=request.choice("by", TEXT_FILTERS),
        against=overview_of(request.corpora[against]).index if against else None,
        attr=request.text("attr") or None,
        n=request.number("n", 1, 1, 3),
        min_count=request.number("min_count", 1, 1),
        smoothing=request.number("smoothing", 1, 1),
        sort=request.choice("sort", ("simple-maths", "log-likelihood")) or "simple-maths",
        limit=request.limit(20),
        memory=KEYWORD_MEMORY,
        jobs=1,
        **request.text_filters(),
    )
    if len(found) > request.max_rows:
        raise SettingsError(f"The lists have over {request.max_rows:,} rows. Choose fewer texts, or a lower limit.")
    by = request.choice("by", TEXT_FILTERS) or ("" if against or request.text_filters() else "genre")
    columns = list(Keyword.__annotations__)
    rows = [
        {name: getattr(each, name) for name in columns}
        | {"lines": request.lines(each.query, having=by and f"{by}={each.group}")}
        for each in found
    ]
    return Result(columns, rows, {"by": by}, {"limit": request.limit(20)})


def _word_list(request: ViewRequest, overview: Overview) -> Result:
    index, offset, limit = overview.index, request.number("offset", 0, 0, MAX_DOWNLOAD_ROWS), request.limit(100)
    attr = index.require_column(request.text("attr", index.lemma), "attr")
    pos = [f"upos=={quoted(request.text('pos').upper())}"] * bool(request.text("pos"))
    like = []
    if typed := request.text("like"):
        spellings = index.spellings(typed)
        wildcards = {"*": ".*", "?": "."}
        patterns = (re.sub(r"(?s).", lambda sign: wildcards.get(sign[0], escaped(sign[0])), each) for each in spellings)
        like = [f'{attr}="{"|".join(patterns)}"%c']
    matching = f"[{' & '.join(pos + like)}]"
    found = word_list(index, attr=attr, matching=matching, limit=offset + limit + 1, **request.text_filters())
    rows = [
        each._asdict() | {"lines": request.lines(f"[{' & '.join([f'{attr}=={quoted(each.value)}', *pos])}]")}
        for each in found[offset : offset + limit]
    ]
    for_page = {"limit": limit, "has_more": len(found) > offset + limit}
    return Result(ListedWord._fields, rows, {"attr": attr, "offset": offset}, for_page)


def _text(request: ViewRequest, overview: Overview) -> Result:
    token, around = request.number("token", 0), request.number("sentences", SENTENCES, 0, MAX_SENTENCES)
    found = passage(overview.index, token, text=request.text("id"), sentences=around)
    hit = range(token, token + request.number("length", 1))
    rows = [
        {"sentence": sentence.id, "paragraph": sentence.paragraph, "token": index}
        | {name: "" if value is None else value for name, value in word._asdict().items()}
        | {"space": int(space), "hit": int(index in hit)}
        for sentence in found.sentences
        for index, (word, space) in enumerate(zip(sentence.words, sentence.spaces, strict=True), sentence.start)
    ]
    own = [each for each in found.sentences if each.start <= token][-1]
    columns = ("sentence", "paragraph", "token", *Word._fields, "space", "hit")
    return Result(columns, rows, {"attributes": found.attributes}, {"sentence": own, "around": around})


def _about(request: ViewRequest, overview: Overview) -> Result:
    corpus, data = overview.corpus, read_data(request.folder)
    rows = [
        {"attribute": name, **each._asdict(), "lines": request.lines("<text> []", having=f"{name}={each.value}")}
        for name, types in overview.text_types.items()
        for each in types
    ]
    summary = {
        "name": corpus.name,
        "language": corpus.language.code,
        **{name: getattr(corpus.counts, name) for name in ("texts", "paragraphs", "sentences", "tokens")},
        **{name: data.totals[name] for name in ("words", "domains")},
        "columns": list(overview.index.columns),
        "structures": corpus.schema.structures,
        "licences": {model: pin.get("licence", "unknown") for model, pin in corpus.manifest["models"].items()},
        "citation": citation(corpus.manifest, data),
    }
    return Result(("attribute", "value", "texts", "tokens"), rows, summary)


_OF_LEMMA = ("q", *TEXT_FILTERS, "pos", "limit")
VIEWS = {
    "concordance": View(
        "Concordance", _concordance, (*OF_HITS, "sort", "sample", "seed", "context", "tags", "mark", "limit", "offset")
    ),
    "frequencies": View("Frequencies", _frequencies, (*OF_HITS, "by", "limit", "offset")),
    "collocations": View(
        "Collocations",
        _collocations,
        ("q", *TEXT_FILTERS, "having", "left", "right", "attr", "min_count", "sort", "limit"),
    ),
    "word-sketch": View("Word sketch", _word_sketch, (*_OF_LEMMA, "against", "min_count", "unfiltered"), "q", True),
    "thesaurus": View("Thesaurus", _thesaurus, _OF_LEMMA, "q", True),
    "keywords": View(
        "Keywords",
        _keywords,
        (*TEXT_FILTERS, "by", "against", "attr", "n", "min_count", "smoothing", "sort", "limit"),
        "",
    ),
    "word-list": View("Word list", _word_list, (*TEXT_FILTERS, "like", "attr", "pos", "limit", "offset"), ""),
    "about": View("About", _about, (), ""),
    "text": View("Text", _text, ("id", "token", "length", "sentences"), "id"),
}
