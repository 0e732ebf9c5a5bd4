"""A tiny, made-up copy of each data set that the scripts read."""

import io
import json
import random
import tarfile
from itertools import cycle
from pathlib import Path

from crawls import EXAMPLE, bulgarian, doc, saved
from languages_sample import CROATIAN, PARAGRAPHS, SERBIAN
from stand_ins.toy_treebanks import as_conllu, croatian_sentence, treebank
from xopen import xopen

from classla_web.labels import GENRES
from classla_web.languages import find_language, stopwords_of

_SERBO_CROATIAN = [CROATIAN, SERBIAN, PARAGRAPHS["hbs_lat"]]
_SLOVENE = [
    PARAGRAPHS["sl"],
    "Občinski svet je na včerajšnji seji sprejel proračun za prihodnje leto, v katerem je največ denarja namenjenega "
    "obnovi šole in gradnji kolesarske poti ob reki. Župan je povedal, da se bodo dela začela spomladi, če bo vreme "
    "to dopuščalo, končana pa naj bi bila do jeseni.",
    "Krajani so z odločitvijo večinoma zadovoljni, čeprav nekateri opozarjajo, da bi morali najprej popraviti most.",
]
_MACEDONIAN = [
    PARAGRAPHS["mk"],
    "Советот на општината на вчерашната седница го усвои буџетот за следната година, во кој најмногу пари се "
    "наменети за обнова на училиштето и за изградба на велосипедска патека покрај реката. Градоначалникот рече дека "
    "работите ќе почнат напролет, ако дозволи времето, а треба да завршат до есен.",
    "Жителите главно се задоволни од одлуката, иако некои предупредуваат дека прво треба да се поправи мостот.",
]
_CRAWLS = {"sl": _SLOVENE, "mk": _MACEDONIAN, "bs": _SERBO_CROATIAN, "hr": _SERBO_CROATIAN, "sr": _SERBO_CROATIAN}
_TREEBANKS = """treebanks/hr/reldi-train treebanks/sr/reldi-train treebanks/sl/janes-train treebanks/sl/suk-train
treebanks/sr/set-test syntax/hr/set-test syntax/sl/ssj-test syntax/sl/ssj-train entities/hr/set-test"""
_TEXTS = """bg.tatoeba bg.web-leipzig bg.parseme mk.tatoeba mk.web-leipzig mk.wikipedia-exams sl.tatoeba sl.web-leipzig
sl.parlamint hbs.tatoeba hr.web-leipzig sr.web-leipzig bs.web-leipzig sr.blog-oblac bg.laws bg.wikipedia-exams
hr.novels-eltec hr.parlamint hr.web-hr500k hr.wikipedia-exams sr.wikipedia-exams sr.novels-eltec mk.wikipedia
mk.parliament sl.novels-eltec sl.parliament sl.news-senticoref bg.news-ntrex bs.news-ntrex hr.news-ntrex sr.news-ntrex
mk.news-ntrex sl.news-ntrex"""
_IDENTIFIED = "bg bs cnr hr mk sl sr de en hu it pl ro ru sk sq tr uk"
_JAPANESE = ["今日はとても良い天気ですね。", "明日は友だちと映画を見に行きます。"]
_PAGE = "<html><head><title>Proračun</title></head><body><article><p>{}</p></article></body></html>".format(
    "</p><p>".join(_SLOVENE)
)


def write_data(data: Path) -> None:
    _write_crawls(data)
    _write_labelled_texts(data)
    _write_treebanks(data)
    _write_japanese(data / "japanese")
    _write_extraction_sets(data)


