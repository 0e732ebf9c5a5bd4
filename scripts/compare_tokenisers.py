"""Holds our tokenisers to the stock ones on every paragraph of the given crawls, and times both.

python scripts/compare_tokenisers.py sl DATA/crawl/*sl*.xz
"""

import sys
import time
from pathlib import Path

import classla_web
from classla_web.annotate.tokenisers import standard_tokeniser
from classla_web.languages import find_language
from classla_web.text.normalize import normalize

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from stock_tokenisers import ours, rejoined, stock


def main() -> None:
    language = find_language(sys.argv[1])
    documents = (document for document, _ in classla_web.read_documents(sys.argv[2:]))
    texts = (normalize(paragraph.text) for document in documents for paragraph in document.paragraphs)
    paragraphs = list(dict.fromkeys(filter(None, texts)))
    tokeniser = standard_tokeniser(language)
    start = time.process_time()
    tokens = len(tokeniser.tokenise(paragraphs).forms)
    middle = time.process_time()
    expected = stock(language.classla, paragraphs)
    end = time.process_time()
    altered = different = 0
    for text, our, their in zip(paragraphs, ours(tokeniser, paragraphs), expected, strict=True):
        if rejoined(our) == text != rejoined(their):
            altered += 1
        elif our != their or rejoined(our) != text:
            different += 1
            print(f"DIFFERENT: {text}")
    print(f"{len(paragraphs):,} paragraphs: {different} differ; in {altered} the stock tokeniser alters the text.")
    print(f"Tokens/s: ours {tokens / (middle - start):,.0f}, stock {tokens / (end - middle):,.0f}.")
    sys.exit(different > 0)


if __name__ == "__main__":
    main()
