"""Runs the command, and asks it things."""

import json
import subprocess
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import quote, urlencode, urlsplit

from crawls import COMMAND

WORDS = [
    "Старият мост свързва двата бряга.",
    "Общината строи нов мост над реката.",
    "Децата минават по дървения мост.",
    "Кметът откри новия път.",
    "Старият път свързва двете села.",
    "Общината строи широк път.",
]
HOSTILE = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(2)>',
    "javascript:alert(3)",
    " JaVa\tScRiPt:alert(4)//https://a.example/",
    "data:text/html,<script>alert(5)</script>",
    "' onfocus='alert(6)' autofocus='",
    "</title></textarea></svg><svg/onload=alert(7)>",
    "=HYPERLINK(1)",
    "@SUM(1+1)",
    "{{7*7}}%00",
    'a\\"]|[word=".*\\',
    "\u202eмост" + "дългословие" * 10,
]
REJECTED_WORD = "таралежчето"
SLOW = "1:[] []{0,100} 2:[] []{0,100} 3:[] []{0,100} 4:[] & 1.word=4.word & 2.lemma=3.lemma & 1.tag!=4.tag"


@contextmanager
def serving(*arguments, **options):
    """Gives its address and its process."""
    line = [*COMMAND, "serve", "--port", "0", "--no-browser", "--jobs", "1", *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            url = server.stdout.readline().strip()
            assert url
            yield url, server
        finally:
            server.terminate()


def sent(url, headers=(), method="GET", **parameters):
    """A connection with the request on it. The path goes out as it is."""
    parts = urlsplit(url)
    query = "&".join(filter(None, [parts.query, urlencode(parameters, doseq=True)]))
    connection = HTTPConnection(parts.netloc, timeout=120)
    connection.request(method, f"{quote(parts.path, safe='/%')}?{query}", headers=dict(headers))
    return connection


def get(url, headers=(), method="GET", **parameters):
    with closing(sent(url, headers, method, **parameters)) as connection:
        response = connection.getresponse()
        response.body = response.read()
        response.text = response.body.decode(errors="replace")
        return response


def api(url, **parameters):
    """`url` is that of a page."""
    path, _, query = url.partition("?")
    response = get(f"{path}.json?{query}", **parameters)
    assert response.status == 200, response.text
    return json.loads(response.body)


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found
