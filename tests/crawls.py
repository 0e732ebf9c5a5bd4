"""Small crawls for the tests, and ways to run the command on them."""

import gzip
import json
import random
import re
import sys
from html import escape
from pathlib import Path

from click.testing import CliRunner

from classla_web.cli import main

EXAMPLE = Path(__file__).parents[1] / "examples" / "crawl.xml"
COMMAND = [sys.executable, "-m", "classla_web"]

_BULGARIAN_DOCUMENTS = re.findall(r'<doc id="example\.[1236]".*?</doc>', EXAMPLE.read_text("utf-8"), re.S)
_WORDS = re.findall("[а-я]+", " ".join(_BULGARIAN_DOCUMENTS))


def bulgarian(seed, words=90):
    """Real words in a random order: Bulgarian to the filters, and no duplicate of another seed's."""
    chance = random.Random(seed)
    drawn = chance.choices(_WORDS, k=words)
    return " ".join(" ".join(drawn[at : at + 10]).capitalize() + "." for at in range(0, words, 10))


def doc(paragraphs, **attributes):
    """A paragraph is its text, or its text and its attributes as they stand in the tag."""
    lines = ["<doc" + "".join(f' {name}="{escape(str(value))}"' for name, value in attributes.items()) + ">"]
    for paragraph in [paragraphs] if isinstance(paragraphs, str) else paragraphs:
        text, inside = (paragraph, "") if isinstance(paragraph, str) else (paragraph[0], " " + paragraph[1])
        lines += [f"<p{inside}>", escape(text, quote=False), "</p>"]
    return "\n".join([*lines, "</doc>\n"])


def many_docs(count, words=90):
    return "".join(doc(bulgarian(n, words), id=f"d{n}", url=f"https://site{n % 7}.example/{n}") for n in range(count))


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def run(*arguments, stdin=None):
    """A traceback fails the test."""
    return CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)


def unpacked(corpus, part):
    return "".join(gzip.decompress(path.read_bytes()).decode() for path in sorted((corpus / part).glob("*.gz")))


def rows(corpus, part="jsonl"):
    return [json.loads(line) for line in unpacked(corpus, part).split("\n") if line]


def files_of(corpus):
    return {str(path.relative_to(corpus)): path.read_bytes() for path in corpus.rglob("*") if path.is_file()}
