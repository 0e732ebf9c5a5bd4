"""Each page in Chromium, and the links between them. The counts are those of the command line."""

import csv
import re
import shutil
import socket
import subprocess
from pathlib import Path
from urllib.parse import parse_qs, quote, urlencode, urlsplit

import pytest
from playwright.sync_api import expect
from servers import HOSTILE, SLOW, api, get, until

expect.set_options(timeout=30_000)

PAGES = [
    "",
    "concordance?q=зловещият",
    'concordance?q=[]{5} within <text match=".%2B"/>&context=s&tags=lemma',
    "frequencies?q=зловещият",
    'frequencies?q="зловещият" []&by=match,url,title,word',
    "collocations?q=зловещият&attr=word",
    "word-sketch?q=стоя&unfiltered=yes&min_count=1",
    "word-sketch?q=мост&against=път",
    "thesaurus?q=мост",
    "keywords?by=year&limit=5",
    "word-list?like=*дългословие*",
    "about",
    "report",
]


def follow(page, locator):
    with page.expect_navigation():
        locator.click()


def tab(page, name):
    follow(page, page.get_by_role("navigation", name="Views").get_by_role("link", name=name))


def search(page, query):
    page.fill("#q", query)
    with page.expect_navigation():
        page.press("#q", "Enter")


def number(locator):
    return int(re.sub(r"\D", "", locator.text_content()))


def hits(page):
    return number(page.locator("#hits"))


def lines(page):
    return page.evaluate(
        """[...document.querySelectorAll(".line")].map(line => [".left", ".match", ".right"].map(
            part => line.querySelector(part).textContent))"""
    )


def table(page, rows="tbody tr"):
    """The first link and the count of each row."""
    cells = "rows => rows.map(row => ['th a', '.count'].map(cell => row.querySelector(cell).textContent))"
    return [[word, count.replace(",", "")] for word, count in page.locator(rows).evaluate_all(cells)]


def test_from_the_list_of_corpora_to_each_example(page, root, printed):
    page.goto(root)
    follow(page, page.get_by_role("link", name="Bulgarian"))
    expect(page.locator("#q")).to_be_focused()
    examples = page.locator(".examples li code").all_text_contents()
    assert len(examples) >= 4
    for place, query in enumerate(examples):
        follow(page, page.locator(".examples li a").nth(place))
        assert [[str(hits(page))]] == printed("search", query, "--count") != [["0"]]
        page.go_back()


def test_a_concordance_is_paged_sorted_sampled_and_filtered(page, site, printed):
    def expected(*options):
        return [row[1:4] for row in printed("search", "мост", "--context", 14, "--limit", 50, *options)]

    page.goto(site)
    search(page, "мост")
    assert (page.url, lines(page)) == (f"{site}concordance?q={quote('мост')}", expected())
    follow(page, page.get_by_role("link", name="Next"))
    assert lines(page) == expected("--offset", 50) != []
    follow(page, page.get_by_role("link", name="Left", exact=True))
    assert lines(page) == expected("--sort", "left")
    follow(page, page.get_by_role("link", name="100", exact=True))
    follow(page, page.get_by_role("link", name="Draw again"))
    assert lines(page) == expected("--sort", "left", "--sample", 100, "--seed", 1)
    follow(page, page.get_by_role("link", name="All", exact=True))
    follow(page, page.get_by_role("link", name="Good examples"))
    assert lines(page) == expected("--good", "--context", "s")
    page.click(".filters summary")
    for year in ("2019", "2021"):
        page.check(f"input[name=year][value='{year}']")
    page.fill("input[name=domain]", "site1.example")
    follow(page, page.get_by_role("button", name="Apply"))
    assert lines(page) == expected("--good", "--context", "s", "--year", "2019,2021", "--domain", "site1.example") != []
    follow(page, page.locator(".chip", has_text="site1.example"))
    assert [[str(hits(page))]] == printed("search", "мост", "--count", "--year", "2019,2021")


