"""Times `classla-web serve` on a corpus with syntax: its start, one user, and many beside the worst query. Linux only.

No word is asked for twice in one view. The users run on the same machine, and take a little of its time.
"""

import argparse
import json
import os
import random
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlencode, urlsplit

from benchmarks.harness import cli

# Every pair of a hundred tokens, at every position.
WORST = "1:[] []{0,100} 2:[] []{0,100} 3:[] & 1.word=2.word & 2.lemma=3.lemma"
MIX = {"concordance": 10, "word-sketch": 5, "frequencies": 3, "collocations": 2}
ORDINARY = 2000  # the commonest lemmas of each part of speech
COMMONEST = 20
TIMED_ALONE = 40


class Client:
    def __init__(self, url: str, corpus: str) -> None:
        self.connection, self._corpus = HTTPConnection(urlsplit(url).netloc), corpus

    def get(self, view: str, **parameters: object) -> tuple[float, int, bytes]:
        start = time.perf_counter()
        self.connection.request("GET", f"/{self._corpus}/{view}?{urlencode(parameters)}")
        response = self.connection.getresponse()
        body = response.read()
        return time.perf_counter() - start, response.status, body

    def close(self) -> None:
        self.connection.close()


def report(label: str, answers: list[tuple[float, int]]) -> None:
    times = [1000 * seconds for seconds, _ in answers]
    errors = sum(status != 200 for _, status in answers)
    percentile = quantiles(times, n=20, method="inclusive")[-1]
    print(f"| {label} | {len(times):,} | {errors} | {median(times):,.0f} ms | {percentile:,.0f} ms |", flush=True)


def crowd(url: str, corpus: str, words: dict[str, Iterator[str]], users: int, pause: float, seconds: float) -> None:
    end, worst = time.monotonic() + seconds, Client(url, corpus)

    def hog() -> None:
        with suppress(OSError):
            while (left := end - time.monotonic()) > 0:
                worst.close()
                worst.connection.timeout = left
                _, status, body = worst.get("concordance", q=WORST)
                assert status in (200, 503), body  # a small corpus answers it in time
        worst.close()  # which cancels it

    def user(seed: int) -> list[tuple[float, int]]:
        chance, answers = random.Random(seed), []
        with closing(Client(url, corpus)) as client:
            while time.sleep(chance.uniform(0, 2 * pause)) or time.monotonic() < end:
                (view,) = chance.choices(list(MIX), list(MIX.values()))
                answers.append(client.get(view, q=next(words[view]))[:2])
        return answers

    (hogging := threading.Thread(target=hog)).start()
    with ThreadPoolExecutor(users) as threads:
        answers = [answer for own in threads.map(user, range(users)) for answer in own]
    hogging.join()
    report(f"{users} users, {f'{pause:g} s' if pause else 'no pause'} between pages, beside the worst query", answers)


def private_megabytes(server: int) -> float:
    """Of the server and its workers, without the mapped index."""
    children = [each for file in Path(f"/proc/{server}/task").glob("*/children") for each in file.read_text().split()]
    lines = []
    for pid in (server, *children):
        with suppress(ProcessLookupError, FileNotFoundError):  # the worker of a cancelled query is being replaced
            lines += Path(f"/proc/{pid}/smaps_rollup").read_text().split("\n")
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss_Anon:")) / 1024


def measure(url: str, corpus: str, started: float, given: argparse.Namespace) -> None:
    client = Client(url, corpus)
    listening, (_, status, body) = time.perf_counter() - started, client.get("")
    assert status == 200, body
    print(f"Listening after {listening:.2f} s; first page after {time.perf_counter() - started:.2f} s.\n")
    listed = (client.get("word-list.json", pos=pos, limit=ORDINARY)[2] for pos in ("NOUN", "VERB", "ADJ"))
    lists = [[row["value"] for row in json.loads(each)["rows"] if row["value"].isalpha()] for each in listed]
    commonest = lists[0][:COMMONEST]
    ordinary = sorted({word for each in lists for word in each} - set(commonest))
    words = {view: cycle(random.Random(view).sample(ordinary, len(ordinary))) for view in MIX}
    print("| Pages | Requests | Errors | Median | 95th percentile |\n" + "|---" * 5 + "|")
    for view in MIX:
        report(f"{view}, ordinary words", [client.get(view, q=next(words[view]))[:2] for _ in range(TIMED_ALONE)])
    for view in ("concordance", "word-sketch"):
        report(f"{view}, the {COMMONEST} commonest nouns", [client.get(view, q=word)[:2] for word in commonest])
    for pause in given.pauses:
        crowd(url, corpus, words, given.users, pause, given.seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--users", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=30, help="of each run with many users")
    parser.add_argument("--pauses", type=float, nargs="*", default=[1, 0], help="a user's mean pause between pages")
    given = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    print(f"Load average before: {os.getloadavg()[0]:.1f}.")
    started, command = time.perf_counter(), cli("serve", given.corpus, "--port", 0, "--no-browser")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            measure(server.stdout.readline().strip(), given.corpus.absolute().name, started, given)
            print(f"\nMemory at the end, beside the mapped index: {private_megabytes(server.pid):,.0f} MB.")
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
