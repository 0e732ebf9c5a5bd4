"""`ja mobile`, `ja timed` and `ja trend`, from input files to output files."""

import gzip
import json
import shutil
import sys
import tarfile
import warnings

import matplotlib
import pytest
from crawls import files_of, rows, run, saved
from japanese_pages import BLOG, EXAMPLES, FORUM, SHIFT_JIS, rss, warc
from naive_ngrams import counts_in

import classla_web
from classla_web.japanese.text import mecab

ALL = ("--min-count", 1, "--min-vocabulary-count", 1)
DOG, CAT = "犬が好きです", "猫が好きです"


def ja(*arguments):
    result = run("ja", *arguments)
    assert result.exit_code == 0, result.stderr
    return result


def jsonl(path, *pages):
    return saved(path, "".join(json.dumps(page) + "\n" for page in pages))


def archived(folder, order):
    with tarfile.open(folder / f"baidu_mobile_corpus_{order}gm.tar.bz2", "r:bz2") as archive:
        return {entry.name: archive.extractfile(entry).read() for entry in archive}


def reasons(folder):
    return [row["reason"] for row in rows(folder, "rejected")]


def test_the_mobile_corpus_has_the_published_files_and_thresholds(tmp_path):
    def page(emoji, repeats):
        lines = [f"{DOG}<br>"] * repeats + [f"{CAT}<br>"] * (repeats - 1) + ["絵文字です"]
        return FORUM, SHIFT_JIS, "".join(lines).encode("cp932") + emoji

    extra = (FORUM, SHIFT_JIS, f"{DOG}。{DOG}。".encode("cp932") + b"\xf8\x9f")
    crawl = warc(page(b"\xf8\x9f", 8), extra, page(b"\xf6\x60", 5), page(b"&#xE04A;", 3), page(b"", 9))
    crawl += warc(page(b"\xf8\x9f", 2), (FORUM, "image/gif", b"GIF"), (FORUM, SHIFT_JIS, b"\xf8\x9f"))
    out = tmp_path / "out"
    ja("mobile", saved(tmp_path / "in.warc.gz", crawl), "-o", out)
    for order in range(1, 6):
        assert list(archived(out, order)) == [f"{order}gm-{carrier}.txt" for carrier in "das"]
    # Over all carriers 犬 occurs 20 times and 猫 14.
    assert archived(out, 5)["5gm-d.txt"].decode() == "<S> 犬 が 好き です\t12\n犬 が 好き です </S>\t10\n"
    bigrams = {name: counts_in(content) for name, content in archived(out, 2).items()}
    assert [(each["<S> 犬"], each.get("<UNK> が")) for each in bigrams.values()] == [(12, None), (5, None), (3, None)]
    assert counts_in(archived(out, 1)["1gm-s.txt"]) == {
        "</S>": 6,
        "<S>": 6,
        "<UNK>": 4,
        "が": 5,
        "です": 6,
        "好き": 5,
        "犬": 3,
    }
    assert reasons(out) == ["no_emoji", "no_page", "no_sentences"]


def test_a_modern_crawl_as_plain_files(tmp_path):
    crawl = jsonl(tmp_path / "in.jsonl", {"body": "ﾋﾞｰﾙが好き🍺\n犬も好きです"}, {"html": "<p>ビールを飲む&#xE672;"})
    options = ("--unicode-emoji", "--no-archives", "-n", 2, "--field", "text=body", "--min-vocabulary-count", 1)
    ja("mobile", crawl, "-o", tmp_path / "out", *options, "--min-count", "unicode=1", "--min-count", "SoftBank=1")
    bigrams = counts_in((tmp_path / "out/2gm-u.txt").read_bytes())
    assert {"<S> ビール", "好き <EMOJI_983>", "<EMOJI_983> </S>", "<S> 犬"} < set(bigrams)
    assert (tmp_path / "out/1gm-d.txt").read_bytes() == b""


