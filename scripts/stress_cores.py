"""Shows how many cores the main process of a build can keep busy, on a machine that has few.

python scripts/stress_cores.py CRAWL WORKERS FOLDER [SLOWDOWN]

Reading, sharding, scheduling, duplicate decisions and storing are real. The workers only sleep for as long as the
compact models would work, and give random fingerprints. So this says nothing of memory bandwidth, of shared caches,
or of the main process's search for the paragraphs that sites repeat.
On a busy machine, SLOWDOWN stretches their sleep as the load stretches the main process.
"""

import os
import sys
import time
from functools import partial

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

import classla_web
from classla_web.build import building
from classla_web.build.screening import STAYS
from classla_web.build.stages import CorpusJob
from classla_web.clean.fingerprints import BANDS, HASHES, id_columns
from classla_web.run.job import Entry, Findings, Fingerprints, Tally

CHARS_PER_TOKEN = 6
SLOWDOWN = float(sys.argv[4]) if sys.argv[4:] else 1
PREPARE_SECONDS, WRITE_SECONDS = SLOWDOWN * 1e-6, SLOWDOWN * 9e-6  # per token


def tokens_of(entries: list[Entry]) -> np.ndarray:
    return np.array([entry.record.size() // CHARS_PER_TOKEN for entry in entries], np.uint32)


class SleepingJob(CorpusJob):
    def load(self) -> None:
        pass

    def prepare(self, entries: list[Entry], tally: Tally) -> Fingerprints:
        return {}

    def sift(self, entries: list[Entry], findings: Findings, tally: Tally) -> Fingerprints:
        tokens, numbers = tokens_of(entries), [entry.number for entry in entries]
        time.sleep(tokens.sum() * PREPARE_SECONDS)
        drawn = partial(np.random.default_rng(numbers[0]).integers, 0)
        return id_columns(map(str, numbers)) | {
            "numbers": np.array(numbers, np.uint32),
            "bands": drawn(1 << 32, (len(entries), BANDS), np.uint32),
            "signatures": drawn(1 << 8, (len(entries), HASHES), np.uint8),
            "pairs": drawn(1 << 16, tokens.sum(), np.uint16),
            "pair_counts": tokens,
            STAYS: np.zeros(len(entries), np.bool_),
        }

    def write(self, entries: list[Entry], tally: Tally) -> dict[str, bytes]:
        tokens = int(tokens_of(entries).sum())
        time.sleep(tokens * WRITE_SECONDS)
        tally.totals.update(texts=len(entries), tokens=tokens)
        return {}

    def observe(self, entries: list[Entry], tally: Tally) -> None:
        pass


if __name__ == "__main__":
    building.CorpusJob = SleepingJob
    result = classla_web.build(sys.argv[1], sys.argv[3], lang="bg", jobs=int(sys.argv[2]))
    work = result.counts.tokens * (PREPARE_SECONDS + WRITE_SECONDS)
    print(
        f"{result.counts.tokens:,} tokens in {len(result.corpus.shards)} shards: {work:.0f} s of work in "
        f"{result.seconds:.1f} s, or {work / result.seconds:.1f} times one worker. "
        f"The main process took {time.process_time():.1f} CPU seconds."
    )
