"""The lines of CoNLL-U as tokens and layers. NumPy finds the words, so no Python runs per token."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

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
    Indices,
    Labels,
    Spans,
    entity_spans,
)
from classla_web.formats.columns import running_texts
from classla_web.formats.lines import (
    Division,
    Lines,
    Malformed,
    analyses_of,
    as_columns,
    cleaned,
    fields_of,
    heads_of,
    standard_entity,
    with_line_feeds,
)
from classla_web.formats.schema import ID, KNOWN_COLUMNS
from classla_web.io.files import MARK
from classla_web.settings import NAME_PATTERN

MISC = "misc"  # the column for the rest of MISC
_FORM, _LEMMA, _UPOS, _XPOS, _FEATS, _HEAD, _DEPREL, _DEPS, _MISC = range(1, 10)
NO_SPACE, ENTITY_KEY = "SpaceAfter=No", "NER"
COMMENT = re.compile(r"^#[^\S\n]*+(?:(newdoc|newpar)\b *+)?([^=\n]*+)(=?) *+(.*)", re.MULTILINE)
_OUTER_SPACE = re.compile(rb"^(?:[ \t]|%b)++|(?<![ \t])[ \t]++$" % MARK.encode(), re.MULTILINE)
_TOKEN_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_WORD, _RANGE, _NODE, _BAD = range(4)
_WRONG_LINE = (
    "a CoNLL-U line needs 10 columns separated by tabs, the first two a number and a word. "
    "Write _ in empty columns, and # before comments"
)


def tidy(text: bytes) -> bytes:
    """Without space around its lines."""
    text = with_line_feeds(text)
    data = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    edges = np.concatenate((data[:1], data[ends - 1], data[ends[:-1] + 1])).tobytes()
    return _OUTER_SPACE.sub(b"", text) if any(byte in edges for byte in b" \t" + MARK.encode()[:1]) else text


class ConlluTable:
    """Whole sentences, as `tidy` leaves them."""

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
        self._indices = np.cumsum(is_word) - is_word  # per row: the number of words before it
        # A sentence begins after a comment or a blank line, or where the numbers begin again.
        is_leading = (self._firsts == 0) | ((self._firsts == 1) & (self._kinds == _RANGE))
        begins_again = is_leading | ((self._firsts == 1) & is_word)
        self._opens = (np.diff(rows, prepend=-2) > 1) | (begins_again & ~np.roll(is_leading, 1))

    def annotated(self, text_offsets: Indices, span_keys: Collection[str] = ()) -> tuple[list[Document], Annotation]:
        """`text_offsets` are where the texts end in the data."""
        lines, words = self._lines, self._words
        text_ends = lines.starts[words].searchsorted(text_offsets)
        paragraphs, sentences, unread = self._read_comments()
        self._add_empty_nodes(sentences)
        sentences = {start: sentences.get(start, {}) for start in self._indices[self._opens].tolist()}
        division = Division(text_ends, _starting_at(paragraphs), _starting_at(sentences))
        rows, ids = lines.cells(words, _FORM, _FEATS)
        forms, lemmas, upos, xpos, feats = fields_of(rows, _FEATS)
        misc = _read_misc(lines.cells(words, _MISC))
        glue = misc.pop(NO_SPACE, None)
        glued = np.array([value != NO_VALUE for value in glue.values])[glue.ids] if glue else np.zeros(len(ids), bool)
        annotation = division.annotation(analyses_of(forms, lemmas, xpos, upos, feats), ids, glued)
        annotation.unread |= unread
        self._add_syntax(annotation)
        for key, column in misc.items():
            if key == ENTITY_KEY or key in span_keys:
                name = NAME if key == ENTITY_KEY else key
                annotation.spans[name] = entity_spans(column, annotation.tokens.sentence_ends)
            else:
                annotation.columns[key] = column
        self._add_multiword_tokens(annotation)
        _follow_texts(annotation, annotation.sentences.pop("text", []))
        return division.documents(annotation), annotation

    def retagged(self, annotation: Annotation) -> bytes:
        """The same lines with these tags, and with the trees and entities if it has them."""
        lines = self._lines.bytes.tobytes().decode().split("\n")
        words = (word for sentence in annotation.sentences_of_words() for word in sentence)
        for row, word in zip(self._words.tolist(), words, strict=True):
            cells = lines[row].split("\t")
            cells[_LEMMA:_HEAD] = word.lemma, word.upos, word.xpos, word.feats
            if word.deprel is not None:
                cells[_HEAD:_MISC] = str(word.head), word.deprel, NO_VALUE
            if word.entity is not None:
                kept = [item for item in cells[_MISC].split("|") if item.partition("=")[0].upper() != ENTITY_KEY]
                cells[_MISC] = misc_of([*kept, f"{ENTITY_KEY}={word.entity}"])
            lines[row] = "\t".join(cells)
        if annotation.heads is not None:  # like DEPS, empty nodes belong to the earlier trees
            for row in self._rows[self._kinds == _NODE].tolist():
                lines[row] = ""
        for row in self._rows[np.roll(self._opens, -1)].tolist():
            lines[row] += "\n"
        return "".join([line if line == "\n" else f"{line}\n" for line in lines if line]).encode()

    def _read_comments(self) -> tuple[dict[int, dict[str, str]], dict[int, dict[str, str]], set[str]]:
        """The attributes of paragraphs and of sentences by their first word, and what is neither."""
        paragraphs: dict[int, dict[str, str]] = {}
        sentences: dict[int, dict[str, str]] = defaultdict(dict)
        unread, last_index, described = set(), -1, {}
        comments = COMMENT.findall(self._lines.joined(self._comments).decode())
        for index, (opened, key, sign, value) in zip(self._words.searchsorted(self._comments).tolist(), comments):  # noqa: B905
            key = key.rstrip()
            if opened:
                described = paragraphs[index] = {}
                if opened == "newdoc":  # its attributes are read with the text
                    described = {}
            elif index != last_index or key in ("sent_id", "text"):
                described = sentences[index]
            last_index = index
            key = ID if key == "sent_id" else key
            if sign and key not in described:
                if key != "global.columns":
                    described[key] = value
            elif key:
                unread.add("comments that are no `name = value`, or that repeat a name")
        return paragraphs, sentences, unread

    def _add_empty_nodes(self, sentences: dict[int, dict[str, str]]) -> None:
        nodes: dict[int, str] = defaultdict(str)
        is_node = self._kinds == _NODE
        starts = self._indices[self._opens][np.cumsum(self._opens)[is_node] - 1]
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
        for name, index in (("head", _HEAD), (DEPREL, _DEPREL), (DEPS, _DEPS)):
            values, ids = lines.cells(words, index)
            column = Labels(cleaned(values), ids)
            if set(column.values) == {NO_VALUE}:
                continue
            if index == _HEAD:
                annotation.heads = heads_of(column, annotation.tokens, words)
            else:
                annotation.columns[name] = column

    def _add_multiword_tokens(self, annotation: Annotation) -> None:
        is_range = self._kinds == _RANGE
        if not len(rows := self._rows[is_range]):
            return
        starts, sentence_ends = self._indices[is_range], annotation.tokens.sentence_ends
        ends = starts + self._lasts[is_range] - self._firsts[is_range] + 1
        limits = np.append(sentence_ends, 0)[sentence_ends.searchsorted(starts, "right")]
        if len(wrong := rows[(ends <= starts) | (ends > limits) | (ends > np.append(starts[1:], ends[-1]))]):
            raise Malformed("the words of this multiword token do not follow it. Correct its numbers", wrong[0])
        miscs = [misc.split("|") for misc in cleaned(self._lines.cells(rows, _MISC).per_token())]
        annotation.tokens.glued[ends - 1] = [NO_SPACE in items for items in miscs]
        attributes = {FORM: cleaned(self._lines.cells(rows, _FORM).per_token())}
        if any(rest := ["|".join([item for item in items if item not in (NO_SPACE, NO_VALUE)]) for items in miscs]):
            attributes[MISC] = rest
        annotation.spans[MULTIWORD] = Spans(starts, ends, attributes)


def _follow_texts(annotation: Annotation, texts: Sequence[str]) -> None:
    """Some treebanks mark no glue, which their `# text` comments show all the same."""
    tokens, ends = annotation.tokens, annotation.tokens.sentence_ends
    for sentence, (given, made) in enumerate(zip(texts, running_texts(annotation, ends), strict=False)):
        if given and given != made:
            start, index, glued = ends[sentence - 1] if sentence else 0, 0, []
            for form in tokens.forms[start : ends[sentence]]:
                index += len(form) if given.startswith(form, index) else len(given) + 1
                glued.append(not given.startswith(" ", index))
                index += not glued[-1]
            if index == len(given) and not tokens.glued[start : ends[sentence] - 1].any():
                tokens.glued[start : ends[sentence] - 1] = glued[:-1]
            else:
                annotation.unread.add("`# text` comments that differ from their tokens")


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
            key = NO_SPACE if item == NO_SPACE else ENTITY_KEY if key.upper() == ENTITY_KEY else key
            is_column = NAME_PATTERN.fullmatch(key) and key not in (*KNOWN_COLUMNS, DEPS, MISC)
            if value and key not in row and (is_column or key in (NO_SPACE, ENTITY_KEY)):
                value = _unescaped(value) if "\\" in value else value
                row[key] = standard_entity(value) if key == ENTITY_KEY else value
            elif item != NO_VALUE:
                rest.append(item)
        rows.append({MISC: "|".join(rest), **row} if rest else row)
    return {
        key: Labels([value or NO_VALUE for value in values], column.ids) for key, values in as_columns(rows).items()
    }


def misc_of(parts: Iterable[str]) -> str:
    items = [item for part in parts for item in part.split("|") if item not in ("", NO_VALUE)]
    return "|".join(sorted(items, key=lambda item: item.partition("=")[0].lower())) or NO_VALUE


def escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace("|", "\\p")


def _unescaped(value: str) -> str:
    return re.sub(r"\\([\\p])", lambda escape: "|" if escape[1] == "p" else "\\", value)
