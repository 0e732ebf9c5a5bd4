"""Finding and dating the posts of blogs and forums."""

from datetime import datetime, timedelta, timezone
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from japanese_pages import BLOG, FORUM, posts, rss, sentences

from classla_web.japanese import Unusable, timed
from classla_web.japanese.text import decoded
from classla_web.japanese.timed import BADLY_DATED, EMPTY, UNDATED

MAY = "2009-05-01"
FEED, THREAD = rss((MAY, "日記")), "2009/05/01(金) 12:00:00<br>投稿"
RDF = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/"
 xmlns:dc="http://purl.org/dc/elements/1.1/">{}</rdf:RDF>"""
RDF_ITEM = "<item><description>本文</description><dc:date>2004-08-20</dc:date></item>"
HATENA = "http://d.hatena.ne.jp/user/20080229/p1"


def atom(entry, namespace="http://www.w3.org/2005/Atom"):
    return f'<feed xmlns="{namespace}"><updated>2001-01-01</updated><entry>{entry}</entry></feed>'


@pytest.mark.parametrize("part", ["blog", "article", "diary", "plaza.rakuten", "d.hatena.ne.jp"])
def test_a_blogs_url_is_never_a_forums(part):
    assert sentences(FEED, f"http://{part}/") == ["日記"]
    assert sentences(THREAD, f"http://{part}/") == []


def test_urls_are_tested_case_sensitively_and_auctions_are_out():
    assert sentences(THREAD, "http://example.jp/BLOG/Auction") == ["投稿"]
    for page, url in [(FEED, "http://example.jp/BLOG"), (FEED, f"{BLOG}/auction"), (THREAD, f"{FORUM}/auction")]:
        with pytest.raises(Unusable, match="--any-url"):
            posts(page, url)
        assert len(timed.posts_of(page, True, url, "", any_url=True)) == 1


def test_the_fetched_url_counts_and_not_an_items_link():
    assert sentences(FEED.replace("<item>", "<item><link>http://auction.example/</link>")) == ["日記"]


def test_without_a_url_the_content_decides():
    assert (sentences(FEED, ""), sentences(THREAD, "")) == (["日記"], ["投稿"])


def test_rdf_items_in_a_feed_and_in_a_page():
    feed = RDF.format(f"<channel><description>題</description><dc:date>2006-01-01</dc:date></channel>{RDF_ITEM}")
    assert posts(feed) == posts(f"<html><!-- {feed} --><p>外</html>") == [("2004-08", ["本文"])]


def test_rdf_descriptions_in_comments():
    block = '<!--<rdf:RDF><rdf:Description trackback:ping="a?b&c" dc:description="{}" dc:date="{}"/></rdf:RDF>-->'
    page = "<html>" + block.format("一", "2005-01-31T23:00:00Z") + block.format("二", "2005-03-01")
    assert posts(page) == [("2005-02", ["一"]), ("2005-03", ["二"])]


def test_rss_takes_the_description_or_else_the_full_body():
    feed = """<rss xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:m="m:"
    xmlns:c="http://purl.org/rss/1.0/modules/content/"><channel>
    <item><description>零</description></item>
    <item><description/><c:encoded>全文</c:encoded><pubDate>2009-04-01</pubDate></item>
    <item><description>一</description><dc:date>2009-05-01</dc:date></item>
    <item><m:description>二</m:description><title>二</title><pubDate>2009-05-01</pubDate></item>
    <item><description><![CDATA[<p>三&amp;</p>]]></description><pubdate> 2009-05-01 </pubdate></item>
    </channel></rss>"""
    assert posts(feed) == [UNDATED, ("2009-04", ["全文"]), ("2009-05", ["一"]), EMPTY, ("2009-05", ["三&"])]


def test_atom_takes_the_first_time_in_the_published_order():
    names = ["published", "issued", "modified", "created", "updated"]
    times = [f"<{name}>2005-0{n}-01</{name}>" for n, name in enumerate(names, 1)]
    for first in range(5):
        entry = "".join(reversed(times[first:])) + "<summary>本文</summary>"
        assert posts(atom(entry, "http://purl.org/atom/ns#")) == [(f"2005-0{first + 1}", ["本文"])]


@pytest.mark.parametrize("label", ["us-ascii", "ISO-8859-1", "UTF-8", "EUC-JP"])
@pytest.mark.parametrize("encoding", ["utf-8", "euc_jp", "cp932"])
def test_a_mislabelled_feed_is_read(encoding, label):
    feed = f'<?xml version="1.0" encoding="{label}"?><rss>今日は晴れです</rss>'
    assert decoded(feed.encode(encoding), "") == decoded(feed.encode(encoding), f"text/xml; charset={label}") == feed


@pytest.mark.parametrize(
    ("bodies", "lines"),
    [
        ("<content>全文</content><summary>要約</summary>", ["要約"]),
        ('<summary> </summary><content type="html">一&lt;br>二</content>', ["一", "二"]),
        (
            '<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">一<br/>&lt;b></div></content>',
            ["一", "<b>"],
        ),
        ('<summary type="text">一&lt;br>二</summary>', ["一<br>二"]),
    ],
)
def test_atom_takes_the_summary_or_else_the_content(bodies, lines):
    assert sentences(atom(f"<updated>{MAY}</updated>{bodies}")) == lines


def test_a_feed_as_servers_really_send_it():
    prolog = '\r\n<?xml version="1.0" encoding="EUC-JP"?>\r\n<!-- x -->\r\n<!DOCTYPE rss [<!ENTITY own "中">]>'
    assert sentences(prolog + FEED.replace("日記", "日\x08記&hearts; & &own;")) == ["日記♥ & &own;"]


def test_a_feed_that_does_not_parse_is_dropped_whole():
    with pytest.raises(Unusable, match="line 3 is not XML"):
        posts(f"\n{FEED}".replace("</channel>", "\n<item></channel>"))


@pytest.mark.parametrize(
    ("date", "month"),
    [
        *[("2009-01-31T15:00:00Z", "2009-02"), ("2009-01-31T14:59:59.9Z", "2009-01")],
        *[("2009-01-31T23:59:59", "2009-01"), ("2009-02-01T00:00+09:00", "2009-02"), ("2009-02", "2009-02")],
        *[("Sat, 31 Jan 2009 15:00:00 GMT", "2009-02"), ("31 Jan 09 10:00 EST", "2009-02")],
        *[("Sat, 31 Jan 2009 23:00:00 JST", "2009-01"), ("sat, 31 january 2009 23:00:00", "2009-01")],
        *[("Sat, 31 Jan 2009 15:00:00 -0000", "2009-02"), ("Sat, 31 Jan 2009 15:00:00 +00:00", "2009-02")],
        *[("2009/2/1 0:00", "2009-02"), ("２００９年２月１日", "2009-02"), ("1 Feb 2009", "2009-02")],
        *[("20090131T150000Z", "2009-02"), ("2009-01-31 15:00:00 UTC", "2009-02")],
        *[("2009-02-30", None), ("01/02/2009", None), ("昨日", None), ("9999-12-31T23:00Z", None)],
    ],
)
def test_months_are_in_japan_time(date, month):
    assert posts(rss((date, "本文"))) == [(month, ["本文"]) if month else BADLY_DATED]


@given(st.datetimes(datetime(1990, 1, 1), datetime(2040, 1, 1)), st.integers(-48, 56))
def test_both_standards_spell_the_same_month(universal, quarters):
    local = (universal + timedelta(minutes=15 * quarters)).replace(tzinfo=timezone(timedelta(minutes=15 * quarters)))
    found = posts(rss((local.isoformat(), "一"), (format_datetime(local), "一")))
    assert found == [(f"{universal + timedelta(hours=9):%Y-%m}", ["一"])] * 2


def test_lines_break_at_newlines_br_and_blocks():
    body = "一\n二<br>三<p>四<b>&amp;</b><style>p{}</style><script>x</script><!--注-->五</p>六"
    assert sentences(rss((MAY, body))) == ["一", "二", "三", "四&五", "六"]


def test_the_first_five_lines_that_are_not_blank():
    assert sentences(rss((MAY, "a\n\n \n\u3000<p>&nbsp;</p>b\nc\nd\n\u3000e。f \ng"))) == [*"abcd", "\u3000e。f"]


def test_punctuation_splits_on_request_after_the_line_limit():
    assert sentences(rss((MAY, "a。b！？c\nd\ne\nf\ng\nh")), split=True) == ["a。", "b!?", *"cdefg"]


def test_a_repeat_of_the_sentence_before_goes_once_normalised():
    feed = rss((MAY, "ﾗﾝﾁです\nランチです\nx\nランチです"), (MAY, "ランチです"))
    assert sentences(feed) == ["ランチです", "x", "ランチです"]


def test_hatena_diary_is_dated_by_its_url():
    section = '<div class="day section"><h3>題</h3><div>節</div>続</div><p>外'
    marked = f"<!-- google_ad_section_start --><p>本文</p><!-- google_ad_section_end -->{section}"
    assert posts(marked, HATENA) == [("2008-02", ["本文"])]
    assert posts(section, HATENA) == [("2008-02", ["題", "節", "続"])]
    assert posts(marked, HATENA.replace("2008", "2009")) == [BADLY_DATED]
    assert posts(marked, "http://d.hatena.ne.jp/user/200802291") == posts("", HATENA) == []
    assert timed.posts_of(marked, True, "", "mirror/d.hatena.ne.jp/user/20080229.html", False) == posts(marked, HATENA)


@pytest.mark.parametrize(
    ("date", "month"),
    [
        *[("2009/05/01(金) 12:34:56", "2009-05"), ("2009/05/01(月) 12:34:56.78", "2009-05")],
        *[("92/05/01(金) 12:34", "1992-05"), ("00/05/01(月) 12:34", "2000-05"), ("10/05/01(土) 12:34", "2010-05")],
        *[("２００９/０５/０１（金） １２：３４", "2009-05"), ("11/5/1(日) 1:34", "2011-05")],
        *[("2009/02/29(日) 12:34", None), ("2009/05/01(金) 12:60", None)],
    ],
)
def test_forum_dates(date, month):
    found = posts(f"<dl><dt>1 ：<b>名無し</b>：{date} ID:あいう<dd>本文</dl>", FORUM)
    assert found == [(month, ["本文"]) if month else BADLY_DATED]


def test_a_date_needs_its_weekday_and_time():
    assert posts("2009/05/01 12:34<br>2009/05/01(金)<br>2009/05/01(祝) 12:34<br>本文", FORUM) == []


def test_three_lines_follow_a_date_unless_another_comes_first():
    page = "前\n09/05/01(金) 12:00\n一\n\n二\n三\n四\n09/06/01(月) 12:00\n五\n09/07/01(水) 12:00"
    assert posts(page, FORUM) == [("2009-05", ["一", "二", "三"]), ("2009-06", ["五"]), EMPTY]


def test_a_page_gives_its_first_hundred_posts():
    page = "".join(f"09/05/01(金) 12:00<br>{number}<br>" for number in range(102))
    assert sentences(page, FORUM) == list(map(str, range(100)))
    assert len(posts(page, FORUM)) == 102


def test_raw_dat_lines():
    dat = "名無し<>sage<>2009/05/01(金) 12:00:00.12 ID:a<> 一 <br> &gt;&gt;1 <br> 三 <br> 四 <>題\r\n"
    dat += "削除<><>削除<>削除<>\r\n"
    assert posts(dat, FORUM) == posts(dat.replace("\n", ""), FORUM) == [("2009-05", ["一", ">>1", "三"]), UNDATED]
