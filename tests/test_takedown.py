import json
import re
import shutil
from itertools import count
from pathlib import Path

import corpora
import pytest
from corpora import MARK, holding
from crawls import bulgarian, doc, files_of, rows, run, saved, unpacked
from filelock import FileLock

import classla_web
from classla_web import ClasslaWebError, Corpus, SettingsError, validate


@pytest.fixture
def corpus(tmp_path_factory):
    return corpora.copy(tmp_path_factory)


def ids(corpus):
    return [row["id"] for row in rows(corpus)]


@pytest.mark.parametrize("to", ["sketch,cwb,jsonl,conllu", "jsonl", "cwb"])
def test_after_a_takedown_the_corpus_is_as_if_built_without_the_domain(tmp_path_factory, tmp_path, to):
    corpus = corpora.copy(tmp_path_factory, to)
    assert {"report.html", "report.json"} < set(holding(corpus, MARK)) and holding(corpus, "Quokka")
    result = run("takedown", corpus, "--domain", "A.example", "--url", "mirror.example/0", "--yes")
    assert result.exit_code == 0 and "24 text(s)" in result.stdout and "2 rejected" in result.stdout
    assert holding(corpus, MARK) == holding(corpus, "Quokka") == holding(corpus, ".a.example") == []
    assert holding(corpus, "nota.example") and validate(corpus).faults == []

    rebuilt = corpora.build(tmp_path / "rebuilt", to=to, blocklist=corpus / "takedowns.txt")
    for part in (*to.split(","), "catalogue"):
        assert unpacked(corpus, part) == unpacked(rebuilt, part)
    ours, theirs = Corpus(corpus).counts, Corpus(rebuilt).counts
    ours.foreign_paragraphs = theirs.foreign_paragraphs  # the build did drop those
    assert ours == theirs
    ours, theirs = (json.loads((folder / "report.json").read_bytes()) for folder in (corpus, rebuilt))
    assert (ours["totals"], ours["tables"]) == (theirs["totals"], theirs["tables"])
    page = (corpus / "report.html").read_bytes()
    assert classla_web.write_report(corpus).read_bytes() == page


def test_one_text_costs_one_shard_and_no_other_id(corpus):
    before, old_ids = files_of(corpus), ids(corpus)
    inodes = {path: path.stat().st_ino for path in corpus.glob("*/*") if path.parent.name != "index"}
    assert classla_web.takedown(corpus, ids="web_bg.3", confirm=True).done
    assert ids(corpus) == [each for each in old_ids if each != "web_bg.3"]
    assert {path.name[:5] for path, inode in inodes.items() if path.stat().st_ino != inode} == {"00000"}
    assert {name.partition("/")[0] for name in files_of(corpus).keys() - before.keys()} == {"index", "takedowns.txt"}
    assert (corpus / "takedowns.txt").read_text().splitlines()[-2] == "https://nota.example/2"


@pytest.mark.parametrize(
    ("option", "value", "texts"),
    [
        ("--domain", "ПРИМЕР.бг", 13),
        ("--domain", "https://xn--e1afmkfd.xn--90ae/", 13),
        ("--domain", "news.a.example", 12),
        ("--url", "http://пример.бг/4/#top", 1),
        ("--url", "https://рецепти.example.бг/banitsa?porcii=6&pechat=1", 1),
        ("--id", "d7", 1),
    ],
)
def test_a_dry_run_shows_what_would_go_under_any_spelling(corpus, option, value, texts):
    before = files_of(corpus)
    result = run("takedown", corpus, option, value, "--dry-run")
    assert result.exit_code == 0 and f"To remove: {texts} text(s)" in result.stdout
    assert files_of(corpus) == before and not (corpus / ".unfinished").exists()


@pytest.mark.parametrize(("answer", "code"), [("y\n", 0), ("n\n", 1), ("", 1)])
def test_it_asks_first(corpus, answer, code):
    result = run("takedown", corpus, "--id", "web_bg.2", stdin=answer)
    assert "https://news.a.example/1" in result.stdout
    assert (result.exit_code, "web_bg.2" in ids(corpus)) == (code, bool(code))


