"""Nothing private is published."""

import gzip
import json
import re
import shutil
import subprocess
from pathlib import Path

import corpora
import pytest
from click.testing import CliRunner
from corpora import holding
from crawls import COMMAND, bulgarian, files_of, saved
from hypothesis import given
from hypothesis import strategies as st

import classla_web
from classla_web import ClasslaWebError, export, validate
from classla_web.cli import main
from classla_web.export import subset
from classla_web.export.editing import Edits
from classla_web.text.address import canonical_url, public_url, without_secrets

SESSION = "8e6773ab2ed9b6ba8826261ae2faea17"
SUFFIXES = ["jsonl", "anno.jsonl", "txt", "conllu", "vert", "vrt"]
FORMAT_1 = Path(__file__).parent / "format-1/corpus"


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("http://ana:loz@inka@y.example/a?token=s3cr3t&email=ana@y.example&id=5", "http://y.example/a?id=5"),
        ("ana:lozinka@y.example/a", "y.example/a"),
        (f"https://f.example/viewtopic.php?p=1&amp;sid={SESSION}#p1", "https://f.example/viewtopic.php?p=1#p1"),
        (f"https://f.example/showthread.php?s={SESSION}&t=25445", "https://f.example/showthread.php?t=25445"),
        ("https://f.example/a.jsp;JSESSIONID=A1B2?x=1&PHPSESSID=zz", "https://f.example/a.jsp?x=1"),
        ("https://f.example/(S(lit3py55t21z5v55vlm25s55))/a.aspx", "https://f.example/a.aspx"),
        ("https://f.example/cb#access_token=abc&type=b", "https://f.example/cb#type=b"),
        ("https://f.example/?Api-Key=abc&user%5Bpassword%5D=x&to=ana%40y.example", "https://f.example/"),
        ("https://f.example/go?next=https%3A%2F%2Fg.example%2F%3Ftoken%3Dabc&a=1", "https://f.example/go?a=1"),
        ("https://f.example/odjava/ana%40y.example/", "https://f.example/odjava/hidden-f51c/"),
        ("file:///home/ana/pages/1.html", "file:///1.html"),
    ],
)
def test_a_url_loses_its_secrets(url, public):
    assert public_url(url) == public
    assert canonical_url(url) == canonical_url(public)


@pytest.mark.parametrize(
    "url",
    [
        "https://a.example/modules.php?name=News&sid=1234",
        "https://a.example/?s=kruh+i+mlijeko&key=cijena&code=HR10000",
        "https://a.example/@ana/logo@2x.png?author=5&passage=3&a=&&b",
        "https://a.example/maps/@45.81,15.97,12z#!/x?q=1",
    ],
)
def test_what_names_a_page_stays(url):
    assert public_url(url) == url


def test_urls_in_running_text():
    text = "Vidi (http://ana:tajna@a.example/x?token=abc), www.b.example/?sid=a1&p=2. Piši na ana@a.example, a/b=c."
    assert without_secrets(text) == "Vidi (http://a.example/x), www.b.example/?p=2. Piši na ana@a.example, a/b=c."


@given(st.lists(st.sampled_from(["a=1", "b", "token=TAJNA", "u=TAJNA@x.example", "&", "?", ";", "#", "&amp;"])))
def test_no_secret_survives_anywhere_among_the_parameters(pieces):
    url = "https://a.example/?" + "".join(piece + "&" * ("=" in piece or piece == "b") for piece in pieces)
    assert "TAJNA" not in public_url(url) == public_url(public_url(url))


def secret_url(number):
    return f"https://ana:lozinka@y.example/{number}/ana@posta.example?token=s3cr3t&id={number}&sid={SESSION}"


SECRETS = ["lozinka", "s3cr3t", SESSION, "ana@posta", "ana%40posta"]


