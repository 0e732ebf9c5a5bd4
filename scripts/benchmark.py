"""Times every command, through the CLI and the Python API, beside its peer. Prints Markdown. Linux only."""

import argparse
import pkgutil
import shutil
from importlib import import_module
from pathlib import Path

import benchmarks
from benchmarks.harness import Bench, Comparison, Timing

GROUPS = [
    module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name != "harness" and not module.ispkg
]
HEADER = "| Job | Input | Cores | CLI | Python | Peer | Its speed | CLI / peer |\n" + "|---" * 8 + "|"


def row(comparison: Comparison, by_cpu: bool) -> str:
    def seconds(timing: Timing) -> float:
        return timing.cpu_seconds if by_cpu else timing.seconds

    def speed(timing: Timing | None) -> str:
        if timing is None:
            return ""
        rate = comparison.amount / seconds(timing)
        return f"{rate:,.{2 if rate < 10 else 0}f}/s ({seconds(timing):.2f} s)"

    ours = comparison.cli or comparison.api
    cells = (
        comparison.job,
        f"{comparison.amount:,} {comparison.unit}",
        str(comparison.cores),
        speed(comparison.cli),
        speed(comparison.api),
        comparison.peer_name,
        speed(comparison.peer),
        f"{seconds(comparison.peer) / seconds(ours):.1f}x" if ours and comparison.peer else "",
    )
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with crawl/, genre/ and japanese/")
    parser.add_argument("work", type=Path, help="a folder for generated inputs and for outputs")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--quick", action="store_true", help="only the small inputs")
    parser.add_argument("--by-cpu", action="store_true", help="count CPU seconds, for a busy machine")
    parser.add_argument("--official-python", type=Path, help="the python that has the official extra")
    parser.add_argument("--stand-ins", type=Path, help="the folder that make_stand_ins.py wrote")
    parser.add_argument("--spacy-python", type=Path, help="the python that has spaCy and its models")
    parser.add_argument("--scale", type=float, default=1, help="shrink or grow the generated inputs by this factor")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(
        given.data.resolve(),
        given.work.resolve(),
        given.official_python,
        given.stand_ins,
        given.quick,
        given.spacy_python,
        given.scale,
    )
    for group in given.only:
        print(f"\n## {group}\n\n{HEADER}", flush=True)
        notes = []
        for result in import_module(f"benchmarks.{group}").run(bench):
            if isinstance(result, Comparison):
                print(row(result, given.by_cpu), flush=True)
            else:
                notes.append(result)
        print("", *notes, sep="\n", flush=True)
        shutil.rmtree(bench.work / "outputs", ignore_errors=True)


if __name__ == "__main__":
    main()