def test_another_sites_copy_is_named_and_leaves_the_report(corpus):
    assert "mirror.example" in (corpus / "report.html").read_text()
    assert classla_web.takedown(corpus, domains="a.example", confirm=True).copies == ["https://mirror.example/0"]
    assert holding(corpus, MARK) == []


def test_a_request_that_matches_nothing_is_still_recorded_once(corpus):
    before = files_of(corpus)
    for _ in range(2):
        result = run("takedown", corpus, "--domain", "later.example", "--id", "web_bg.999", "--yes")
        assert "Nothing matches:\n  later.example\n  id:web_bg.999" in result.stdout
    after = files_of(corpus)
    assert [line for line in after.pop("takedowns.txt").splitlines() if line[:1] not in b"#"] == [b"later.example"]
    assert after == before


def test_a_text_without_a_url_stays_out_of_the_next_build(tmp_path):
    crawl = saved(tmp_path / "crawl.xml", doc(bulgarian(1), id="first, one") + doc(bulgarian(2), id="second"))
    classla_web.build(crawl, tmp_path / "c", lang="bg", jobs=1)
    classla_web.takedown(tmp_path / "c", ids=["web_bg.1"], confirm=True)
    classla_web.build(crawl, tmp_path / "c", lang="bg", jobs=1, overwrite=True)
    assert ids(tmp_path / "c") == ["web_bg.2"]
    classla_web.takedown(tmp_path / "c", ids=["second"], confirm=True)
    assert ids(tmp_path / "c") == [] and validate(tmp_path / "c").ok


def jsonl(path, *texts):
    """Each is a text, or a row."""
    made = [text if isinstance(text, dict) else {"text": text} for text in texts]
    return saved(path, "".join(json.dumps(row) + "\n" for row in made))


def build(inputs, folder, **options):
    classla_web.build(inputs, folder, lang="bg", jobs=1, to="jsonl", overwrite=True, **options)
    return [row["text"] for row in rows(folder)]


@pytest.mark.parametrize("to", ["jsonl", "cwb", "conllu"])
def test_a_text_stays_out_by_its_content_and_no_other_does(tmp_path, to):
    texts = [f"{bulgarian(n)}\n{bulgarian(n + 10, 30)} (Виж „тук“!)" for n in range(4)]
    classla_web.build(jsonl(tmp_path / "a.jsonl", *texts[:3]), tmp_path / "c", lang="bg", jobs=1, to=to)
    classla_web.takedown(tmp_path / "c", ids="web_bg.2", confirm=True)
    moved = jsonl(tmp_path / "elsewhere/b.jsonl", texts[3], texts[2], texts[0], texts[1])
    assert build(moved, tmp_path / "c") == [texts[3], texts[2], texts[0]]
    assert not re.search("[а-я]", (tmp_path / "c/takedowns.txt").read_text())


@pytest.mark.parametrize(
    ("changed", "is_blocked"),
    [
        (lambda first, second: f"{first.upper()}  {second.replace('.', '!')}", True),
        (lambda first, second: f"{second}\n{first}", True),
        (lambda first, second: f"{first}\n{second}\nИзточник: агенция за новини", True),
        (lambda first, second: f"{first}\n{corpora.ENGLISH}\n{second}", True),
        (lambda first, second: f"{first}\n{bulgarian(3, 20)}", False),
        (lambda first, second: f"{first}\n{second}\n{bulgarian(3, 40)}", False),
    ],
)
def test_a_copy_is_the_text_but_a_page_with_words_of_its_own_is_not(tmp_path, changed, is_blocked):
    first, second = bulgarian(1, 120), bulgarian(2, 20)
    build(jsonl(tmp_path / "a.jsonl", {"text": f"{first}\n{second}", "url": "https://a.example/1"}), tmp_path / "c")
    classla_web.takedown(tmp_path / "c", domains="a.example", confirm=True)
    later = jsonl(tmp_path / "b.jsonl", bulgarian(4), {"text": changed(first, second), "url": "https://b.example/"})
    assert len(build(later, tmp_path / "d", blocklist=tmp_path / "c/takedowns.txt")) == 2 - is_blocked


