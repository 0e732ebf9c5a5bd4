"""CoNLL-U. Entities and any further columns go in MISC."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, repeat

import numpy as np

from classla_web.document import (
    DEPREL,
    DEPS,
    EMPTY_NODES,
    FORM,
    MULTIWORD,
    NAME,
    NO_VALUE,
    Annotation,
    Document,
    Labels,
    Places,
    Spans,
    Tokens,
    entity_spans,
    entity_tags,
)
from classla_web.formats.columns import (
    Pieces,
    assemble,
    glue_within_paragraphs,
    head_numbers,
    paragraph_values,
    pieces,
    running_texts,
    sentence_ids,
    token_numbers,
)
from classla_web.formats.lines import (
    Division,
    Lines,
    Malformed,
    analyses_of,
    as_columns,
    cleaned,
    fields_of,
    heads_of,
    with_line_feeds,
)
from classla_web.formats.schema import ID, KNOWN_COLUMNS, Column, Schema
from classla_web.formats.stored import Attributes, cut_before
from classla_web.settings import NAME_PATTERN

MISC = "misc"  # the column for the rest of MISC

_FORM, _LEMMA, _UPOS, _XPOS, _FEATS, _HEAD, _DEPREL, _DEPS, _MISC = range(1, 10)
_GLUE, _ENTITY_KEY = "SpaceAfter=No", "NER"
_NEW_TEXT = b"# newdoc"
_BEFORE_TEXT = re.compile(b"\n" + _NEW_TEXT)
_LAST_BREAK = re.compile(rb"(?s).+\n[ \t\r]*\n")
_END_OF_HEAD = re.compile(rb"\n(?:# newpar|# sent_id|# text |[^#])|\Z")
_COMMENT = re.compile(r"^#[ \t]*+(?:(newdoc|newpar)\b *+)?([^=\n]*+)(=?) *+(.*)", re.MULTILINE)
_OUTER_SPACE = re.compile(rb"^(?:[ \t]|\xef\xbb\xbf)++|(?<![ \t])[ \t]++$", re.MULTILINE)
_TOKEN_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_EMPTY_NODE = re.compile(r"^([0-9]{1,9})\.[0-9]+(?:\t[^\t\n]+){9}\n", re.MULTILINE)
_OPENING_COMMENT = re.compile(rb"^#\s*(sent_id|text\s*=|newdoc|newpar|global\.columns)", re.MULTILINE)
_FIRST_WORD = re.compile(rb"\s*(?:#.*\s+)*+1(?:-\d+)?(?:\t[^\t\n]*){5}\t(?:\d+|_)(?:\t[^\t\n]*){3}\s*$", re.MULTILINE)
_WORD, _RANGE, _NODE, _BAD = range(4)
_WRONG_LINE = (
    "a CoNLL-U line needs 10 columns separated by tabs, the first two a number and a word. "
    "Write _ in empty columns, and # before comments"
)


def render(documents: Sequence[Document], annotation: Annotation, schema: Schema) -> bytes:
    paragraph_ids = [each for document in documents for each in document.paragraph_ids()]
    rows, counts = [each.attributes for each in documents], [len(each.paragraphs) for each in documents]
    values = paragraph_values(documents, schema.paragraph_attributes)
    return _render(annotation, paragraph_ids, paragraph_comments(rows, counts, paragraph_ids, values, schema))


def paragraph_comments(
    texts: Sequence[Mapping[str, str | float]],
    paragraph_counts: Sequence[int],
    paragraph_ids: Sequence[str],
    values: tuple[list[tuple[str, ...]], Places],
    schema: Schema,
) -> list[str]:
    """What opens each paragraph, and before a text's first also the text. `values` are as from `paragraph_values`."""
    attributes = Labels(["".join(map(_comment, schema.paragraph_attributes, row)) for row in values[0]], values[1])
    comments = [f"# newpar id = {own}\n{rest}" for own, rest in zip(paragraph_ids, attributes.per_token(), strict=True)]
    for text, count, end in zip(texts, paragraph_counts, accumulate(paragraph_counts), strict=True):
        if count:
            rest = "".join([_comment(name, text.get(name, "")) for name in schema.text_attributes])
            comments[end - count] = f"# newdoc id = {text[ID]}\n{rest}{comments[end - count]}"
    return comments


def sentence_heads(
    ids: Sequence[str], texts: Sequence[str], firsts: Iterable[int], openings: Sequence[str]
) -> list[str]:
    """The comments before each sentence. `firsts` are the sentences that begin a paragraph."""
    heads = [f"# sent_id = {own}\n# text = {text}\n" for own, text in zip(ids, texts, strict=True)]
    for sentence, opening in zip(firsts, openings, strict=True):
        heads[sentence] = opening + heads[sentence]
    return heads


