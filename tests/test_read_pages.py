import pytest
from crawls import bulgarian, saved
from hypothesis import given, settings
from hypothesis import strategies as st

import classla_web
from classla_web.read import pages
from classla_web.read.record import Record

A, B, C, D = (bulgarian(number, 40) for number in range(4))
LONG = "".join(f"<p>{bulgarian(number, 60)}</p>" for number in range(10, 22))
JUNK = "Всички права запазени, а сайтът използва бисквитки, за да работи по-добре за всички свои посетители."
MENU = "<ul>" + "".join(f'<li><a href="/{number}">Раздел {number}</a></li>' for number in range(12)) + "</ul>"


def parsed(body, head="", **fields):
    content = f"<!DOCTYPE html><html><head>{head}</head><body>{body}</body></html>".encode()
    return Record("p.html", 1, content, pages.parse, **fields).parse()


def lines(body):
    document, fault = parsed(f"<div>{MENU}</div>{body}<footer>{JUNK}</footer>", "<title>Тема</title>")
    assert fault is None
    return [paragraph.text for paragraph in document.paragraphs]


def attribute(name, body, head="", **fields):
    return parsed(body, head, **fields)[0].attributes.get(name, "")


POSTS = {
    "phpbb": '<div class="post bg{n}"><dl class="postprofile"><dt>user{n}</dt><dd>Мнения: {n}</dd></dl>'
    '<div class="postbody"><h3><a href="#{n}">Re: Тема</a></h3><div class="content">{text}</div>'
    '<div class="signature">' + JUNK + "</div></div></div>",
    "xenforo": '<article class="message"><div class="message-user">user{n}</div>'
    '<article class="message-body"><div class="bbWrapper">{text}</div></article></article>',
    "table": '<table id="post{n}"><tr><td><a href="/u/{n}">user{n}</a></td><td><span>{text}</span></td></tr></table>',
    "striped": '<div class="{stripe}"><p>{text}</p></div>',
    "bare": "<div><div>{text}</div></div>",
    "comments": '<li class="comment byuser comment-author-a{n}"><div class="comment-meta">user{n}</div>'
    '<div class="comment-content"><p>{text}</p></div></li>',
    "builder": '<div class="row"><div class="widget widget-text"><p>{text}</p></div></div>',
}


@pytest.mark.parametrize(
    "texts", [[A, B, C], [bulgarian(9, 900), "Благодаря, това помогна!", B], [A, bulgarian(9, 900)]]
)
@pytest.mark.parametrize("kind", POSTS)
def test_a_thread_gives_every_post_and_nothing_else(kind, texts):
    posts = "".join(POSTS[kind].format(n=n, text=text, stripe=["odd", "even"][n % 2]) for n, text in enumerate(texts))
    assert lines(f'<div id="thread">{posts}</div>') == texts