def test_a_text_that_lost_repeated_paragraphs_stays_out_in_any_order(tmp_path):
    texts = [f"{bulgarian(0)}\n{bulgarian(n)}" for n in (1, 2)]
    assert build(jsonl(tmp_path / "a.jsonl", *texts), tmp_path / "c", drop_repeated_paragraphs=True)[1] == bulgarian(2)
    classla_web.takedown(tmp_path / "c", ids="web_bg.2", confirm=True)
    assert build(jsonl(tmp_path / "a.jsonl", *texts[::-1]), tmp_path / "c", drop_repeated_paragraphs=True) == texts[:1]


def test_kept_duplicates_go_together_and_a_list_applies_to_another_corpus(tmp_path):
    crawl = jsonl(tmp_path / "a.jsonl", bulgarian(1), bulgarian(2), bulgarian(1))
    build(crawl, tmp_path / "twice", drop_duplicates=False)
    build(crawl, tmp_path / "once")
    classla_web.takedown(tmp_path / "twice", ids="web_bg.3", confirm=True)
    classla_web.takedown(tmp_path / "once", lists=tmp_path / "twice/takedowns.txt", confirm=True)
    assert ids(tmp_path / "twice") == ids(tmp_path / "once") == ["web_bg.2"]


def test_a_near_copy_that_was_rejected_does_not_take_the_texts_place(tmp_path):
    words = bulgarian(1, 200).split()
    copy = " ".join([*words[:50], "обаче", *words[51:]])
    made = [
        {"text": text, "url": f"https://{n}.example/"} for n, text in enumerate([" ".join(words), copy, bulgarian(2)])
    ]
    assert len(build(crawl := jsonl(tmp_path / "a.jsonl", *made), tmp_path / "c")) == 2
    classla_web.takedown(tmp_path / "c", ids="web_bg.1", confirm=True)
    assert build(crawl, tmp_path / "c") == [bulgarian(2)]


def test_an_id_does_not_block_the_other_texts_of_its_url(tmp_path):
    crawl = jsonl(tmp_path / "a.jsonl", *({"text": bulgarian(n), "url": "https://a.example/"} for n in range(2)))
    build(crawl, tmp_path / "c")
    request = saved(tmp_path / "request.csv", "url,id\nhttps://a.example/,web_bg.1\n")
    for _ in range(2):
        classla_web.takedown(tmp_path / "c", lists=request, confirm=True)
    assert build(crawl, tmp_path / "c") == [bulgarian(1)]


def test_a_url_names_one_page(tmp_path):
    pages = ["#!/a", "#!/b", "#/c", "", "%E8lanak", "%E6lanak", "lanak", "t?id=1&sid=" + "a1" * 16, "t?id=2"]
    made = [{"text": bulgarian(n), "url": f"https://x.example/{page}"} for n, page in enumerate(pages)]
    build(jsonl(tmp_path / "a.jsonl", *made), tmp_path / "c")
    for number, page in [*enumerate(pages, 1), (4, "#top"), (5, "%e8lanak"), (8, "t?id=1")]:
        plan = classla_web.takedown(tmp_path / "c", urls=f"x.example/{page}", confirm=False)
        assert [text["id"] for text in plan.texts] == [f"web_bg.{number}"]