def _packed(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with xopen(path, "wt", encoding="utf-8", threads=0) as file:
        file.write(text)


def _rows(path, rows):
    _packed(path, "".join(json.dumps(row) + "\n" for row in rows))


def stopword_texts(code, count):
    """Sentences of a language's commonest words in a random order."""
    words, chance = sorted(stopwords_of(find_language(code))), random.Random(code)
    return [" ".join(chance.choices(words, k=80)).capitalize() + "." for _ in range(count)]


def _write_crawls(data):
    _packed(data / "crawl/bg.macocu.xml.xz", EXAMPLE.read_text("utf-8"))
    for code, paragraphs in _CRAWLS.items():
        _packed(data / f"crawl/{code}.macocu.xml.xz", doc(paragraphs, id=1, url="https://a.example/"))
    _packed(data / "crawl/ginco-sl.prevert.txt.xz", doc(_SLOVENE, id=1, url="https://a.example/"))
    saved(data / "crawl/html/page.html", _PAGE)
    unsuitable = [{"primary_level_1": "Non-textual", "paragraphs": [{"text": "Cenik 2024"}]}]
    _packed(data / "crawl/ginco-sl.nonsuitable.json.xz", json.dumps(unsuitable))
    labelled = {"id": "1", "paragraphs": [*_SLOVENE, "Stran uporablja piškotke."], "labels": [*"---c"]}
    _rows(data / "boilerplate/ginco-sl.train.jsonl.xz", [labelled])


def _write_labelled_texts(data):
    for name in _TEXTS.split():
        _rows(
            data / f"text/{name}.jsonl.xz",
            ({"id": name, "text": text} for text in stopword_texts(name.partition(".")[0], 3)),
        )
    identified = [{"lang": code, "text": text} for code in _IDENTIFIED.split() for text in stopword_texts(code, 6)]
    for name in ("udhr.train", "dslcc2-a.test", "macocu.test"):
        _rows(data / f"langid/{name}.jsonl.xz", identified)
    labelled = {f"hplt-{code}.train": code for code in ("bg", "bs", "hr", "mk", "sl", "sr")} | {"ftd-en.train": "en"}
    labelled |= dict.fromkeys(("hplt-sl.dev", "ginco-sl.train", "ginco-sl.dev", "macocu-parallel-sl.sample"), "sl")
    for name, code in labelled.items():
        labels = zip(GENRES, cycle(["sport", "weather", "politics"]), cycle(["ok", "mt"]))
        rows = [dict(zip(("label", "topic", "flag"), each, strict=True)) for each in labels]
        texts = stopword_texts(code, len(rows))
        _rows(
            data / f"genre/{name}.jsonl.xz",
            (row | {"id": name, "text": text} for row, text in zip(rows, texts, strict=True)),
        )


def _write_treebanks(data):
    croatian = as_conllu(treebank(croatian_sentence, 20, 0)).replace("root\t_\t_", "root\t_\tNER=B-PER")
    for name in _TREEBANKS.split():
        _packed(data / f"{name}.conllu.xz", croatian)
    sentences = [bulgarian(seed, 10).replace(".", " .").split() for seed in range(300)]
    lines = (
        f"{number}\t{form}\t{form}\t{'NOUN' if len(form) > 7 else 'X'}\tNcfsi\t_\t_\t_\t_\t_\n" + "\n" * (form == ".")
        for forms in sentences
        for number, form in enumerate(forms, 1)
    )
    _packed(data / "treebanks/bg/btb-train.conllu.xz", "".join(lines))
    _packed(data / "lexicons/bg-bgoffice.paradigms.tsv.xz", "0\t\tа\tNcfsi\n")
    _packed(data / "lexicons/bg-bgoffice.lemmas.tsv.xz", "книга\tкниг\t0\nгора\tгор\t0\n")


def _write_japanese(folder):
    _packed(folder / "forum/posts.tsv.xz", "".join(f"1\t{number}{_JAPANESE[0]}\n" for number in range(30)))
    saved(folder / "emoji/carrier-codes.tsv", "carrier\tshift_jis\tid\ndocomo\tF89F\t000\n")
    article = "\n".join(["http://news.example.jp/article/1/", "2011-05-01T12:00:00+09:00", *_JAPANESE * 20]).encode()
    (folder / "text").mkdir()
    with tarfile.open(folder / "text/livedoor-4-sections.tar.xz", "w:xz") as archive:
        entry = tarfile.TarInfo("news-1.txt")
        entry.size = len(article)
        archive.addfile(entry, io.BytesIO(article))
    emoji = '<emoji><e id="000" unicode="2600" docomo="E63E" kddi="E488" softbank="E04A"/></emoji>'
    saved(folder / "emoji/emoji4unicode.xml", emoji)
    saved(folder / "emoji/kddi/carrier_data.xml", '<carrier><e unicode="E488" number="44"/></carrier>')
    saved(folder / "emoji/EmojiSources.txt", "2600;F89F;F660;F98B\n")


def _write_extraction_sets(data):
    """Each has a page in either half."""
    urls = ["https://a.example/", "https://d.example/"]
    posts = [{"post_text": {"surface_form": text}} for text in _SLOVENE]
    for number, url in enumerate(urls):
        forum = {"url": url, "html": _PAGE, "gold_standard_annotation": posts}
        saved(data / f"harvest/corpus/goldDocuments/{number}.json", json.dumps(forum))
    gold = {"file": "page.html", "with": _SLOVENE, "without": ["Piškotki"], "title": "Proračun"}
    saved(data / "trafilatura/tests/evaldata.json", json.dumps(dict.fromkeys(urls, gold)))
    saved(data / "trafilatura/tests/cache/page.html", _PAGE)
