"""Tiny parsed texts in tiny shards, so that many hits cross them, with each token as a plain dict."""

from itertools import groupby
from operator import itemgetter

import pytest
from format_samples import attributes, write_corpus

import classla_web
from classla_web.formats.conllu import ConlluReader
from classla_web.formats.schema import schema_for
from classla_web.formats.stored import StoredTexts
from classla_web.index import files
from classla_web.languages import LANGUAGES

SCHEMA = schema_for(LANGUAGES["bg"], layers=["syntax", "entities"])
WORDS = ["a", "b", "Ab", "ab", "&", "<s>", "čž", "dugačka-riječ-jedan", "dugačka-riječ-dva"]
FEATURES = ["_", "Case=Nom", "Case=Nom|Number=Sing", "Case=Gen|Number=Sing"]
RELATIONS = ["obj", "nmod", "obl", "conj", "case", "case", "amod", "nmod:poss", "punct"]


def random_tokens(chance, texts=12, longest=5):
    """`s`, `p` and `name` are the positions where a token's regions start, and `head` is a position too."""
    tokens = []
    for _ in range(texts):
        text = {"id": f"web_bg.{len(tokens) + 1}", "genre": chance.choice(["News", "Forum"])}
        text["year"] = chance.choice(["2019", "2020", "2021"])
        for _ in range(chance.randint(1, 2)):
            paragraph = text | {"p": len(tokens)}
            for _ in range(chance.randint(1, 2)):
                tokens += _sentence(chance, paragraph | {"s": len(tokens)}, chance.randint(1, longest))
    return tokens


def _sentence(chance, regions, length):
    order, tokens, name = chance.sample(range(length), length), [], (None, None)
    heads = {each: regions["s"] + chance.choice(order[:rank]) if rank else None for rank, each in enumerate(order)}
    for number, word in enumerate(chance.choices(WORDS, k=length)):
        name = chance.choice([(None, None), (None, None), name, (regions["s"] + number, chance.choice(["PER", "LOC"]))])
        token = {"word": word, "lc": word.lower(), "lemma": chance.choice([word, "a"]), "head": heads[number]}
        token |= {"upos": chance.choice(["NOUN", "VERB", "ADP"]), "feats": chance.choice(FEATURES)}
        token["deprel"] = "root" if heads[number] is None else chance.choice(RELATIONS)
        tokens.append(regions | token | {"at": regions["s"] + number, "name": name[0], "type": name[1]})
    return tokens


def as_conllu(tokens):
    lines = []
    for start, sentence in groupby(tokens, itemgetter("s")):
        first = (sentence := list(sentence))[0]
        if first["id"] == f"web_bg.{start + 1}":
            given = attributes(start + 1, genre=first["genre"], year=first["year"])
            lines += [f"# newdoc id = {given.pop('id')}", *(f"# {key} = {value}" for key, value in given.items())]
        lines += [f"# newpar id = p{start}"] * (first["p"] == start) + [f"# sent_id = s{start}"]
        for each in sentence:
            entity = "O" if each["name"] is None else f"{'B' if each['name'] == each['at'] else 'I'}-{each['type']}"
            head = 0 if each["head"] is None else each["head"] - start + 1
            cells = [each["at"] - start + 1, each["word"], each["lemma"], each["upos"], "X", each["feats"], head]
            lines.append("\t".join(map(str, [*cells, each["deprel"], "_", f"NER={entity}"])))
        lines.append("")
    return "".join(line + "\n" for line in lines)


def _annotated(*texts):
    documents, annotation = StoredTexts(ConlluReader(), "", "".join(map(as_conllu, texts)).encode()).annotated()
    for document, (first, *_) in zip(documents, texts, strict=True):
        document.attributes = attributes(first["at"] + 1, genre=first["genre"], year=first["year"])
    return documents, annotation


def stored(tokens, folder, kind):
    """`kind` is a format of the corpus, with + for an index of one segment a shard; or `file` for bare CoNLL-U."""
    if kind == "file":
        (folder / "bare.conllu").write_text(as_conllu(tokens), "utf-8")
        return folder / "bare.conllu"
    texts = [list(text) for _, text in groupby(tokens, itemgetter("id"))]
    cuts = [0, 1, 4, 5, len(texts) - 3, len(texts)]
    write_corpus(
        folder, list(map(texts.__getitem__, map(slice, cuts, cuts[1:]))), [kind.strip("+")], SCHEMA, _annotated
    )
    if kind.endswith("+"):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(files, "SEGMENT_BYTES", 1)
            assert classla_web.build_index(folder, jobs=1).segments == 5
    return folder