def test_the_timed_corpus_has_the_published_files_and_thresholds(tmp_path):
    thresholds = {"2000-01": 2, "2005-12": 2, "2006-01": 3, "2007-12": 3, "2008-01": 4, "2008-12": 4}
    thresholds |= {"2009-01": 5, "2010-07": 5}
    feeds = [
        {"url": BLOG, "text": rss((month, sentence))}
        for month, least in thresholds.items()
        for sentence in [DOG] * least + [CAT] * (least - 1)
    ]
    feeds += [{"url": BLOG, "text": rss(("2003-03", "鳥と馬が好き"))}] * 9 + [
        {"url": BLOG, "text": rss(("2004-04", "馬が好きです"))}
    ]
    out = tmp_path / "out"
    result = classla_web.ja_timed(jsonl(tmp_path / "in.jsonl", *feeds), out)
    assert len(list(out.glob("*gm"))) == 381
    for month, least in thresholds.items():
        unigrams = counts_in((out / f"{month}.1gm").read_bytes())
        assert (unigrams["犬"], "猫" in unigrams) == (least, False)
        assert unigrams["<S>"] == unigrams["</S>"] == result.counts["sentences_by_slice"][month] == 2 * least - 1
    # Over all months 馬 occurs 10 times and 鳥 9.
    assert (out / "2003-03.3gm").read_bytes().decode().splitlines(True) == [
        *("<S> <UNK> <UNK>\t9\n", "<UNK> <UNK> 馬\t9\n", "<UNK> 馬 が\t9\n", "が 好き </S>\t9\n", "馬 が 好き\t9\n")
    ]
    assert (out / "2001-01.2gm").read_bytes() == b""


def test_posts_outside_the_period_are_reported_and_can_be_taken_in(tmp_path):
    saved(tmp_path / "in/a.xml", rss(("1999-12-31", DOG), ("2010-07-31", CAT), ("2010-07-31T15:00Z", DOG)))
    saved(tmp_path / "in/b.dat", f"名<><>2011/03/01(火) 12:00<>{DOG}<>題\n".encode("cp932"))
    out = tmp_path / "out"
    result = ja("timed", tmp_path / "in", "-o", out, *ALL)
    assert "3 post(s) outside the period, dated 1999-12 to 2011-03" in result.stderr
    counts = json.loads((out / "manifest.json").read_bytes())["counts"]
    assert counts["posts_outside_the_period"] == {"1999-12": 1, "2010-08": 1, "2011-03": 1}
    assert reasons(out) == ["outside_the_period"]
    period = ("--from", "2010/8", "--to", "2011-03", "--min-count", "2011-01=1", "--min-vocabulary-count", 1)
    ja("timed", tmp_path / "in", "-o", out, *period, "--overwrite")
    assert len(list(out.glob("*gm"))) == 8 * 3
    assert [path.name for path in out.glob("*.1gm") if path.read_bytes()] == ["2011-03.1gm"]


def test_line_limits_and_repeats_come_before_the_filter(tmp_path):
    feed = saved(tmp_path / "in.rss", rss(("2009-01", f"{DOG}\nx\n{DOG}\n{DOG}\ny\n{CAT}")))
    counts = classla_web.ja_timed(feed, tmp_path / "out").counts
    assert (counts["sentences"], counts["left_out"]) == (2, {"repeated_sentences": 1, "sentences_too_short": 2})