def test_no_output_holds_a_secret_or_a_local_path(tmp_path):
    made = [{"url": secret_url(n), "id": secret_url(n), "title": secret_url(n), "text": bulgarian(n)} for n in range(3)]
    made[0]["text"] += f" Вижте {secret_url(9)} за повече."
    made += [
        {"url": secret_url(4), "text": made[0]["text"]},
        {"url": secret_url(5), "text": f"Кратко: {secret_url(5)}"},
        {"url": secret_url(6)},
        {"url": f"file://{tmp_path}/7.html", "text": bulgarian(7)},
    ]
    crawl, out = tmp_path / "private", tmp_path / "out"
    saved(crawl / "rows.jsonl", "".join(json.dumps(row) + "\n" for row in made) + "{\n")
    saved(crawl / "pages/1.html", f'<html><link rel="canonical" href="{secret_url(8)}"><p>{bulgarian(8)}</p></html>')
    saved(crawl / "pages/2.html", f"<html><p>{bulgarian(9)}</p></html>")
    saved(crawl / "short.txt", "Само няколко думи.")
    lists = saved(tmp_path / "blocked.txt", secret_url(11)), saved(tmp_path / "corpus.toml", 'lang = "bg"')
    options = {"to": "sketch,cwb,jsonl,conllu", "blocklist": lists[0], "config": lists[1], "jobs": 1}
    corpus = classla_web.build([crawl, saved(tmp_path / "one.txt", bulgarian(10))], out / "corpus", **options).corpus
    assert corpus.counts.texts == 7 and corpus.counts.rejected["duplicate"] == 1
    shutil.copytree(corpus.path, out / "before")
    gone = classla_web.takedown(corpus.path, urls=[secret_url(1), secret_url(12)], ids=secret_url(2), confirm=True)
    assert len(gone.texts) == 2
    classla_web.write_report(corpus.path, out / "copy.html")
    classla_web.count_ngrams(corpus.path, out / "ngrams", by="url", jobs=1)
    for suffix in SUFFIXES:
        export(corpus.path, out / f"all.{suffix}")
    export(saved(tmp_path / "raw.jsonl", json.dumps(made[0])), out / "raw.jsonl")
    assert {secret: files for secret in (*SECRETS, str(tmp_path)) if (files := holding(out, secret))} == {}
    assert "raw.jsonl" in holding(out, "?id=9") and "corpus/takedowns.txt" in holding(out, "?id=12")


def test_what_release_0_1_stored_of_them_is_not_exported(tmp_path):
    corpus, url = (
        shutil.copytree(FORMAT_1, tmp_path / "corpus"),
        "https://ana:lozinka@opstina.example/odluka?token=s3cr3t",
    )
    changes = {
        "https://opstina.example/odluka": url,
        "štrudlu": "https://a.example/?token=s3cr3t",
        '"a6"': '"/home/ana/crawl.jsonl/6.html"',
        '"crawl.jsonl"': '"/home/ana/crawl.jsonl"',
    }
    for name, data in files_of(corpus).items():
        data = gzip.decompress(data) if name.endswith(".gz") else data
        for old, new in changes.items():
            data = data.replace(old.encode(), new.encode())
        saved(corpus / name, gzip.compress(data) if name.endswith(".gz") else data)
    for suffix in SUFFIXES:
        assert export(corpus, tmp_path / f"out/all.{suffix}").texts == 5
    classla_web.write_report(corpus, tmp_path / "out/copy.html")
    for secret in ("lozinka", "s3cr3t", "/home/ana"):
        assert holding(corpus, secret) and holding(tmp_path / "out", secret) == []


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Piši na Ana.Anić+x@pošta.example.hr, hvala.", "Piši na [e-mail], hvala."),
        ("ana (at) posta (dot) hr ili ana[at]posta.hr ili ana @ posta.hr", "[e-mail] ili [e-mail] ili [e-mail]"),
        ("+385 (0)91 234-5678 i 00386 1 234 56 78.", "+XXX (X)XX XXX-XXXX i XXXXX X XXX XX XX."),
        ("(02) 3168-504, 0898603492-Иван, 064/123.45.67", "(XX) XXXX-XXX, XXXXXXXXXX-Иван, XXX/XXX.XX.XX"),
        ("0898 922 370 0896 175 290", "XXXX XXX XXX XXXX XXX XXX"),
        ("telefon 031/654-321 02/345-67-89 ali", "telefon XXX/XXX-XXX XX/XXX-XX-XX ali"),
        ("od 01.09.2014 031 654 321 08.00-16.00", "od 01.09.2014 XXX XXX XXX 08.00-16.00"),
        ("Tel.: 345-678, тел. 31 68 504, 01/2012-345", "Tel.: XXX-XXX, тел. XX XX XXX, XX/XXXX-XXX"),
        ("01.09.2014. u 08.00-16.00, 04. 01. 2008, 2011-01-02 10:00, 03/2014 - 05/2015", None),
        ("1.050.000.000 kn, 12 000 000 ljudi, 1905-1917, +25 °C, HR1210010051863000160, prati @ana.anic", None),
    ],
)
def test_contacts_are_masked_and_other_numbers_are_not(text, masked):
    assert Edits(frozenset(), drops_sensitive=False, masks=True).applied(text) == (masked or text)


