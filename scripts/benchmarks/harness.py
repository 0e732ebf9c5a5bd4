"""Times whole processes on a fixed number of cores, so that every run starts with cold caches."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

Command = list[str] | str  # a string goes to the shell


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    peak_mb: float  # of the largest process that was waited for
    stdout: str


@dataclass(frozen=True)
class Comparison:
    """A row of the table: the same work through both of our interfaces and through the peer."""

    job: str
    amount: int
    unit: str
    cli: Timing | None
    api: Timing | None
    peer_name: str = ""
    peer: Timing | None = None
    cores: int = 1


@dataclass(frozen=True)
class Bench:
    data: Path  # crawl/, japanese/ and so on
    work: Path  # generated inputs are kept here between runs
    official_python: Path | None  # of an environment with the official extra
    stand_ins: Path | None  # from make_stand_ins.py
    quick: bool  # only the small inputs
    spacy_python: Path | None = None
    scale: float = 1  # of the generated inputs

    def fresh(self) -> Path:
        """A path for an output. Its parent exists, and is emptied after each group of jobs."""
        (self.work / "outputs").mkdir(exist_ok=True)
        return Path(tempfile.mkdtemp(dir=self.work / "outputs")) / "out"

    def scaled(self, size: int) -> int:
        return max(round(size * self.scale), 1)

    def generated_crawl(self, tokens: int) -> Path:
        """Bulgarian text that does not repeat itself."""
        tokens = self.scaled(tokens)
        return self.generated(f"generated-{tokens}.xml.zst", "generate_crawl.py", self.data, tokens)

    def generated(self, name: str, generator: str, *arguments: object) -> Path:
        """An input that the script `generator` writes, once, to the path after its `arguments`."""
        path = self.work / name
        if not path.exists():
            draft = path.with_name(f"draft-{path.name}")
            subprocess.run(script(generator, *arguments, draft), check=True)
            draft.rename(path)
        return path


def cli(*arguments: object, python: Path | None = None) -> list[str]:
    return [str(python or sys.executable), "-m", "classla_web", *map(str, arguments)]


def api(code: str, python: Path | None = None) -> list[str]:
    return [str(python or sys.executable), "-c", f"import classla_web\n{code}"]


def script(name: str, *arguments: object, python: Path | None = None) -> list[str]:
    """`name` is relative to scripts/."""
    return [str(python or sys.executable), str(Path(__file__).parents[1] / name), *map(str, arguments)]


def timed(command: Command, cores: int = 1) -> Timing:
    """The command and all that it starts are held to this many cores."""
    allowed = sorted(os.sched_getaffinity(0))[-cores:]
    line = command if isinstance(command, str) else shlex.join(command)
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(
            ["bash", "-o", "pipefail", "-c", line],
            stdout=stdout,
            stderr=stderr,
            preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = status
        stdout.seek(0)
        stderr.seek(0)
        if status:
            sys.exit(f"Failed: {line}\n{stderr.read().decode()}")
        return Timing(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, stdout.read().decode())