def render_annotation(annotation: Annotation, first_paragraph: int) -> bytes:
    """CoNLL-U for paragraphs that belong to no document, numbered from `first_paragraph`."""
    ids = [str(first_paragraph + place) for place in range(len(annotation.tokens.paragraph_ends))]
    return _render(annotation, ids, [f"# newpar id = {own}\n" for own in ids])


def _render(annotation: Annotation, paragraph_ids: Sequence[str], openings: Sequence[str]) -> bytes:
    tokens = annotation.tokens
    if not tokens.forms:
        return b""
    numbers, glued = token_numbers(tokens), glue_within_paragraphs(tokens)
    line_starts = pieces(*numbers)
    if multiword := annotation.spans.get(MULTIWORD):
        _add_multiword_lines(multiword, tokens, numbers.ids, glued, line_starts)
    analyses = [
        f"\t{form}\t{lemma}\t{upos}\t{xpos}\t{feats}\t" for form, lemma, xpos, upos, feats in annotation.analyses
    ]
    cells = [line_starts, pieces(analyses, annotation.analysis_ids), *_last_columns(annotation, glued)]
    for sentence, lines in enumerate(annotation.sentences.get(EMPTY_NODES, ())):
        if lines:
            start, end = tokens.sentence_ends[sentence - 1] if sentence else 0, tokens.sentence_ends[sentence]
            _add_empty_nodes(lines, line_starts[start:end], cells[-1][start:end])
    return assemble(tokens, cells, _boundaries(annotation, paragraph_ids, openings))


def _last_columns(annotation: Annotation, glued: Places) -> list[Pieces]:
    """From HEAD to the line's end."""
    miscs, ids = misc_values(glued, annotation.columns, annotation.spans)
    if annotation.heads is None and annotation.columns.keys().isdisjoint((DEPREL, DEPS)):
        return [pieces([f"_\t_\t_\t{misc}\n" for misc in miscs], ids)]
    columns = head_numbers(annotation), annotation.column(DEPREL), annotation.column(DEPS)
    cells = [pieces([f"{value}\t" for value in column.values], column.ids) for column in columns]
    return [*cells, pieces([f"{misc}\n" for misc in miscs], ids)]


def misc_values(glued: Places, columns: Mapping[str, Labels], spans: Mapping[str, Spans]) -> Labels:
    items = [Labels(["", _GLUE], glued)]
    for name, (values, ids) in columns.items():
        if name not in (DEPREL, DEPS):
            spelt = (value if name == MISC else f"{name}={_escaped(value)}" for value in values)
            items.append(Labels(["" if v == NO_VALUE else item for v, item in zip(values, spelt, strict=True)], ids))
    for name, each in spans.items():
        if name != MULTIWORD:
            tags, ids = entity_tags(each, len(glued))
            items.append(Labels([f"{_ENTITY_KEY if name == NAME else name}={_escaped(tag)}" for tag in tags], ids))
    rows, ids = _combinations(items)
    return Labels(list(map(_misc, rows)), ids)