def test_every_encoding_of_a_feed_gives_the_same_sentences(tmp_path):
    feed = (EXAMPLES / "timed/diary.rss").read_text("utf-8")
    forms = [
        feed.encode(),
        feed.replace("\n", "\r\n").encode("utf-8-sig"),
        feed.replace("UTF-8", "Shift_JIS").encode("cp932"),
        feed.replace("UTF-8", "euc-jp").encode("euc_jp"),
        feed.partition("\n")[2].encode("cp932"),
        feed.partition("\n")[2].encode("euc_jp"),
        feed.encode("utf-16"),
    ]
    for number, form in enumerate(forms):
        saved(tmp_path / f"in/{number}.rss", form)
    result = classla_web.ja_timed(tmp_path / "in", tmp_path / "out", min_count=1, min_vocabulary_count=1)
    assert result.counts["sentences"] == 21 * len(forms)
    assert {
        count % len(forms) for path in tmp_path.glob("out/*.3gm") for count in counts_in(path.read_bytes()).values()
    } == {0}


def test_each_unusable_document_is_rejected_with_its_reason(tmp_path):
    feed = rss(("2009-01", DOG))
    crawl = warc(
        (BLOG, "application/rss+xml", feed.encode()),
        (FORUM, "text/plain; charset=euc-jp", "09/01/01(木) 12:00\n<犬が大好きなのです".encode("euc_jp")),
        (BLOG, "text/xml", feed[:-3].encode()),
        (BLOG, "text/xml; charset=utf-8", feed.encode("cp932") + b"\x81 "),
        (BLOG + "/auction", "text/xml", feed.encode()),
        (FORUM, "text/html", b"<p>"),
        (FORUM, "application/pdf", b"%PDF"),
    )
    lines = saved(tmp_path / "in.jsonl", '{"id": 1}\n{"text": \n{"text": "\\ud800"}')
    result = classla_web.ja_timed([saved(tmp_path / "in.warc", crawl), lines], tmp_path / "out")
    assert (result.counts["documents"], result.counts["sentences"]) == (10, 2)
    assert reasons(tmp_path / "out") == [
        *["broken"] * 2,
        "excluded_url",
        "no_posts",
        "no_page",
        *["broken"] * 2,
        "no_posts",
    ]


def test_a_small_input_names_the_thresholds_and_jobs_change_nothing(tmp_path):
    for jobs in (1, 2):
        result = ja("mobile", EXAMPLES / "mobile", "-o", tmp_path / str(jobs), "-j", jobs)
    assert "lower --min-vocabulary-count" in result.stderr
    assert files_of(tmp_path / "1") == files_of(tmp_path / "2")
    result = ja("timed", EXAMPLES / "timed", "-o", tmp_path / "3", "--min-count", 99)
    assert "lower --min-count" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mobile", "--min-count", "willcom=1"], "docomo, au, softbank"),
        (["mobile", "--min-count", "many"], "whole number"),
        (["mobile", "--min-japanese", "70"], "from 0 to 1"),
        (["timed", "--min-count", "0"], "1 or more"),
        (["timed", "--from", "2010-00"], "YYYY-MM"),
        (["timed", "--from", "2011-01"], "from 2011-01 to 2010-07"),
    ],
)
def test_wrong_usage(tmp_path, arguments, message):
    result = run("ja", *arguments, EXAMPLES, "-o", tmp_path)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    mecab.cache_clear()
    monkeypatch.setitem(sys.modules, "fugashi", None)
    result = run("ja", "timed", EXAMPLES, "-o", tmp_path)
    assert (result.exit_code, 'pip install ".[ja]"' in result.stderr) == (1, True)


@pytest.fixture
def published(tmp_path):
    """In the published format, with no manifest, and in no particular order or line ending."""
    for name, content in {
        "2001-01.1gm": "藁\t5\r\n<S>\t20\r\n=\t1\r\n",
        "2001-01.2gm": "\ufeffモーニング 娘\t2\r\nA B\t4",
        "2001-02.1gm": "",
        "2001-02.2gm": "",
        "2001-03.1gm.gz": gzip.compress("<S>\t8\n麦藁\t3\n藁人形\t3\n".encode()),
        "2001-03.2gm": "モーニング 娘\t4\n",
    }.items():
        saved(tmp_path / "corpus" / name, content)
    return tmp_path / "corpus"


