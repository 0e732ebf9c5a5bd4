"""One corpus with syntax and hostile texts, one server for it, and Debian's Chromium."""

import random
import shutil

import pytest
from crawls import bulgarian, doc, run, saved
from servers import HOSTILE, REJECTED_WORD, WORDS, serving

import classla_web


def crawl():
    docs = []
    for n in range(36):
        chance = random.Random(n)
        own = [sentence for sentence in WORDS if chance.random() < 0.7]
        fields = {"id": f"d{n}", "title": f"Текст {n}", "url": f"https://{'news.' * (n % 2)}site{n % 3}.example/{n}"}
        docs.append(
            doc([bulgarian(n), " ".join([*own, bulgarian(-n - 1, 40)])], **fields, date=f"{2019 + n % 4}-05-01")
        )
    for n, text in enumerate(HOSTILE):
        paragraph = f"{bulgarian(100 + n)} Тук зловещият {text} стои зловещият {text}. {bulgarian(200 + n, 120)}"
        url = text if ":" in text[:15] else f"https://evil.example/{text}"
        docs.append(doc(paragraph, id=f"h{n}", title=text, url=url, date="2020-01-01", match=text, year=text[:60]))
    return "".join([*docs, doc(f"Само {REJECTED_WORD} е тук.", id="short", title=REJECTED_WORD)])


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    options = {"lang": "bg", "layers": "syntax", "attributes": ["match", "year"], "keep_boilerplate": True, "jobs": 1}
    return classla_web.build(saved(folder / "crawl.xml", crawl()), folder / "bg", **options).corpus.path


@pytest.fixture(scope="session")
def serbian(tmp_path_factory):
    """In both scripts, and without syntax."""
    texts = [
        "Наша кућа је стара и стоји поред реке, а у њој већ годинама нико не живи осим две мачке.",
        "Njihova kuća je nova i nalazi se u centru grada, ali oni ipak više vole da borave na selu.",
    ]
    folder = tmp_path_factory.mktemp("served")
    source = saved(folder / "crawl.xml", "".join(doc(text, id=f"s{n}") for n, text in enumerate(texts)))
    return classla_web.build(source, folder / "српски", lang="sr", min_words=1, jobs=1).corpus.path


@pytest.fixture(scope="session")
def root(corpus, serbian):
    with serving(corpus, serbian) as (url, _):
        yield url


@pytest.fixture(scope="session")
def site(root):
    return f"{root}bg/"


@pytest.fixture(scope="session")
def printed(corpus):
    """The rows that a command prints for the corpus."""

    def rows(command, *arguments):
        result = run(command, corpus, *arguments, "--jobs", 1)
        assert result.exit_code == 0, result.stderr
        return [line.split("\t") for line in result.stdout.splitlines()]

    return rows


@pytest.fixture(scope="module")  # Playwright's event loop must be gone before other tests run one
def browser():
    from playwright.sync_api import sync_playwright

    if not shutil.which("chromium"):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """It fails a test in which a script fails or runs from the corpus, or anything is asked of another host."""
    problems = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: problems.append(dialog.message) or dialog.dismiss())
        page.on("console", lambda message: "Content Security" in message.text and problems.append(message.text))
        page.on("request", lambda request: "//127.0.0.1:" in request.url or problems.append(request.url))
        yield page
    assert problems == []