@pytest.mark.parametrize(
    "body",
    [
        f'<article><header><h1>Тема</h1><p>{A}</p></header><div class="entry-content">{LONG}</div></article>',
        f'<div class="top"><h1>Тема</h1><div class="teaser">{A}</div></div><div class="text">{LONG}</div>',
        f'<div><div class="uvod">{A}</div></div><div class="text">{LONG}</div>',
        f'<div><h1>Тема</h1><ul><li>{A}</li></ul><div class="article-body">{LONG}</div></div>',
        f'<main><div class="part">{LONG}</div><div class="ad">{JUNK}</div><div class="part"><p>{A}</p></div></main>',
        f'<div><div class="article-body">{LONG}</div><p>{A}</p></div>',
        f'<div><div class="article-body">{LONG}</div><div class="article-body-more">{A}</div></div>',
        f"<article>{LONG}<center>{A}</center></article>",
        f"<article>{A}{LONG}</article>",
        f"<article>{LONG}<figure><blockquote><p>{A}</p></blockquote></figure></article>",
        f"<article>{LONG}<details><summary>Още</summary>{A}</details></article>",
        f'<article>{LONG}</article><div id="comments"><div class="comment"><p>{A}</p></div></div>',
        f'<form id="page"><div class="has-sidebar"><p>{A}</p>{LONG}</div></form><div class="sidebar">{JUNK}</div>',
        f"{LONG}</body></html><p>{A}</p>",
    ],
    ids=range(14),
)
def test_an_article_keeps_the_text_around_its_body(body):
    found = lines(body)
    assert A in found and bulgarian(10, 60) in found and bulgarian(21, 60) in found
    assert JUNK not in found and "Раздел 1" not in found


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<ul><li><div>Адрес</div><div>Главна улица</div></li></ul>", ["Адрес", "Главна улица"]),
        ("<table><tr><td>Събота</td><td><ul><li>до обяд</li></ul></td></tr></table>", ["Събота", "до обяд"]),
        ("<dl><dt>Цена<dd>пет лева</dl>", ["Цена", "пет лева"]),
        ("<blockquote>Първи<section>втори</section>трети<br>ред</blockquote>", ["Първи", "втори", "трети", "ред"]),
        ("<p>Беше <time>в сряда</time> у<b>нас</b>.<script>x()</script></p>", ["Беше в сряда унас."]),
        ('<p><x-a>Едно</x-a>две<img src="a">три<i style="display:block">пет</i></p>', ["Едно две три пет"]),
    ],
)
def test_short_blocks_are_kept_and_never_glued(markup, expected):
    assert lines(f"<article><p>{A}</p>{markup}<p>{B}</p></article>") == [A, *expected, B]


def test_clutter_inside_an_article_goes():
    clutter = (
        f'<div class="share-box">{JUNK}</div><p style="display: none">{JUNK}</p><h3>Вижте още</h3>{MENU}'
        f'<div class="card"><h4><a href="/other">Друга новина</a></h4><p>{bulgarian(7, 15)}</p></div>'
    )
    assert lines(f"<article><p>{A}</p>{clutter}<p>{B}</p><p>{C}</p><p>{D}</p></article>") == [A, B, C, D]


TEASERS = {
    "heading": '<article><a href="/{n}"><img src="a"></a><h3><a href="/u-{n}">{title}</a></h3>{text}</article>',
    "ticker": '<li><a href="https://www.a.example/{n}">{title}</a><p>{text}</p></li>',
    "card": '<a class="card" href="/{n}"><div>{title}</div><div>{text}</div></a>',
    "read more": '<div class="box"><h3>{title}</h3><p>{text}</p><a href="?id={n}">Още</a></div>',
    "inline read more": '<div><b>{title}</b><p>{text} <a href="/{n}">Още</a></p></div>',
    "cut off": '<li>{text}.. <a href="/{n}">Още</a></li>',
    "picture": '<div class="box"><a href="/{n}"><img src="a"></a><h3>{title}</h3><p>{text}</p></div>',
    "one block": '<p><a href="/{n}#ref=list">{title}</a><br>{text}</p>',
    "no boxes": '<h4><a href="/{n}">{title}</a></h4><small>3.6.2024</small><p>{text}</p>',
    "definitions": '<dt><a href="/{n}">{title}</a></dt><dd>{text}</dd>',
}


def boxes(template, count=12, words=20):
    texts = [bulgarian(40 + number, words) for number in range(count)]
    titles = [bulgarian(70 + number, 4)[:-1] for number in range(count)]
    return texts, "".join(template.format(n=n, title=titles[n], text=texts[n]) for n in range(count))


@pytest.mark.parametrize(
    "layout",
    [
        "<div>{teasers}</div><article><h1>Тема</h1><p>{text}</p></article>",
        '<main><h1>Тема</h1><div class="story-body"><div><p>{text}</p></div><div>{teasers}</div></div></main>',
    ],
)
@pytest.mark.parametrize("kind", TEASERS)
def test_teasers_go_however_much_they_outweigh_the_text(kind, layout):
    assert lines(layout.format(teasers=boxes(TEASERS[kind])[1], text=A)) == ["Тема", A]