def _combinations(columns: Sequence[Labels]) -> tuple[list[tuple[str, ...]], Places]:
    rows: list[tuple[str, ...]] = [(value,) for value in columns[0].values]
    ids = columns[0].ids
    for values, more in columns[1:]:
        pairs, ids = np.unique(ids * len(values) + more, return_inverse=True)
        rows = [(*rows[pair // len(values)], values[pair % len(values)]) for pair in pairs.tolist()]
    return rows, ids


def _misc(parts: Iterable[str]) -> str:
    items = [item for part in parts for item in part.split("|") if item not in ("", NO_VALUE)]
    return "|".join(sorted(items, key=lambda item: item.partition("=")[0].lower())) or NO_VALUE


def _escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace("|", "\\p")


def _unescaped(value: str) -> str:
    return re.sub(r"\\([\\p])", lambda escape: "|" if escape[1] == "p" else "\\", value)


def _add_multiword_lines(spans: Spans, tokens: Tokens, offsets: Places, glued: Places, line_starts: Pieces) -> None:
    """Glue after a multiword token moves to that token's line."""
    forms, miscs = (spans.attributes.get(name) or repeat("") for name in (FORM, MISC))
    for start, end, form, misc in zip(spans.starts, spans.ends, forms, miscs, strict=False):
        words = f"{offsets[start] + 1}-{offsets[end - 1] + 1}\t{form or ''.join(tokens.forms[start:end])}"
        line = "\t".join([words, *NO_VALUE * 7, _misc([misc, _GLUE * glued[end - 1]])])
        line_starts[start] = f"{line}\n".encode() + line_starts[start]
        glued[start:end] = 0


def _add_empty_nodes(quoted: str, line_starts: Pieces, line_ends: Pieces) -> None:
    """The arrays are those of one sentence."""
    before_first = b""
    for node in _EMPTY_NODE.finditer(_unquoted(quoted)):
        if word := min(int(node[1]), len(line_ends)):
            line_ends[word - 1] += node[0].encode()
        else:
            before_first += node[0].encode()
    line_starts[0] = before_first + line_starts[0]


def _unquoted(quoted: str) -> str:
    try:
        return str(json.loads(quoted))
    except (ValueError, RecursionError):
        return ""


def _comment(name: str, value: str | float) -> str:
    return "" if value == "" else f"# {name} = {value}\n"


def _boundaries(annotation: Annotation, paragraph_ids: Sequence[str], openings: Sequence[str]) -> list[str]:
    tokens = annotation.tokens
    ids, texts = sentence_ids(annotation, paragraph_ids), running_texts(annotation, tokens.sentence_ends)
    heads = sentence_heads(ids, texts, [0, *tokens.paragraph_ends[:-1].tolist()], openings)
    for name, values in annotation.sentences.items():
        if name not in (ID, EMPTY_NODES):
            heads = [head + _comment(name, value) for head, value in zip(heads, values, strict=True)]
    return [heads[0], *["\n" + head for head in heads[1:]], "\n"]


def is_conllu(head: bytes, file: str) -> bool:
    head = head.replace(b"\r", b"\n")
    has_comments = b"\t" in head and any(map(_OPENING_COMMENT.match, head.lstrip().split(b"\n", 20)[:20]))
    return has_comments or bool(_FIRST_WORD.match(head) or re.search(r"\.conllu(\.\w+)?$", file, re.IGNORECASE))


@dataclass(frozen=True)
class ConlluReader:
    span_keys: tuple[str, ...] = ()  # in MISC, those whose values are B-, I- and O tags, as NER's are
    columns: tuple[Column, ...] = ()

    def split(self, data: bytes) -> list[bytes]:
        return cut_before(_BEFORE_TEXT, data)

    def opens_text(self, piece: bytes) -> bool:
        return piece.startswith(_NEW_TEXT)

    def last_cut(self, data: bytes, whole_texts: bool) -> int:
        if (end := data.rfind(b"\n" + _NEW_TEXT) + 1) or (whole_texts and data.startswith(_NEW_TEXT)):
            return end
        return found.end() if (found := _LAST_BREAK.match(data)) else 0

    def is_text(self, piece: bytes) -> bool:
        return piece.startswith(_NEW_TEXT) or any(line.strip()[:1] not in b"#" for line in piece.splitlines())

    def attributes(self, text: bytes) -> Attributes:
        end = next(_END_OF_HEAD.finditer(text)).start() if text.startswith(_NEW_TEXT) else 0
        return {key.strip(): value.strip() for _, key, sign, value in _COMMENT.findall(text[:end].decode()) if sign}

    def plain(self, text: bytes) -> str:
        return self.annotated([text])[0][0].text

    def annotated(self, texts: Sequence[bytes]) -> tuple[list[Document], Annotation]:
        texts = list(map(_tidy, texts))
        return ConlluTable(b"".join(texts)).annotated(np.cumsum(list(map(len, texts)), dtype=np.intp), self.span_keys)


def _tidy(text: bytes) -> bytes:
    """Without space around its lines."""
    text = with_line_feeds(text)
    data = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    edges = np.concatenate((data[:1], data[ends - 1], data[ends[:-1] + 1])).tobytes()
    return _OUTER_SPACE.sub(b"", text) if any(byte in edges for byte in b" \t\xef") else text


class ConlluTable:
    """Whole sentences, as `_tidy` leaves them."""

    def __init__(self, data: bytes) -> None:
        self._lines = lines = Lines(data)
        first_bytes = lines.bytes[lines.starts]
        self._comments = np.flatnonzero(first_bytes == ord("#"))
        self._rows = rows = np.flatnonzero((first_bytes != ord("#")) & (first_bytes != ord("\n")))
        if len(wrong := rows[lines.tabs[rows] != _MISC]):
            raise Malformed(_WRONG_LINE, wrong[0])
        spellings, ids = lines.cells(rows, 0)
        self._kinds, self._firsts, self._lasts = np.array(list(map(_read_id, spellings)), np.intp).reshape(-1, 3)[ids].T
        has_no_form = lines.bytes[lines.separators[lines.last_separators[rows] - _MISC] + 1] == ord("\t")
        if len(wrong := rows[(self._kinds == _BAD) | has_no_form]):
            raise Malformed(_WRONG_LINE, wrong[0])
        is_word = self._kinds == _WORD
        self._words = rows[is_word]
        self._places = np.cumsum(is_word) - is_word  # per row: the number of words before it
        # A sentence begins after a comment or a blank line, or where the numbers begin again.
        is_leading = (self._firsts == 0) | ((self._firsts == 1) & (self._kinds == _RANGE))
        begins_again = is_leading | ((self._firsts == 1) & is_word)
        self._opens = (np.diff(rows, prepend=-2) > 1) | (begins_again & ~np.roll(is_leading, 1))

    def annotated(self, text_offsets: Places, span_keys: Collection[str] = ()) -> tuple[list[Document], Annotation]:
        """`text_offsets` are where the texts end in the data."""
        lines, words = self._lines, self._words
        text_ends = lines.starts[words].searchsorted(text_offsets)
        paragraphs, sentences, unread = self._read_comments()
        self._add_empty_nodes(sentences)
        sentences = {start: sentences.get(start, {}) for start in self._places[self._opens].tolist()}
        division = Division(text_ends, _starting_at(paragraphs), _starting_at(sentences))
        rows, ids = lines.cells(words, _FORM, _FEATS)
        forms, lemmas, upos, xpos, feats = fields_of(rows, _FEATS)
        misc = _read_misc(lines.cells(words, _MISC))
        glue = misc.pop(_GLUE, None)
        glued = np.array([value != NO_VALUE for value in glue.values])[glue.ids] if glue else np.zeros(len(ids), bool)
        annotation = division.annotation(analyses_of(forms, lemmas, xpos, upos, feats), ids, glued)
        annotation.unread |= unread
        self._add_syntax(annotation)
        for key, column in misc.items():
            if key == _ENTITY_KEY or key in span_keys:
                name = NAME if key == _ENTITY_KEY else key
                annotation.spans[name] = entity_spans(column, annotation.tokens.sentence_ends)
            else:
                annotation.columns[key] = column
        self._add_multiword_tokens(annotation)
        return division.documents(annotation), annotation

    def retagged(self, annotation: Annotation) -> bytes:
        """The same lines with these tags, and with the trees and entities if it has them."""
        lines = self._lines.bytes.tobytes().decode().split("\n")
        words = (word for sentence in annotation.sentences_of_words() for word in sentence)
        for row, word in zip(self._words.tolist(), words, strict=True):
            cells = lines[row].split("\t")
            cells[_LEMMA:_HEAD] = word.lemma, word.upos, word.xpos, word.feats
            if word.deprel is not None:
                cells[_HEAD:_DEPS] = str(word.head), word.deprel
            if word.entity is not None:
                kept = [item for item in cells[_MISC].split("|") if item.partition("=")[0].upper() != _ENTITY_KEY]
                cells[_MISC] = _misc([*kept, f"{_ENTITY_KEY}={word.entity}"])
            lines[row] = "\t".join(cells)
        for row in self._rows[np.roll(self._opens, -1)].tolist():
            lines[row] += "\n"
        return "".join([f"{line}\n" for line in lines if line]).encode()

    def _read_comments(self) -> tuple[dict[int, dict[str, str]], dict[int, dict[str, str]], set[str]]:
        """The attributes of paragraphs and of sentences by their first word, and what is neither."""
        paragraphs: dict[int, dict[str, str]] = {}
        sentences: dict[int, dict[str, str]] = defaultdict(dict)
        unread, last_place, described = set(), -1, {}
        comments = _COMMENT.findall(self._lines.joined(self._comments).decode())
        for place, (opened, key, sign, value) in zip(self._words.searchsorted(self._comments).tolist(), comments):  # noqa: B905
            key = key.rstrip()
            if opened:
                described = paragraphs[place] = {}
                if opened == "newdoc":  # its attributes are read with the text
                    described = {}
            elif place != last_place or key in ("sent_id", "text"):
                described = sentences[place]
            last_place = place
            key = ID if key == "sent_id" else key
            if sign and key not in described:
                if key not in ("text", "global.columns"):
                    described[key] = value
            elif key:
                unread.add("comments that are no `name = value`, or that repeat a name")
        return paragraphs, sentences, unread

    def _add_empty_nodes(self, sentences: dict[int, dict[str, str]]) -> None:
        nodes: dict[int, str] = defaultdict(str)
        is_node = self._kinds == _NODE
        starts = self._places[self._opens][np.cumsum(self._opens)[is_node] - 1]
        for start, line in zip(starts.tolist(), self._lines.joined(self._rows[is_node]).split(b"\n"), strict=False):
            nodes[start] += f"{line.decode()}\n"
        for start, lines in nodes.items():
            sentences[start][EMPTY_NODES] = json.dumps(lines, ensure_ascii=False)

    def _add_syntax(self, annotation: Annotation) -> None:
        lines, words = self._lines, self._words
        firsts = lines.separators[lines.last_separators[words] - _MISC + _FEATS]
        if (lines.separators[lines.last_separators[words] - 1] - firsts == len("\t_\t_\t_")).all() and (
            lines.bytes[firsts[:, None] + (1, 3, 5)] == ord(NO_VALUE)
        ).all():
            return
        for name, place in (("head", _HEAD), (DEPREL, _DEPREL), (DEPS, _DEPS)):
            values, ids = lines.cells(words, place)
            column = Labels(cleaned(values), ids)
            if set(column.values) == {NO_VALUE}:
                continue
            if place == _HEAD:
                annotation.heads = heads_of(column, annotation.tokens, words)
            else:
                annotation.columns[name] = column

    def _add_multiword_tokens(self, annotation: Annotation) -> None:
        is_range = self._kinds == _RANGE
        if not len(rows := self._rows[is_range]):
            return
        starts, sentence_ends = self._places[is_range], annotation.tokens.sentence_ends
        ends = starts + self._lasts[is_range] - self._firsts[is_range] + 1
        limits = np.append(sentence_ends, 0)[sentence_ends.searchsorted(starts, "right")]
        if len(wrong := rows[(ends <= starts) | (ends > limits) | (ends > np.append(starts[1:], ends[-1]))]):
            raise Malformed("the words of this multiword token do not follow it. Correct its numbers", wrong[0])
        miscs = [misc.split("|") for misc in cleaned(self._lines.cells(rows, _MISC).per_token())]
        annotation.tokens.glued[ends - 1] = [_GLUE in items for items in miscs]
        attributes = {FORM: cleaned(self._lines.cells(rows, _FORM).per_token())}
        if any(rest := ["|".join([item for item in items if item not in (_GLUE, NO_VALUE)]) for items in miscs]):
            attributes[MISC] = rest
        annotation.spans[MULTIWORD] = Spans(starts, ends, attributes)


def retagged(data: bytes, annotate: Callable[[Tokens], Annotation]) -> bytes:
    """Whole sentences with what `annotate` gives, and nothing else changed."""
    data = _tidy(data)
    table = ConlluTable(data)
    return table.retagged(annotate(table.annotated(np.array([len(data)]))[1].tokens))


def _read_id(spelling: str) -> tuple[int, int, int]:
    """The kind of line, and its two numbers."""
    if not (parts := _TOKEN_ID.fullmatch(spelling)):
        return _BAD, 0, 0
    return {None: _WORD, "-": _RANGE, ".": _NODE}[parts[2]], int(parts[1]), int(parts[3] or 0)


def _starting_at(attributes: dict[int, dict[str, str]]) -> Spans:
    starts = np.array(list(attributes), np.intp)
    return Spans(starts, starts, as_columns(list(attributes.values())))


def _read_misc(column: Labels) -> dict[str, Labels]:
    """Glue, entities, a column for each key in lower case, and one for the rest."""
    rows = []
    for misc in cleaned(column.values):
        row: dict[str, str] = {}
        rest = []
        for item in misc.split("|"):
            key, _, value = item.partition("=")
            key = _GLUE if item == _GLUE else _ENTITY_KEY if key.upper() == _ENTITY_KEY else key
            is_column = NAME_PATTERN.fullmatch(key) and key not in (*KNOWN_COLUMNS, DEPS, MISC)
            if value and key not in row and (is_column or key in (_GLUE, _ENTITY_KEY)):
                row[key] = _unescaped(value) if "\\" in value else value
            elif item != NO_VALUE:
                rest.append(item)
        rows.append({MISC: "|".join(rest), **row} if rest else row)
    return {
        key: Labels([value or NO_VALUE for value in values], column.ids) for key, values in as_columns(rows).items()
    }
