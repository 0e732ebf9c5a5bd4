"""Nothing private is published."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classla_web.text.address import canonical_url, public_url, without_secrets

SESSION = "8e6773ab2ed9b6ba8826261ae2faea17"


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