def test_the_trend_defaults_to_this_folder_and_the_sample_word(published, monkeypatch):
    monkeypatch.chdir(published)
    assert ja("trend").stdout.splitlines() == [
        "ngram\tmonth\tcount\tsentences\trate",
        *("藁\t2001-01\t5\t20\t0.25", "藁\t2001-02\t0\t0\t", "藁\t2001-03\t0\t8\t0"),
    ]
    assert (published / "trend.png").read_bytes().startswith(b"\x89PNG")


def test_ngrams_as_users_type_them_in_an_archive(published, tmp_path):
    archive = shutil.make_archive(tmp_path / "corpus", "bztar", tmp_path, "corpus")
    trend = classla_web.ja_trend(archive, ["ﾓｰﾆﾝｸﾞ\u3000娘", "Ａ  Ｂ", "="])
    assert trend.rates("モーニング 娘") == {"2001-01": 0.1, "2001-02": None, "2001-03": 0.5}
    assert trend.counts["A B"]["2001-01"] == 4
    assert "\n'=\t2001-01\t1\t" in trend.tsv()


def test_the_plot_brings_its_own_font_and_keeps_labels_as_text(published, tmp_path, caplog):
    fonts = list(matplotlib.rcParams["font.family"])
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        classla_web.ja_trend(published, ["藁", "モーニング 娘", r"_$\x$<b>"], plot=tmp_path / "plot.SVG")
    svg = (tmp_path / "plot.SVG").read_text("utf-8")
    assert all(part in svg for part in ("IPAexGothic", "<!-- モーニング 娘 -->", r"_$\x$&lt;b&gt;"))
    assert "<text" not in svg
    assert matplotlib.rcParams["font.family"] == fonts
    assert "is in no month's file" in caplog.text


@pytest.mark.parametrize(
    ("damage", "arguments", "message"),
    [
        ({}, ["a b c"], "2001-01.3gm is missing"),
        ({}, [" "], "is no n-gram"),
        ({}, ["-o", "plot.gif"], ".png or .svg"),
        ({"2001-02.1gm": "<S>,3\n"}, [], "2001-02.1gm:1: expected an n-gram, a tab and a count"),
        ({"2001-02.1gm": "<S>\t3\n藁\tx\n"}, [], "2001-02.1gm:2: "),
        ({"2001-02.1gm": "<S>\t3\n藁\t1\n".encode("cp932")}, [], "2001-02.1gm:2: "),
        ({"2001-03.1gm": ""}, [], "here twice"),
        ({"2001-01.1gm": "", "2001-03.1gm.gz": gzip.compress(b"")}, [], "lower --min-count"),
    ],
)
def test_a_trend_that_cannot_be_drawn(published, monkeypatch, damage, arguments, message):
    monkeypatch.chdir(published)
    for name, content in damage.items():
        saved(published / name, content)
    result = run("ja", "trend", published, *arguments)
    assert (result.exit_code != 0, message in result.stderr) == (True, True), result.stderr


def test_a_folder_without_counts(tmp_path):
    with pytest.raises(classla_web.ClasslaWebError, match=r"no YYYY-MM\.1gm files"):
        classla_web.ja_trend(tmp_path)


def test_dated_rows_are_posts_in_their_month_in_japan(tmp_path):
    dates = ["2009-04-30T15:00:00Z", "2009/5/2", 1241103600, "2009年6月1日", "01/02/2009", None]
    content = "".join(json.dumps({"text": "今日はとても良い天気ですね", "date": date}) + "\n" for date in dates)
    (tmp_path / "rows.jsonl").write_text(content)
    classla_web.ja_timed(tmp_path / "rows.jsonl", tmp_path / "out", min_count=1, min_vocabulary_count=1, jobs=1)
    sentences = classla_web.ja_trend(tmp_path / "out", "天気").sentences
    assert {month: count for month, count in sentences.items() if count} == {"2009-05": 3, "2009-06": 1}
