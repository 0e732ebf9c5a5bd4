"""Kills builds at random moments, interrupts them and fills their disk. Each rerun must give the same bytes.

Linux only. The full disk is a small tmpfs, which needs root.
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from classla_web.io.drafts import UNFINISHED

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("crawl")
parser.add_argument("lang")
parser.add_argument("corpus", nargs="?", help="add the crawl to copies of this corpus")
parser.add_argument("--kills", type=int, default=20, help="of the main process and of a worker, in turn")
parser.add_argument("--interrupts", type=int, default=3)
parser.add_argument("--no-full-disk", action="store_true")
given = parser.parse_args()


def start(folder: Path) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "classla_web", "build", given.crawl, "--lang", given.lang, "-o", str(folder)]
    if given.corpus:
        command[3:] = ["add", str(folder), given.crawl]
        if not folder.exists():
            shutil.copytree(given.corpus, folder)
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)


def living(session: int) -> list[int]:
    listed = subprocess.run(["ps", "-s", str(session), "-o", "pid=,stat=,args="], capture_output=True, text=True)
    rows = (line.split(None, 2) for line in listed.stdout.splitlines())
    return [int(pid) for pid, state, command in rows if state[0] != "Z" and "resource_tracker" not in command]


def ended(build: subprocess.Popen[str]) -> str:
    """What it printed. It must have left no process behind."""
    build.wait()
    time.sleep(1)
    assert not living(build.pid), "a process was left behind"
    return build.communicate()[1]


def files(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def finish(folder: Path, expected: dict[Path, bytes], fault: str) -> None:
    rerun = given.corpus or not (folder / "manifest.json").exists()
    if rerun:
        build = start(folder)
        messages = ended(build)
        assert build.returncode == 0, messages
    else:  # killed after its commit, it may have left scratch files for the next command to clear
        shutil.rmtree(folder / UNFINISHED, ignore_errors=True)
    differing = {str(path) for path, _ in files(folder).items() ^ expected.items()}
    assert not differing, f"{fault}: these files differ: {', '.join(sorted(differing))}"
    print(f"{fault}: the same bytes, {'after a rerun' if rerun else 'with no rerun'}", flush=True)


def kill(work: Path) -> dict[Path, bytes]:
    began, build = time.monotonic(), start(work / "undisturbed")
    build.communicate()
    seconds, expected = time.monotonic() - began, files(work / "undisturbed")
    assert build.returncode == 0
    chance = random.Random(0)
    kills = (["parent killed", "worker killed"] * given.kills)[: given.kills]
    for number, fault in enumerate(kills + ["Ctrl-C"] * given.interrupts):
        build, moment = (
            start(work / str(number)),
            chance.uniform(0.05, 0.9 if fault == "worker killed" else 1.05) * seconds,
        )
        time.sleep(moment)
        if fault == "worker killed":
            while not (workers := [pid for pid in living(build.pid) if pid != build.pid]):
                assert build.poll() is None, "the build ended before its fault"
            os.kill(chance.choice(workers), signal.SIGKILL)
        elif fault == "parent killed":
            build.kill()
        else:
            os.killpg(build.pid, signal.SIGINT)
        assert "Traceback" not in ended(build)
        finish(work / str(number), expected, f"{fault} at {moment:.1f} s")
    return expected


def fill_disk(work: Path, expected: dict[Path, bytes]) -> None:
    disk, size = work / "disk", sum(map(len, expected.values()))
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", disk], check=True)
    try:
        messages = ended(start(disk / "corpus"))
        assert "No space left on device" in messages and "Traceback" not in messages, messages
        subprocess.run(["mount", "-o", f"remount,size={20 * size}", disk], check=True)
        finish(disk / "corpus", expected, "disk full")
    finally:
        subprocess.run(["umount", disk], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        undisturbed = kill(Path(scratch))
        if not given.no_full_disk:
            fill_disk(Path(scratch), undisturbed)