@pytest.mark.parametrize("suffix", [*SUFFIXES, "parquet"])
def test_every_format_is_masked(tmp_path, suffix):
    if suffix == "parquet":
        parquet = pytest.importorskip("pyarrow.parquet")
    export(FORMAT_1, output := tmp_path / f"out.{suffix}", mask_contacts=True)
    content = str(parquet.read_table(output).to_pylist()) if suffix == "parquet" else output.read_text()
    assert not re.search(r"pera|posta|\b064|\b4567", content) and "12.000" in content and "[e-mail]" in content
    if suffix in ("vert", "vrt"):
        assert validate(output, next(tmp_path.glob("out.*/registry/out"))).faults == []
    else:
        assert "piše na [e-mail] ili neka pozove XXX XXX XXXX posle" in content


def test_masking_keeps_trees_and_names(tmp_path):
    treebank = """\
# newdoc id = a
# title = Ana, 091 234 5678
# newpar id = a.1
# sent_id = a.1.1
# text = Ana: ana@posta.hr (poslovno)
# text_en = Ana: ana@posta.hr (work)
1\tAna\tAna\tPROPN\tNp\t_\t3\tnsubj\t_\tNER=B-PER|SpaceAfter=No
2\t:\t:\tPUNCT\tZ\t_\t3\tpunct\t_\tNER=O
3\tana@posta.hr\tana@posta.hr\tSYM\tXw\t_\t0\troot\t_\tNER=O|Translit=ana@posta.hr
4\t(poslovno)\tposlovno\tADV\tR\t_\t3\tadvmod\t_\tNER=O

"""
    for suffix in ("conllu", "vert"):
        export(saved(tmp_path / "in.conllu", treebank), tmp_path / f"out.{suffix}", mask_contacts=True, lang="hr")
    expected = treebank.replace("|Translit=ana@posta.hr", "").replace("ana@posta.hr", "[e-mail]")
    assert (tmp_path / "out.conllu").read_text() == expected.replace("091 234 5678", "XXX XXX XXXX")
    vertical = (tmp_path / "out.vert").read_text()
    assert '<name type="PER">' in vertical and "\t3\tnsubj\t[e-mail]\tSYM" in vertical and "posta" not in vertical


def test_a_killed_export_leaves_no_text(tmp_path):
    command = [*COMMAND, "export", "-", "-o", tmp_path / "out/all.jsonl", "-j", "1"]
    row = json.dumps({"text": f"{corpora.MARK} " * 500}, ensure_ascii=False).encode() + b"\n"
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(row * 2000)  # returns only when most of it is read, and so the first runs are written
        process.stdin.flush()
        assert (tmp_path / "out").exists()
        process.kill()
    assert holding(tmp_path, corpora.MARK) == []
    assert export(saved(tmp_path / "in.jsonl", row), tmp_path / "out/all.jsonl").texts == 1
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["all.jsonl"]


def test_an_export_cannot_see_half_of_a_takedown(tmp_path_factory, tmp_path, monkeypatch):
    corpus, cut = corpora.copy(tmp_path_factory), subset._cut

    def cut_then_take_down(*given):
        done = cut(*given)
        classla_web.takedown(corpus, domains="a.example", confirm=True)
        return done

    monkeypatch.setattr(subset, "_cut", cut_then_take_down)
    with pytest.raises(ClasslaWebError, match="changed it meanwhile"):
        export(corpus, tmp_path / "all.jsonl", jobs=1)
    assert list(tmp_path.iterdir()) == []


def test_control_characters_in_a_files_name_never_reach_the_terminal(tmp_path):
    name = "a\x1b]0;title\x07\x1b[2J\r\nfake\x9b\u202e"
    crawl, corpus = tmp_path / "crawl", tmp_path / name
    saved(crawl / f"{name}.jsonl", json.dumps({"text": bulgarian(1)}) + "\n{\n")
    saved(crawl / f"{name}.bin", b"\0\1\2")
    short = saved(tmp_path / f"{name}.txt", "Кратко.")
    commands = [
        ("build", crawl, "--lang", "bg", "-o", corpus, "-j", 1),
        ("build", short, "--lang", "bg", "-o", tmp_path / "nothing", "-j", 1),
        ("export", corpus, "-o", tmp_path / f"{name}.jsonl"),
        ("export", tmp_path / f"{name}.missing", "-o", "-"),
        ("ngrams", corpus, "-o", tmp_path / f"{name}.counts", "-j", 1),
        ("validate", corpus),
        ("validate", "surplus", name.replace("\n", "")),
        ("report", corpus),
        ("takedown", corpus, "--id", "web_bg.1", "--yes"),
    ]
    for command in commands:
        shown = CliRunner().invoke(main, list(map(str, command)), color=True, catch_exceptions=False).output
        assert "fake" in shown and "\nfake" not in shown and shown.replace("\n", "").isprintable(), command