@pytest.mark.parametrize(
    "template",
    [
        '<div class="post"><h3><a href="/topic?p={n}#p{n}">{title}</a></h3><p>{text}</p></div>',
        '<div class="post"><h4><a href="/members/{n}">{title}</a></h4><p>{text}</p></div>',
        '<section><h2><a href="https://tool{n}.example/">{title}</a></h2><p>{text}</p></section>',
        '<section><h2>{title}</h2><p>{text}</p><p><a href="/{n}.pdf">Изтегли</a></p></section>',
        '<div class="post"><b>Иван{n}</b><p>{text}</p><a href="/posting.php?p={n}">Отговор</a></div>',
        '<section><a href="/{n}.jpg"><img src="a"></a><h2>{title}</h2><p>{text}</p></section>',
    ],
)
def test_short_posts_and_sections_with_links_are_no_teasers(template):
    texts, markup = boxes(template)
    assert set(texts) <= set(lines(f"<main><h1>Тема</h1>{markup}</main>"))


def test_an_articles_linked_subheadings_and_linked_subjects_are_no_teasers():
    texts, markup = boxes(TEASERS["no boxes"])
    assert set(texts) <= set(lines(f"<h1>Тема</h1><div><p>{A}</p>{markup}</div>"))
    _, markup = boxes('<p><a href="/{n}">{title}</a> е това: {text}</p>')
    assert len(lines(f"<h1>Тема</h1><div>{markup}</div>")) == 1 + len(texts)


def test_a_notice_keeps_its_short_lines():
    hours = [f"{hour}.30 - улица {hour}" for hour in range(8, 14)]
    notice = f'<div class="lead">{JUNK}</div><div class="inner">{"".join(f"<div>{each}</div>" for each in hours)}</div>'
    assert lines(f'<div class="story"><h1>Тема</h1>{notice}</div>') == ["Тема", JUNK, *hours]


@pytest.mark.parametrize("layout", ["<header>{0}<h1>Тема</h1>{1}</header>", "<h1>Тема</h1><div>{0}{1}</div>"])
def test_a_lead_under_a_linked_section_label_stays(layout):
    top = layout.format('<h3><a href="/local">Местни новини</a></h3>', f'<p class="lead">{JUNK}</p>')
    assert lines(f'<div>{top}<div class="article-body">{LONG}</div></div>')[:2] == ["Тема", JUNK]


@pytest.mark.parametrize(("link", "stays"), [(JUNK, True), (JUNK[:-1], False), (JUNK + "..", False)])
@pytest.mark.parametrize("tag", ["p", "blockquote", "div"])
def test_a_linked_sentence_stays_and_a_linked_title_goes(link, stays, tag):
    found = lines(f'<article><p>{A}</p><{tag}><a href="/1"><b>{link}</b></a></{tag}><p>{B}</p></article>')
    assert found == [A, *[link] * stays, B]


@pytest.mark.parametrize(
    "markup",
    [
        f'<div role="dialog">{LONG}</div>',
        f'<div id="cookie-law-info-bar">{LONG}</div>',
        f'<div aria-modal="true">{LONG}</div>',
        f'<div class="cc-window">{LONG}</div>',
        f'<aside><div class="textwidget">{A}</div></aside>',
    ],
)
def test_a_page_with_nothing_but_a_dialog_or_a_widget_has_no_text(markup):
    assert lines(f'<div id="app"></div>{markup}') == []


@pytest.mark.parametrize(
    "markup",
    [
        f'<div class="cookies-accepted"><article>{LONG}</article></div>',
        f'<h1>Тема</h1><div class="cookies">{LONG}</div>',
        f'<article><h1>Тема</h1><p>{A}</p><div class="paywall">{LONG}</div></article>',
    ],
)
def test_a_text_stays_under_the_name_of_a_dialog_or_a_paywall(markup):
    assert bulgarian(15, 60) in lines(markup)