@pytest.mark.parametrize(
    ("request_", "outcome"),
    [
        ("ID,Domain,By\n1,b.example,owner", "r.csv:2: the columns disagree: the id 1 is that of web_bg.1"),
        ("ID,Domain\n7,b.example", "r.csv:2: the columns disagree: no text on b.example"),
        ("ID,URL\n1,https://b.example/3", "r.csv:2: the columns disagree"),
        ("id,domain\nweb_bg.1,b.example", "r.csv:2: the columns disagree"),
        ("url,domain\nhttps://a.example/1,b.example", "r.csv:2: the columns disagree"),
        ("1\tb.example\towner\tby mail", "r.csv:1: "),
        ("id:1", "the id 1 is that of 2 documents"),
        ("ID,Domain\n3,b.example", ["web_bg.4"]),
        ("ID,URL\n1,https://b.example/1", ["web_bg.3"]),
        ("No,Domain\n1,b.example", ["web_bg.3", "web_bg.4"]),
        ("web_bg.2\nweb_bg.2\nweb_bg.4.1.2", ["web_bg.2", "web_bg.4"]),
        ('web_bg.2\tа, б, URL, в, г\tе\t# 1\nweb_bg.3\t\tе\t"', ["web_bg.2", "web_bg.3"]),
        ('web_bg.2\t"Тук\tе\tтам\n', ["web_bg.2"]),
    ],
)
def test_an_id_must_name_one_text_and_agree_with_its_row(tmp_path, request_, outcome):
    sources = [("a", 1), ("a", 2), ("b", 1), ("b", 3)]
    made = [{"id": n, "url": f"https://{site}.example/{n}", "text": bulgarian(site * n)} for site, n in sources]
    build(jsonl(tmp_path / "a.jsonl", *made), corpus := tmp_path / "c")
    before = ids(corpus)
    result = run("takedown", corpus, "--list", saved(tmp_path / "r.csv", request_), "--yes")
    if isinstance(outcome, str):
        assert result.exit_code == 1 and outcome in result.stderr and ids(corpus) == before
    else:
        assert ids(corpus) == [each for each in before if each not in outcome]


def test_the_ids_of_a_published_vertical_are_taken_down_one_by_one(tmp_path):
    given = [("pub.7", "Иван"), ("pub.7", "Мария"), ("pub.7", "Петър"), ("doc 12", "Елена"), ("3", "Георги")]
    texts = (f'<text id="{each}">\n<s>\nТук\nживее\n{name}\n</s>\n</text>\n' for each, name in given)
    classla_web.build(saved(tmp_path / "a.vert", "".join(texts)), corpus := tmp_path / "c", lang="bg", jobs=1)
    assert run("takedown", corpus, "--id", "pub.7", "--yes").exit_code == 0
    assert ids(corpus) == ["pub.7~2", "pub.7~3", "doc 12", "3"]
    hits = run("search", corpus, '"Мария|Елена|Георги"').stdout
    assert run("takedown", corpus, "--list", "-", "--yes", stdin=hits).exit_code == 0
    assert ids(corpus) == ["pub.7~3"]


def test_a_list_on_standard_input(corpus):
    assert run("takedown", corpus, "--list", "-", stdin="web_bg.2\n").exit_code == 2
    assert run("takedown", corpus, "--list", "-", "--yes", stdin="web_bg.2\nweb_bg.3\n").exit_code == 0
    assert ids(corpus)[:2] == ["web_bg.1", "web_bg.4"]


def test_no_other_sites_teaser_quotes_the_text_in_this_report_or_a_later_one(tmp_path):
    text = f"{bulgarian(1, 10)} Това е {MARK}. {bulgarian(2)}"
    made = [
        {"url": "https://a.example/1", "text": text},
        {"url": "https://feed.example/1", "text": f"Прочетете: {text[:150]}…"},
        {"url": "https://feed.example/2", "text": "Тук има само няколко думи за кокичето."},
        {"url": "https://b.example/", "text": bulgarian(3)},
    ]
    build(crawl := jsonl(tmp_path / "a.jsonl", *made), corpus := tmp_path / "c")
    assert "Прочетете" in (corpus / "report.html").read_text()
    classla_web.takedown(corpus, domains="a.example", confirm=True)
    for _ in range(2):
        assert holding(corpus, MARK) == [] and holding(corpus, "кокичето") == ["report.html", "report.json"]
        build(crawl, corpus)


def test_a_later_crawl_honours_the_takedown(tmp_path):
    build(jsonl(tmp_path / "a.jsonl", bulgarian(1), bulgarian(2)), corpus := tmp_path / "c")
    classla_web.takedown(corpus, ids="web_bg.1", confirm=True)
    classla_web.add(corpus, jsonl(tmp_path / "b.jsonl", bulgarian(3), bulgarian(1)), jobs=1)
    assert [row["text"] for row in rows(corpus)] == [bulgarian(2), bulgarian(3)]
    assert Corpus(corpus).counts.rejected == {"blocked": 2}