def test_a_line_opens_by_keyboard_to_its_text_source_tags_and_tree(page, site):
    page.goto(f"{site}concordance?q=дървения мост")
    for key in ("j", "j", "j", "k", "Enter"):
        page.keyboard.press(key)
    opened, hit = page.locator(".lines > li").nth(1).locator("article"), api(page.url)["rows"][1]
    expect(opened.locator(".own")).to_have_text("Децата минават по дървения мост.")
    assert opened.locator("mark").all_text_contents() == ["дървения", "мост"]
    assert opened.locator(".address a").get_attribute("href") == hit["url"]
    expect(opened.locator(".words").first).to_contain_text(re.compile("noun: .*masculine, singular"))
    expect(opened.locator(".words").first).to_contain_text("adjectival modifier of мост")
    assert opened.locator(".tree .word").all_text_contents() == ["Децата", "минават", "по", "дървения", "мост", "."]
    shorter = opened.locator(".text span").count()
    opened.get_by_role("link", name="More context").click()
    expect(opened.locator(".text span").nth(shorter)).to_be_visible()
    page.keyboard.press("Escape")
    expect(opened).to_have_count(0)
    page.keyboard.press("Enter")
    follow(page, opened.get_by_role("link", name="Link to this line"))
    expect(page.locator("h1")).to_have_text(hit["title"])
    follow(page, page.locator(".words").first.get_by_role("link", name="мост"))
    expect(page.locator(".headword bdi")).to_have_text("мост")
    page.keyboard.press("/")
    expect(page.locator("#q")).to_be_focused()
    expect(page.locator("#q")).to_have_value("мост")


def test_an_error_points_at_its_fault_and_a_slip_gets_a_hint(page, site):
    page.goto(site)
    search(page, '[lemma="мост" [upos="VERB"]')
    expect(page.locator("#error mark")).to_have_text("[")
    assert page.evaluate("[document.activeElement.id, document.activeElement.selectionStart]") == ["q", 14]
    search(page, '[upos="noun"]')
    expect(page.locator(".hint")).to_contain_text('Did you mean "NOUN"')


def test_bars_and_rows_of_frequencies_lead_to_their_lines(page, site, printed):
    page.goto(f"{site}concordance?q=мост")
    tab(page, "Frequencies")
    assert table(page) == [row[:2] for row in printed("search", "мост", "--by", "lc")]
    for name in ("genre", "year"):
        value, count, rate, *_ = printed("search", "мост", "--by", name)[1]
        bar = page.locator(f"#by-{name} a", has=page.get_by_text(value, exact=True))
        assert number(bar.locator("b")) == round(float(rate)) and bar.locator("rect").bounding_box()["width"] > 5
        follow(page, bar)
        assert hits(page) == int(count)
        page.go_back()
    follow(page, page.get_by_role("link", name="Domain"))
    assert table(page) == (domains := [row[:2] for row in printed("search", "мост", "--by", "domain")])
    follow(page, page.get_by_role("link", name="site0.example", exact=True))  # and not its subdomain
    assert ["site0.example", str(hits(page))] in domains
    search(page, "път")
    assert list(parse_qs(urlsplit(page.url).query)) == ["q"]


def test_a_collocate_leads_to_its_lines_and_is_marked_in_them(page, site, printed):
    page.goto(f"{site}concordance?q=мост&year=2019")
    tab(page, "Collocations")
    page.fill("input[name=right]", "0")
    search(page, "мост")
    follow(page, page.get_by_role("link", name="Together"))
    expected = printed("collocations", "мост", "--window", "5,0", "--year", 2019, "--sort", "count")[1:]
    assert table(page) == [row[:2] for row in expected]
    follow(page, page.get_by_role("link", name="дървен", exact=True))
    assert ["дървен", str(hits(page))] in [row[:2] for row in expected]
    assert page.locator(".line", has=page.locator(".left mark", has_text="дървен")).count() == hits(page)


