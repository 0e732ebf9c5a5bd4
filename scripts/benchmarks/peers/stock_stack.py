"""A corpus from prevert, jusText, classla and transformers: stock_stack.py CRAWL.xml MODELS OUTPUT.vert

Prints its tokens, and its CPU seconds after loading. It does less than `build`: it finds no languages, duplicates
or topics, and writes one format.
"""

import json
import sys
import time
from pathlib import Path

import justext
import prevert

from classla_web.nlp.choice import STAGES
from classla_web.nlp.serving import checked_choice, official_classifier
from classla_web.nlp.stock import stock_annotator, stock_network
from classla_web.settings import load_settings

crawl, models, output = sys.argv[1:]
settings = load_settings(None, {"lang": "bg", "models": models, "topic_model": "none"})
choice, _ = checked_choice(settings, STAGES, "cpu")
# These two only set up the libraries' own pipelines.
annotate = stock_annotator(choice.annotator, "cpu")
classifier = official_classifier(*choice.transformers[0], lambda *_: sys.exit("only its tokeniser is used"))
probabilities = stock_network(Path(models, "genre"), classifier, "cpu")
stoplist = justext.get_stoplist("Bulgarian")

start, tokens = time.process_time(), 0
documents = [document for document in prevert.dataset(crawl) if len(str(document).split()) >= settings.min_words]
texts = [justext.justext("".join(f"<p>{paragraph}</p>" for paragraph in document), stoplist) for document in documents]
genres = classifier.predictions(probabilities(["\n".join(p.text for p in text) for text in texts]))["genre"].labels
with Path(output).open("w", encoding="utf-8") as vertical:
    for document, text, genre in zip(documents, texts, genres, strict=True):
        qualities = ",".join(paragraph.cf_class for paragraph in text)
        print(f'<text id="{document.meta["id"]}" genre="{genre}" qualities="{qualities}">', file=vertical)
        for sentence in annotate([paragraph.text for paragraph in text]):
            print("<s>", *("\t".join(word[:5]) for word in sentence), "</s>", sep="\n", file=vertical)
            tokens += len(sentence)
        print("</text>", file=vertical)
print(json.dumps([tokens, time.process_time() - start]))