def test_the_hits_of_a_search_can_be_taken_down(corpus):
    hits = run("search", corpus, corpora.MARK).stdout
    assert run("takedown", corpus, "--list", "-", "--yes", stdin=hits).exit_code == 0
    assert Corpus(corpus).manifest["taken_down"] == 24 and holding(corpus, f"е {MARK} на") == []


def test_a_takedown_and_an_export_keep_every_layer(tmp_path):
    words = ["Иван", "пие", "кафе", "в", "стария", "дом", "."]
    layers = ["2\tobj\t_\tNER=B-PER", "0\troot\t_\tNER=O", *["2\tobj\t_\tNER=O"] * 5]
    sentence = "".join(f"{n + 1}\t{word}\t{word}\tX\tX\t_\t{layers[n]}\n" for n, word in enumerate(words))
    names = {"a": "Иван", "b": "Петър", "c": "Иван", "d": "Тодор"}
    treebank = "".join(f"# newdoc id = {key}\n{sentence.replace('Иван', name)}\n" for key, name in names.items())
    options = {"lang": "bg", "jobs": 1, "to": "sketch,cwb,conllu"}
    classla_web.build(saved(tmp_path / "in.conllu", treebank), corpus := tmp_path / "c", **options)
    before = unpacked(corpus, "conllu")
    assert '<svg class="tree"' in (corpus / "report.html").read_text()
    assert [text["id"] for text in classla_web.takedown(corpus, ids="a", confirm=True).texts] == ["a", "c"]
    assert holding(corpus, "Иван") == [] and validate(corpus).faults == []
    assert all(text in before for text in unpacked(corpus, "conllu").split("# newdoc"))
    for name, suffix in (("conllu", "conllu"), ("sketch", "vert"), ("cwb", "vrt")):
        classla_web.export(corpus, output := tmp_path / f"out.{suffix}", mask_contacts=True)
        assert output.read_text() == unpacked(corpus, name)
        assert (output.read_text().count("PER"), output.read_text().count("\tobj\t")) == (2, 12)
    classla_web.build(tmp_path / "in.conllu", corpus, overwrite=True, **options)
    assert holding(corpus, "Иван") == [] and Corpus(corpus).counts.texts == 2


def test_only_true_confirms(corpus):
    for confirm in ("no", 1, lambda plan: "no"):
        with pytest.raises(SettingsError):
            classla_web.takedown(corpus, ids="web_bg.1", confirm=confirm)
    assert "web_bg.1" in ids(corpus)


def test_an_index_goes_too(corpus):
    saved(corpus / "cwb/index/word.lexicon", MARK)
    assert "cwb/index" in run("takedown", corpus, "--domain", "a.example", "--yes").stdout
    assert holding(corpus, MARK) == []


@pytest.mark.parametrize(
    ("method", "calls", "error"),
    [("write_bytes", 2, OSError(28, "No space left")), ("rename", 0, KeyboardInterrupt())]
    + [("move", calls, KeyboardInterrupt()) for calls in (0, 4, 9)],
)
def test_an_interrupted_takedown_is_undone_or_finished(tmp_path_factory, corpus, monkeypatch, method, calls, error):
    arguments = "--url", "https://a.example/0", "--yes"
    before, expected = files_of(corpus), corpora.copy(tmp_path_factory)
    run("takedown", expected, *arguments)
    holder = shutil if method == "move" else Path
    original, made = getattr(holder, method), count()

    def failing(*given):
        if next(made) >= calls:
            raise error
        return original(*given)

    with monkeypatch.context() as patch:
        patch.setattr(holder, method, failing)
        assert run("takedown", corpus, *arguments).exit_code == 1
    if method == "move":  # it was decided, so any command finishes it
        assert run("validate", corpus).exit_code == 0
    assert files_of(corpus) == (files_of(expected) if method == "move" else before)
    assert run("takedown", corpus, *arguments).exit_code == 0
    assert files_of(corpus) == files_of(expected)