def test_from_a_word_sketch_to_its_lines_the_thesaurus_and_a_difference(page, site, printed):
    page.goto(f"{site}concordance?q=мост")
    tab(page, "Word sketch")
    assert table(page) == (sketch := [row[1:3] for row in printed("word-sketch", "мост")[1:]]) != []
    expect(page.locator(".card h2", has_text="amod")).to_contain_text("adjectival modifiers of мост")
    follow(page, page.locator("tbody th a").first)
    assert hits(page) == int(sketch[0][1])
    page.go_back()
    tab(page, "Thesaurus")
    assert table(page) == [[row[0], row[2]] for row in printed("thesaurus", "мост", "--limit", 30)[1:]]
    follow(page, page.locator("tr", has=page.get_by_text("път", exact=True)).get_by_role("link", name="Compare"))
    rows = printed("word-sketch", "мост", "--against", "път", "--limit", 12)[1:]
    for side, column in (("first", 2), ("second", 4)):
        counts = [row[column] for row in rows if row[column] != "0"]
        assert page.locator(f"td.{side} .count").all_text_contents() == counts
    follow(page, page.locator("td.second a").first)
    assert hits(page) == int(counts[0])


def test_keywords_word_lists_and_about_lead_to_their_lines(page, site, printed):
    page.goto(site)
    tab(page, "Keywords")
    assert table(page) == [[row[1], row[4]] for row in printed("keywords", "--limit", 20)[1:]] != []
    count = table(page)[0][1]
    follow(page, page.locator("tbody th a").first)
    assert hits(page) == int(count)
    tab(page, "Word list")
    page.select_option("select[name=pos]", "NOUN")
    search(page, "М*")
    assert table(page) == [row[:2] for row in printed("search", '[upos="NOUN" & lemma="м.*"%c]', "--by", "lemma")]
    count = table(page)[0][1]
    follow(page, page.locator("tbody th a").first)
    assert hits(page) == int(count)
    tab(page, "About")
    assert [[str(number(page.locator(".sizes dd").first))]] == printed("search", "[]", "--count")
    expect(page.locator("#licences")).to_contain_text("CC-BY")
    texts, citation = number(page.locator(".chart b").first), page.text_content("#citation")
    follow(page, page.locator(".chart a").first)
    assert hits(page) == texts
    page.go_back()
    follow(page, page.get_by_role("link", name="corpus report"))
    expect(page.locator("#citation")).to_have_text(citation)


def test_either_script_finds_both_and_a_corpus_without_trees_says_so(page, root):
    page.goto(root)
    follow(page, page.get_by_role("link", name="Serbian"))
    for query in ("кућа", "kuća"):
        search(page, query)
        assert [match for _, match, _ in lines(page)] == ["кућа", "kuća"]
    tab(page, "Word list")
    search(page, "кућ*")
    assert table(page) == [["kuća", "2"]]
    tab(page, "Word sketch")
    expect(page.locator("#results pre")).to_contain_text("--layers syntax")


def test_a_download_has_every_line(page, site, printed):
    page.goto(f"{site}concordance?q=мост&offset=50")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        assert [row["match"] for row in csv.DictReader(file)] == [row[2] for row in printed("search", "мост")]
    assert download.value.suggested_filename == "bg-concordance-мост.csv"
    expect(page.locator("#status")).to_be_hidden()


