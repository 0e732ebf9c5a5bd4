"""Annotated documents written out by hand, and corpus folders made from them."""

import gzip
import json
from itertools import accumulate

import numpy as np

from classla_web.document import Analysis, Annotation, Document, Paragraph, Tokens
from classla_web.formats import OUTPUT_FORMATS, catalogue
from classla_web.formats.schema import DEFAULT_SCHEMA
from classla_web.languages import LANGUAGES

HOSTILE = [
    *("<s>", "</s>", "</text>", "<g/>", '<text id="x">', "<p", "<", ">", "<3", "/>", "<!--", "<?xml", "-->"),
    *('"', "'", "\\", "\\\\", '\\"', "a\\", "&", "&amp;", "&amp;amp;", "&quot;", "&#34;", "&lt;s&gt;"),
    *("#", "_", "|", "__UNDEF__", "===NONE===", "%s", "$(id)", "€", "😀"),
]


def token(form, lemma=None, xpos="Ncmsi", upos="NOUN", feats="_", glued=False):
    return Analysis(form, lemma or form, xpos, upos, feats), glued


def annotated(*texts):
    """Each text is its attributes and its paragraphs; a paragraph is a list of sentences, each of tokens."""
    paragraphs = [paragraph for _, text in texts for paragraph in text]
    sentences = [sentence for paragraph in paragraphs for sentence in paragraph]
    tokens = [item for sentence in sentences for item in sentence]
    ids = {analysis: index for index, analysis in enumerate(dict.fromkeys(item[0] for item in tokens))}
    documents = [
        Document(
            [Paragraph(plain_text(paragraph), "bg", "good", sensitive="no") for paragraph in text], dict(attributes)
        )
        for attributes, text in texts
    ]
    columns = Tokens(
        [analysis.form for analysis, _ in tokens],
        np.array([glued for _, glued in tokens], dtype=bool),
        np.array(list(accumulate(map(len, sentences))), dtype=np.int64),
        np.array(list(accumulate(map(len, paragraphs))), dtype=np.int64),
    )
    return documents, Annotation(columns, list(ids), np.array([ids[item[0]] for item in tokens], dtype=np.intp))


def plain_text(paragraph):
    tokens = [item for sentence in paragraph for item in sentence]
    return "".join(analysis.form + ("" if glued else " ") for analysis, glued in tokens).rstrip(" ")


def attributes(number, **changes):
    usual = {"title": "Котки", "url": "https://пример.бг/?a=1&b=2", "domain": "пример.бг", "tld": "бг"}
    usual |= {"date": "2020-03-04", "crawl_date": "2021-07-18", "year": "2020"}
    return {"id": f"web_bg.{number}", **usual, "genre": "News", "topic": "", "generated": 0.25, **changes}


STOP = token(".", xpos="punct", upos="PUNCT")
CATS = (
    attributes(1, genre_confidence=0.9, lang="bg", source_id="macocu.bg.7"),
    [
        [
            [
                token("Котките", "котка", "Ncfpd", feats="Definite=Def|Gender=Fem|Number=Plur"),
                token("спят", "спя", "Vpiif-r3p", "VERB", "Number=Plur|Person=3", glued=True),
                STOP,
            ],
            [token("Те", "аз", "Ppe-op3", "PRON", "Case=Nom|Number=Plur")],
        ],
        [[token("котка", xpos="Ncfsi", feats="Definite=Ind|Gender=Fem|Number=Sing", glued=True)]],
    ],
)
SOFIA = (
    attributes(2, title="Град", genre="Information/Explanation"),
    [[[token("София", xpos="Npfsi", upos="PROPN", feats="Gender=Fem|Number=Sing", glued=True), STOP]]],
)


def hostile_texts(first_number):
    forms = [form.replace(" ", "") for form in HOSTILE]
    long_forms = [token("😀" * 1000, "😀" * 1000 + "ам"), token("&" * 1000), token("я" * 3000)]
    numeral = token("два", xpos="Mc-pi", upos="NUM", feats="Number=Plur|NumType=Card")
    changes = [
        *({"title": value, "url": f"{value} {value}"} for value in HOSTILE),
        {"title": "", "url": "https://a.bg/" + "я" * 5000},
        {"title": "x" * 4094 + " y", "url": "\\" * 10_000},
        dict.fromkeys(("title", "url", "domain", "tld"), '"' * 5000),
    ]
    paragraphs = [[[token(form, glued=index % 2 == 0) for index, form in enumerate(forms)], long_forms, [numeral]]]
    return [(attributes(number, **change), paragraphs) for number, change in enumerate(changes, first_number)]


def render(key, *texts, schema=DEFAULT_SCHEMA):
    return OUTPUT_FORMATS[key].render(*annotated(*texts), schema).decode()


