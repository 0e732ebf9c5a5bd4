"""A corpus job whose workers misbehave on marked documents. Workers import it, so it is not in a test file."""

import os
import signal
import time
from pathlib import Path

from classla_web.build.stages import CorpusJob


class FaultyJob(CorpusJob):
    """A document's title names a stage and a fault; its URL may name a file that makes the fault happen once."""

    def prepare(self, entries, tally):
        fingerprints = super().prepare(entries, tally)
        _misbehave("prepare", entries)
        return fingerprints

    def write(self, entries, tally):
        _misbehave("write", entries)
        return super().write(entries, tally)


class HopelessJob(CorpusJob):
    def load(self):
        os._exit(3)


def _misbehave(stage, entries):
    for entry in entries:
        title, url = entry.document.attributes["title"], entry.document.attributes["url"]
        if not title.startswith(stage) or (url and Path(url).exists()):
            continue
        if url:
            Path(url).touch()
        if title.endswith("hang"):
            time.sleep(600)
        if title.endswith("raise"):
            raise StopIteration
        os.kill(os.getpid(), signal.SIGKILL)