@pytest.mark.parametrize(
    "markup",
    [
        f'<div class="paywall"><p>{B}</p><p>{JUNK}</p><a href="/pay">Абонамент</a></div>',
        f'<div class="subscribe"><p>{B}</p><p>{JUNK}</p><div><button>Абонамент</button></div></div>',
        f'<div class="premium-box"><p>{B} <a href="/pretplata">Тук</a></p></div>',
        f'<label class="sr-only">{JUNK}</label>',
        f'<p class="elementor-screen-only">{JUNK}</p><p class="d-none">{JUNK}</p>',
        f'<figure><img src="a"><p>{JUNK}</p></figure>',
        f'<div><img src="a"><div class="article__image-text">{JUNK}</div></div>',
        f'<div><img src="a"><span class="itemImageDesc">{JUNK}</span></div>',
        f'<p class="photo-description">{JUNK}</p>',
        f'<div class="comments"><p class="comments__notice">{JUNK}</p></div>',
        "<div><h1>ТЕМА</h1></div>",
    ],
)
def test_what_stands_beside_a_short_text_goes(markup):
    assert lines(f"<article><h1>Тема</h1><p>{A}</p>{markup}</article>") == ["Тема", A]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<span class="label">СПОРТ</span><span>Победа навън</span>', "СПОРТ Победа навън"),
        ('<span class="label">СПОРТ</span>ПОБЕДА навън', "СПОРТ ПОБЕДА навън"),
        ('<b class="label">(ВИДЕО)</b>„Победа“ навън', "(ВИДЕО) „Победа“ навън"),
        ('<b class="label">ЕС</b>Победа и „<b class="x">Левски</b>“', "ЕС Победа и „Левски“"),
        ('Победа<span hidden> (нов прозорец)</span><i class="d-none d-md-inline"> днес</i>', "Победа днес"),
        ('<b class="label">Спорт</b>5 победи', "Спорт 5 победи"),
        ("<small>Интервю:</small>Ана Петрова", "Интервю: Ана Петрова"),
        ('<span class="drop">П</span>ОБЕДА и <b>по</b>беда', "ПОБЕДА и победа"),
        ("<span>ПОБЕ</span><span>ДА</span> с H<sub>2</sub>O", "ПОБЕДА с H2O"),
        ('Победа<span class="screen-reader-text"> (нов прозорец)</span>!', "Победа!"),
    ],
)
def test_tags_part_words_only_where_a_new_one_begins(markup, expected):
    assert attribute("title", f"<article><h1>{markup}</h1>{LONG}</article>") == expected


def test_a_poem_of_short_lines_is_kept():
    verses = [bulgarian(number, 4) for number in range(12)]
    assert lines("<div>" + "".join(f"<p>{verse}</p>" for verse in verses) + "</div>") == verses


@pytest.mark.parametrize(
    "post",
    [
        *("<font>{}<br>", "<div><font size=2>{}", "<p><b><font>{}</p>", "<div class=post>{}", "<div><div>{}</div>"),
        "<div class=post><a href=/u>Иван<div>{}</div></div>",
    ],
)
def test_unclosed_tags_lose_nothing(post):
    texts = [bulgarian(number, 30) for number in range(400)]
    assert lines("".join(map(post.format, texts))) == texts


def test_endless_nesting_is_refused(tmp_path):
    row = '{"html": "' + "<div>" * 6000 + '"}'
    for path in saved(tmp_path / "a.html", "<b>дума " * 6000), saved(tmp_path / "a.jsonl", row):
        assert [fault.reason for _, fault in classla_web.read_documents(path)] == ["too_large"]


SITE = '<meta property="og:site_name" content="Портал">'