def write_corpus(folder, shards, formats=tuple(OUTPUT_FORMATS), schema=DEFAULT_SCHEMA, annotated=annotated):
    """A corpus named web_bg with the given texts in each shard, and one reject per shard."""
    files = {}
    for key in formats:
        output = OUTPUT_FORMATS[key]
        for name, content in output.support_files("web_bg", LANGUAGES["bg"], schema).items():
            files[f"{key}/{name}"] = content.encode()
        for number, texts in enumerate(shards):
            files[f"{key}/{number:05d}{output.suffix}"] = gzip.compress(output.render(*annotated(*texts), schema))
    for number, texts in enumerate(shards):
        listings = catalogue.listings_of(*annotated(*texts), schema)
        files[f"catalogue/{number:05d}.jsonl.gz"] = gzip.compress(catalogue.render(listings))
        files[f"rejected/{number:05d}.jsonl.gz"] = gzip.compress(b'{"source_id": "x", "reason": "short"}\n')
    documents, annotation = annotated(*(text for texts in shards for text in texts))
    counts = {
        "documents": len(documents) + len(shards),
        "texts": len(documents),
        "paragraphs": len(annotation.tokens.paragraph_ends),
        "sentences": len(annotation.tokens.sentence_ends),
        "tokens": len(annotation.tokens.forms),
        "rejected": {"short": len(shards)},
    }
    settings = {"lang": "bg", "to": list(formats), "layers": list(schema.layers)}
    manifest = {
        "format_version": 2,
        "schema": schema.to_json(),
        "name": "web_bg",
        "inputs": [],
        "settings": settings,
        "shards": len(shards),
    }
    files["manifest.json"] = json.dumps(manifest | {"counts": counts}).encode()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def conllu(text):
    """Token lines are written with spaces here."""
    lines = (line if line.startswith("#") else line.replace(" ", "\t") for line in text.split("\n"))
    return "\n".join(lines)


# All that Universal Dependencies allows: trees, enhanced relations, an empty node, multiword tokens and entities.
TREEBANK = conllu("""\
# newdoc id = d1
# title = Viaje "A&B"
# newpar id = d1-p1
# sent_id = d1-s1
# text = Ana María vuelve del Banco de España.
# text_en = Ana María returns from the "Bank of Spain".
1 Ana Ana PROPN Np _ 3 nsubj 3:nsubj NER=B-PER
2 María María PROPN Np _ 1 flat:name 1:flat:name NER=I-PER
3 vuelve volver VERB Vm Number=Sing|Person=3 0 root 0:root Gloss=returns|NER=O
4-5 del _ _ _ _ _ _ _ _
4 de de ADP Sp _ 6 case 6:case NER=O
5 el el DET Da Definite=Def|PronType=Art 6 det 6:det NER=O
6 Banco banco PROPN Np _ 3 obl 3:obl NER=B-ORG
7 de de ADP Sp _ 8 case 8:case NER=I-ORG
8 España España PROPN Np _ 6 nmod 6:nmod NER=I-ORG|SpaceAfter=No
9 . . PUNCT Z _ 3 punct 3:punct NER=O

# sent_id = d1-s2
# text = Luis bebe té y Eva café.
1 Luis Luis PROPN Np _ 2 nsubj 2:nsubj NER=B-PER
2 bebe beber VERB Vm Number=Sing|Person=3 0 root 0:root NER=O
3 té té NOUN Nc Number=Sing 2 obj 2:obj NER=O
4 y y CCONJ Cc _ 5 cc 5.1:cc NER=O
5 Eva Eva PROPN Np _ 2 conj 5.1:nsubj NER=B-PER
5.1 bebe beber VERB Vm _ _ _ 2:conj CopyOf=2
6 café café NOUN Nc Number=Sing 5 orphan 5.1:obj NER=O|SpaceAfter=No
7 . . PUNCT Z _ 2 punct 2:punct NER=O

# newdoc id = d2
# title = Fin
# newpar id = d2-p1
# sent_id = d2-s1
# text = Bébelo, <s> R&D Madrid
1-2 Bébelo _ _ _ _ _ _ _ SpaceAfter=No|Typo=No
1 Bebe beber VERB Vm Mood=Imp 0 root 0:root NER=O
2 lo él PRON Pp _ 1 obj 1:obj NER=O
3 , , PUNCT Z _ 4 punct 4:punct NER=O
4 <s> <s> SYM X _ 1 dep 1:dep NER=O
5 R&D R&D PROPN Np _ 4 dep 4:dep NER=B-ORG
6 Madrid Madrid PROPN Np _ 4 dep 4:dep NER=B-LOC

""")
