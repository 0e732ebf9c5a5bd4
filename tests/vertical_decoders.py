"""Each engine's reading rules, and what the docs promise, written apart from the code under test."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
TEXT_ATTRIBUTES = ("id", "title", "url", "domain", "tld", "genre", "topic", "generated", "date", "crawl_date", "year")


@dataclass
class Content:
    tokens: list = field(default_factory=list)  # each a list of column values
    regions: dict = field(default_factory=lambda: defaultdict(list))  # "text.id": [(start, end, value)]
    glue: list = field(default_factory=list)  # the positions of tokens with no space before them

    def add_region(self, name, start, attributes):
        for key, value in attributes.items():
            self.regions[f"{name}.{key}"].append((start, len(self.tokens), value))


def decode(dialect, vertical):
    content, opened = Content(), {}
    for line in vertical.split("\n")[:-1]:
        if dialect == "cwb":
            assert len(line.encode()) < 65_534
            assert not line.startswith(("<!", "<?"))
            tag = re.match(r"<(/?)(text|p|s|g|name|mwt)(?=[ \t/>])(.*)", line)
        else:
            tag = re.fullmatch(r"<(/?)(text|p|s|g|name|mwt)( .*)?/?>[ \t]*", line)
        if not tag:
            content.tokens.append([unescape_xml(v) if dialect == "cwb" else v for v in line.split("\t")])
        elif tag[2] == "g":
            content.glue.append(len(content.tokens))
        elif tag[1]:
            content.add_region(tag[2], *opened.pop(tag[2]))
        else:
            assert tag[2] not in opened
            opened[tag[2]] = len(content.tokens), read_attributes(dialect, tag[3] or "")
    assert not opened
    return content


def unescape_xml(text):
    return re.sub("&(amp|lt|gt|quot|apos);", lambda entity: ENTITIES[entity[1]], text)


def read_attributes(dialect, text):
    if dialect == "cwb":
        return {key: unescape_xml(value) for key, value in re.findall(r' (\w+)="([^"]*)"', text)}
    pairs = re.findall(r' (\w+)="((?:\\.|[^"\\])*)"', text)
    return {key: re.sub(r'\\(["\\])', r"\1", value) for key, value in pairs}


def cut(value, limit=4095):
    kept = value[:limit]
    while len(kept.encode()) > limit:
        kept = kept[: -max(1, (len(kept.encode()) - limit) // 4)]
    return kept.strip(" ")


def promised(dialect, texts):
    """What docs/formats.md says an engine ends up with."""
    content = Content()
    for attributes, paragraphs in texts:
        text_start = len(content.tokens)
        for number, paragraph in enumerate(paragraphs, 1):
            paragraph_id, paragraph_start = f"{attributes['id']}.{number}", len(content.tokens)
            for sentence_number, sentence in enumerate(paragraph, 1):
                start = len(content.tokens)
                for token_number, (analysis, glued) in enumerate(sentence, 1):
                    content.tokens.append(promised_columns(dialect, analysis, token_number))
                    if glued:
                        content.glue.append(len(content.tokens))
                content.add_region("s", start, {"id": f"{paragraph_id}.{sentence_number}"})
            if content.glue[-1:] == [len(content.tokens)]:
                content.glue.pop()
            content.add_region(
                "p", paragraph_start, {"id": paragraph_id, "lang": "bg", "quality": "good", "sensitive": "no"}
            )
        content.add_region("text", text_start, promised_attributes(dialect, attributes))
    return content


def promised_columns(dialect, analysis, number):
    form, lemma, xpos, upos, feats = analysis
    lemma = cut(lemma, 4093)
    lempos = f"{lemma}-{'z' if xpos == 'punct' else xpos[0].lower()}"
    if dialect == "sketch":
        return [cut(form), lempos, xpos, upos, feats, str(number)]
    members = [] if feats == "_" else sorted(feats.split("|"))
    return [cut(form), lempos, xpos, upos, "|".join(["", *members, ""]), str(number), lemma]


def promised_attributes(dialect, attributes):
    values = {key: cut(str(attributes[key])) for key in TEXT_ATTRIBUTES}
    escaped = re.sub("[<>]", "&lt;", "".join(values.values()).replace("&", "&amp;").replace('"', "&quot;"))
    if dialect == "cwb" and len(escaped.encode()) > 65_534:
        return {key: cut(value, 2047) for key, value in values.items()}
    return values