@pytest.mark.parametrize(
    ("head", "top", "expected"),
    [
        ("<title>Левски - ЦСКА 2:1, обрат накрая</title>", "", "Левски - ЦСКА 2:1, обрат накрая"),
        ("<title>Левски - ЦСКА 2:1, обрат накрая</title>", "<h2>Левски</h2>", "Левски - ЦСКА 2:1, обрат накрая"),
        (f"<title>Левски – ЦСКА: обрат - Портал</title>{SITE}", "", "Левски – ЦСКА: обрат"),
        (f"<title>Портал » Нова читалня</title>{SITE}", "<h1>Портал</h1>", "Нова читалня"),
        ("<title>Нова читалня в града | Портал</title>", "", "Нова читалня в града"),
        ("<title>Мост - Градски портал</title>", "<header><h1>Градски портал</h1></header><h2>Мост</h2>", "Мост"),
        ("<title>Мост - Градски портал</title>", "<header><h1>Градски портал</h1></header>", "Мост"),
        ("<title>Нов мост в града - Портал</title>", "<header><h1>Нов мост в града</h1></header>", "Нов мост в града"),
        ("<title>Портал - Нов мост над реката</title>", "<div id=header><h1>Портал</h1></div>", "Нов мост над реката"),
        ("<title>Портал</title>", '<h1><a href="/">Портал</a></h1><h1>Нов <i>мост</i></h1>', "Нов мост"),
        ("<title>Портал</title>", '<div class="font-menu"><h1>Шрифт</h1></div><h1>Нов мост</h1>', "Нов мост"),
        ("<title>Нов мост над...</title>", "<h1>Нов мост над реката</h1>", "Нов мост над реката"),
        ('<meta property="og:title" content="Мост &amp;amp; река">', "<header><h1>Портал</h1></header>", "Мост & река"),
    ],
)  # fmt: skip
def test_the_title_is_whole_and_not_the_sites_name(head, top, expected):
    assert attribute("title", f"{top}<article>{LONG}</article>", head) == expected


@pytest.mark.parametrize(
    ("head", "top", "expected"),
    [
        ('<meta property="article:published_time" content="2019-03-04T23:00:00+01:00">', "", "2019-03-04"),
        ('<script type="application/ld+json">{"datePublished": "2019-03-04"}</script>', "", "2019-03-04"),
        (
            '<script type="application/ld+json">{"datePublished": "Mon Mar 04 2019 09:15:00 GMT+0100 '
            '(Srednjeevropsko standardno vreme, to jest zimsko računanje vremena)"}</script>',
            *("", "2019-03-04"),
        ),
        ('<link rel="canonical" href="https://a.example/2019/03/04/most/">', "", "2019-03-04"),
        ("", '<span class="postDate">4. 3. 2019.</span>', "2019-03-04"),
        ("", '<div class="datum">Objavljeno 4. ožujka 2019. godine.</div>', "2019-03-04"),
        ("", '<p>От Иван, <time datetime="2019-03-04">вчера</time></p>', "2019-03-04"),
        ("", '<p class="date">4.3.2019</p><p class="date updated">9.9.2020</p>', "2019-03-04"),
        ('<script src="/lib@3.4.14/a.js"></script><link href="/2014/04/03/a.css">', "", ""),
        ('<meta property="article:modified_time" content="2019-03-04">', "", ""),
        ('<meta property="article:published_time" content="2031-03-04">', "", ""),
        ("", '<p>Роден е на <time datetime="1950-03-04">четвърти март</time> в София.</p>', ""),
        ("", '<span class="date">04/03/2019</span>', ""),
        ("", '<span class="event-date">4. 3. 2019.</span>', ""),
    ],
)
def test_the_date_is_right_or_absent(head, top, expected):
    today = '<header><span class="date">1. 1. 2021.</span></header>'
    body = f"{today}<article><h1>Мост</h1>{top}{LONG}</article><aside><time>2. 2. 2020.</time></aside>"
    assert attribute("date", body, head, crawl_date="2021-01-01") == expected


@pytest.mark.parametrize(
    ("head", "url", "domain"),
    [
        ('<base href="https://a.example/news/">', "", ""),
        ('<meta property="og:url" content="https://www.a.example/">', "", "a.example"),
        ('<link rel="canonical" href="https://a.example/?p=1">', "https://a.example/?p=1", ""),
    ],
)
def test_an_address_that_all_pages_share_is_no_pages_url(head, url, domain):
    assert (attribute("url", LONG, head), attribute("domain", LONG, head)) == (url, domain)


PIECES = (
    "<p> </p> <div> </div> <h1> </h1> <title> <a\thref=/> </a> <br> <svg> </svg> <time> <td> <li> </html> <!-- & \0"
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from([*PIECES.split(" "), "<div class=teaser>", "<i class=date>", " - ", ".", A]) | st.text())
)
def test_any_markup_gives_text_without_blank_paragraphs(pieces):
    document, fault = Record("p.html", 1, "".join(pieces), pages.parse).parse()
    assert fault is None and all(paragraph.text.strip() for paragraph in document.paragraphs)