def test_it_keeps_out_of_a_builds_way(corpus):
    with FileLock(corpus / ".unfinished/lock"), pytest.raises(ClasslaWebError, match="is writing here"):
        classla_web.takedown(corpus, ids="web_bg.1", confirm=True)
    staged = saved(corpus / ".unfinished/staging/jsonl/00000.jsonl.gz", b"")
    saved(corpus / ".unfinished/identity.json", "{}")
    with pytest.raises(ClasslaWebError, match="an unfinished build"):
        classla_web.takedown(corpus, ids="web_bg.1", confirm=True)
    assert staged.exists()


def test_a_damaged_shard_stops_it_before_any_change(corpus):
    (corpus / "cwb/00000.vrt.gz").write_bytes((corpus / "cwb/00000.vrt.gz").read_bytes()[:-99])
    before = files_of(corpus)
    result = run("takedown", corpus, "--id", "web_bg.1", "--yes")
    assert result.exit_code == 1 and "00000.vrt.gz: truncated or damaged" in result.stderr
    assert files_of(corpus) == before


@pytest.mark.parametrize("arguments", [[], ["--domain", "a.example/page"], ["--domain", ""], ["--url", "no url"]])
def test_wrong_usage(corpus, arguments):
    assert run("takedown", corpus, *arguments, "--yes").exit_code == 2


@pytest.mark.parametrize("command", [["takedown", "--id", "web_bg.1"], ["report"], ["export", "-o", "-"]])
def test_an_unfinished_corpus_is_named_as_such(tmp_path, command):
    (tmp_path / ".unfinished/staging").mkdir(parents=True)
    result = run(*command, tmp_path)
    assert result.exit_code == 1 and "the corpus is unfinished" in result.stderr


LEAD, BODY = bulgarian(1, 40), [bulgarian(seed, 40) for seed in (2, 3, 4)]
PAGE = "<html><title>Заглавие</title><body><article>{}</article><footer><p>{}</p></footer></body></html>"


@pytest.mark.parametrize(
    "earlier",
    [BODY, [LEAD, *BODY, bulgarian(5, 20)], [BODY[0], f"{BODY[1]} {BODY[2]}"]],
    ids=["without the lead", "with the footer", "with joined paragraphs"],
)
def test_a_page_stays_out_although_it_is_now_extracted_differently(tmp_path, earlier):
    build(jsonl(tmp_path / "a.jsonl", "\n".join(earlier)), tmp_path / "c", keep_boilerplate=True)
    classla_web.takedown(tmp_path / "c", ids="web_bg.1", confirm=True)
    for name, paragraphs in (("page", [LEAD, *BODY]), ("other", [bulgarian(seed, 40) for seed in (6, 7, 8)])):
        saved(
            tmp_path / f"pages/{name}.html", PAGE.format("".join(f"<p>{p}</p>" for p in paragraphs), bulgarian(5, 20))
        )
    assert [text[:100] for text in build(tmp_path / "pages", tmp_path / "c")] == [bulgarian(6, 40)[:100]]


@pytest.mark.parametrize("was_kept", [True, False])
def test_a_text_stays_out_with_its_boilerplate_and_without(tmp_path, was_kept):
    notice = "Този сайт използва бисквитки. Като продължавате да го използвате, вие се съгласявате с нашата политика."
    crawl = jsonl(tmp_path / "a.jsonl", f"{bulgarian(1)}\n{notice}", f"{bulgarian(2)}\n{notice}")
    build(crawl, tmp_path / "c", keep_boilerplate=was_kept)
    classla_web.takedown(tmp_path / "c", ids="web_bg.1", confirm=True)
    assert [text.partition("\n")[0] for text in build(crawl, tmp_path / "c", keep_boilerplate=not was_kept)] == [
        bulgarian(2)
    ]
    assert corpora.holding(tmp_path / "c", bulgarian(1)[:60]) == []


def test_a_file_that_is_listed_by_its_id_is_then_known_by_its_content(tmp_path):
    pages = [saved(tmp_path / f"{seed}.txt", bulgarian(seed)) for seed in (1, 2)]
    saved(tmp_path / "c/takedowns.txt", f"id:{pages[0]}\n")  # as release 0.1.0 wrote it
    assert build(pages, tmp_path / "c") == [bulgarian(2)]
    assert build(jsonl(tmp_path / "moved.jsonl", bulgarian(1), bulgarian(3)), tmp_path / "c") == [bulgarian(3)]
