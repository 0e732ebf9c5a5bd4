"""One built corpus of several shards, for the tests of what is done with a corpus afterwards."""

import gzip
import shutil

import pytest
from crawls import EXAMPLE, bulgarian, doc, files_of, saved

import classla_web
from classla_web.run import shards

HOSTS = ["www.a.example", "news.a.example", "nota.example", "b.example.com", "xn--e1afmkfd.xn--90ae"]
ENGLISH = "This website uses cookies to improve your experience, and by going on you agree to the Quokka policy."
MARK = "зюмбюлчето"  # a word of a.example alone


def crawl():
    """Sixty texts on five hosts, then rejects of a.example, a mirror of its first text, and the example crawl."""
    docs = []
    for n in range(60):
        own = f" Това е {MARK} на града." * 3 if n % 5 < 2 else ""
        paragraphs = [bulgarian(n, 80 + 10 * (n % 9)) + own, bulgarian(-n - 1, 20)]
        paragraphs += [ENGLISH] * (n == 1)
        docs.append(doc(paragraphs, id=f"d{n}", title=f"Текст {n}{own[:20]}", url=f"https://{HOSTS[n % 5]}/{n}"))
    docs.append(doc(f"Само {MARK} е тук.", id="short", url="https://a.example/short"))
    docs.append(docs[0].replace("www.a.example/0", "mirror.example/0").replace('"d0"', '"mirror"'))
    return "".join(docs) + EXAMPLE.read_text("utf-8").partition("\n")[2].replace("</corpus>", "")


def build(folder, **options):
    source = saved(folder.parent / "crawl.xml", crawl())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shards, "FIRST_SHARD_CHARS", 15_000)
        classla_web.build(source, folder, **{"lang": "bg", "jobs": 1, "to": "sketch,cwb,jsonl,conllu"} | options)
    return folder


def built(tmp_path_factory, to="sketch,cwb,jsonl,conllu"):
    """Shared between tests, which must not change it."""
    folder = tmp_path_factory.getbasetemp() / f"built-{to}" / "corpus"
    return folder if folder.exists() else build(folder, to=to)


def copy(tmp_path_factory, *to):
    return shutil.copytree(built(tmp_path_factory, *to), tmp_path_factory.mktemp("copy") / "corpus")


def holding(folder, text):
    """The files, packed or not, in which the text occurs."""
    contents = {
        name: gzip.decompress(data) if name.endswith(".gz") else data for name, data in files_of(folder).items()
    }
    return sorted(name for name, data in contents.items() if text.encode() in data)