def test_a_slow_query_shows_that_it_works_and_can_be_cancelled(page, site):
    page.goto(f"{site}concordance?q=мост")
    # Chromium lets no test into a page that it is leaving, so the page does this itself.
    script = """query => {
        q.value = query;
        q.form.requestSubmit();
        setTimeout(() => {
            const status = document.getElementById("status");
            window.shown = [status.checkVisibility({opacityProperty: true}), status.innerText.split(/\\s+/)];
            status.querySelector("button").click();
        }, 1500);
    }"""
    with page.expect_event("requestfailed"):
        page.evaluate(script, SLOW)
    assert page.evaluate("shown") == [True, ["Working…", "Cancel"]]
    expect(page.locator("#status")).to_be_hidden()
    search(page, "път")
    assert lines(page)[0][1] == "път"


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_hostile_text_stays_text_and_breaks_no_page(page, site, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    rows = api(f"{site}concordance", q="Тук зловещият")["rows"]
    assert len(rows) == len(HOSTILE)
    reflected = urlencode(dict.fromkeys(("q", "genre", "having", "near", "pos", "against"), "".join(HOSTILE)))
    addresses = [*PAGES, *(row["text"] for row in rows), f"concordance?{reflected}", f"word-sketch?{reflected}"]
    inspection = """() => ({
        overflow: document.documentElement.scrollWidth > innerWidth,
        elements: document.querySelectorAll("body script, img, iframe, [onerror], [onfocus], [onload]").length,
        links: [...document.links].map(link => link.protocol).filter(each => !/^https?:$/.test(each)),
        dark: getComputedStyle(document.body).backgroundColor != "rgb(255, 255, 255)",
    })"""
    for address in addresses:
        assert page.goto(site + address).status == (400 if reflected in address else 200), address
        assert page.evaluate(inspection) == {"overflow": False, "elements": 0, "links": [], "dark": width < 400}, (
            address
        )
    page.goto(f"{site}concordance?q=Тук зловещият")
    for place, row in enumerate(rows[:4]):
        page.locator(".line").nth(place).click()
        opened = page.locator(".lines > li").nth(place)
        expect(opened.locator("h1")).to_have_text(row["title"])
        assert opened.locator(".address a").count() == row["url"].startswith("https://") == (place < 2)
    assert page.evaluate(inspection)["elements"] == 0


def test_the_policy_would_stop_a_script_that_got_in(browser, site):
    with browser.new_context() as context:
        (page := context.new_page()).goto(site)
        page.evaluate("""async () => {
            const refused = new Promise(resolve => document.addEventListener("securitypolicyviolation", resolve));
            document.body.append(Object.assign(document.createElement("script"), {text: "window.owned = true"}));
            await refused;
        }""")
        assert page.evaluate("window.owned") is None


def test_it_works_without_javascript(browser, site, printed):
    with browser.new_context(java_script_enabled=False) as context:
        (page := context.new_page()).goto(site)
        search(page, "мост")
        assert [[str(hits(page))]] == printed("search", "мост", "--count")
        follow(page, page.locator(".line").first)
        expect(page.locator("#passage mark")).to_contain_text("мост")
        assert get(page.url).status == 200


@pytest.mark.skipif(not shutil.which("nginx"), reason="needs nginx")
def test_behind_the_manuals_proxy_with_a_password_and_a_path(browser, root, printed, tmp_path):
    (location,) = re.findall(r"```nginx\n(.*?)```", (Path(__file__).parents[2] / "docs/serve.md").read_text(), re.S)
    location = location.replace("http://127.0.0.1:8000/", root).replace("/etc/nginx", str(tmp_path))
    (tmp_path / "corpora.htpasswd").write_text("ana:{PLAIN}sesame")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folders = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid pid; events {} "
        f"http {{ access_log off; {folders} server {{ listen 127.0.0.1:{port}; {location} }} }}"
    )
    prefix, responses = f"http://127.0.0.1:{port}/corpora/", []
    with subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
        try:
            until((tmp_path / "pid").exists)
            assert get(f"{prefix}bg/concordance.json", q="мост").status == 401
            with browser.new_context(http_credentials={"username": "ana", "password": "sesame"}) as context:
                (page := context.new_page()).goto(f"{prefix}no/such/page")
                page.on("response", responses.append)
                follow(page, page.get_by_role("link", name="Back to the first page"))
                expect(page.get_by_role("link", name="Bulgarian")).to_be_visible()
                page.goto(f"{prefix}bg")
                search(page, "мост")
                assert [[str(hits(page))]] == printed("search", "мост", "--count")
                page.locator(".line").first.click()
                expect(page.locator("article .tree")).to_be_visible()
                assert all(each.url.startswith(prefix) and each.status < 400 for each in responses)
        finally:
            proxy.terminate()
