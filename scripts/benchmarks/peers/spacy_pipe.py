"""spacy_pipe.py count|count-tags|conllu LANG FILE: spaCy's medium model over a text on each line."""

import sys
from pathlib import Path

import spacy

job, lang, path = sys.argv[1:]
nlp = spacy.load(f"{lang}_core_news_md", exclude=["parser", "ner"] if job == "count-tags" else [])
with Path(path).open(encoding="utf-8") as lines:
    docs = nlp.pipe(line.rstrip() for line in lines)
    if job != "conllu":
        print(sum(len([token.lemma_ for token in doc]) for doc in docs))
        sys.exit()
    for sentence in (sentence for doc in docs for sentence in doc.sents):
        for token in sentence:
            head, relation = (0, "root") if token.head == token else (token.head.i - sentence.start + 1, token.dep_)
            tags = token.lemma_ or "_", token.pos_ or "_", token.tag_ or "_", str(token.morph) or "_"
            print(token.i - sentence.start + 1, token.text, *tags, head, relation, "_", "_", sep="\t")
        print()
