"""Measures a large machine, one step per call: the official models on its GPU, and the compact build on its cores.

WORK/models holds what make_stand_ins.py made for Slovene. Run `inputs` first. All times are by the clock.
"""

import argparse
import cProfile
import json
import lzma
import pstats
import random
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, repeat
from pathlib import Path
from typing import Any

import numpy as np
from benchmarks.harness import api, cli

import classla_web
from classla_web.run.executor import BATCH_CHARS, batches

_LAYERS = "syntax,entities"
_BUILD = """
import json, resource
result = classla_web.build({crawl!r}, {folder!r}, lang="sl", **{options!r})
usage = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
counts = result.corpus.counts
print(json.dumps([counts.tokens, counts.texts, result.stage_seconds, [u.ru_utime + u.ru_stime for u in usage]]))
"""


def texts_in(path: Path) -> list[str]:
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines]


def write_rows(path: Path, texts: list[str]) -> None:
    path.write_text("".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts), "utf-8")


def inputs(given: argparse.Namespace) -> None:
    """No text is used twice in a file. For genre, all text is cut to the lengths of real web pages."""
    by_file = {path: texts_in(path)[: given.texts] for path in sorted((given.data / "text").glob("*.jsonl.xz"))}
    slovene = [text for path, texts in by_file.items() if path.name.startswith("sl.") for text in texts]
    for name in ("sl.macocu.xml.xz", "ginco-sl.prevert.txt.xz"):
        documents = islice(classla_web.read_documents(given.data / "crawl" / name), given.texts)
        slovene += [document.text for document, fault in documents if fault is None]
    rng = random.Random(0)
    rng.shuffle(slovene)
    write_rows(given.work / "slovene.jsonl", slovene)
    write_rows(given.work / "start-up.jsonl", slovene[:10])
    (given.work / "slovene.txt").write_text("\n".join(slovene), "utf-8")
    lengths = [min(len(text.split()), 512) for text in texts_in(given.data / "genre" / "ginco-sl.train.jsonl.xz")]
    pages = []
    for texts in by_file.values():
        words = iter("\n".join(texts).split(" "))
        pages += iter(lambda words=words: " ".join(islice(words, rng.choice(lengths))), "")
    rng.shuffle(pages)
    write_rows(given.work / "pages.jsonl", pages)
    print(f"{len(slovene):,} Slovene texts; {len(pages):,} pages of {np.mean(lengths):.0f} words for genre")


def prepare(given: argparse.Namespace) -> None:
    """So that no other step's time holds what is done only once."""
    classla_web.fetch_models("sl", **{name: value for name, value in _model_options(given).items() if name != "device"})


def _model_options(given: argparse.Namespace) -> dict[str, str]:
    options = {"models": str(given.work / "models"), "device": given.device} | (
        {"layers": _LAYERS} if given.layers else {}
    )
    return options | {part: "none" for part in ("annotator", "genre_model", "topic_model") if part not in given.parts}


def _flags(options: dict[str, Any]) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def verify(given: argparse.Namespace) -> None:
    sample = given.data / "crawl" / ("sl.macocu.xml.xz" if "annotator" in given.parts else "ginco-sl.prevert.txt.xz")
    command = cli("models", "verify", sample, "--lang=sl", f"--texts={given.texts}", *_flags(_model_options(given)))
    print("exit code", subprocess.run(command, check=False).returncode)


def _file_to_file(command: list[str], output: Path, count: Callable[[bytes], float], unit: str) -> None:
    start, done, marks = time.perf_counter(), 0, []
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process, output.open("wb") as file:
        assert process.stdout
        while piece := process.stdout.read1(1 << 22):
            file.write(piece)
            done += count(piece)
            marks.append((time.perf_counter() - start, done))
    seconds = time.perf_counter() - start
    if process.returncode:
        raise SystemExit(process.returncode)
    # The first quarter comes in a burst, from all workers at once.
    since, before = next(mark for mark in marks if mark[1] >= done / 4)
    steady = (done - before) / max(marks[-1][0] - since, 1e-9)
    print(
        f"{done:,.0f} {unit} in {seconds:.1f} s, the first after {marks[0][0]:.1f} s: {done / seconds:,.0f}/s in all,"
    )
    print(f"and {steady:,.0f} {unit}/s over the last three quarters")


def classify(given: argparse.Namespace) -> None:
    options = _model_options(given) | {"jobs": given.jobs[0]}
    del options["annotator"]
    output = given.work / "labelled.jsonl"
    command = cli("classify", given.work / "pages.jsonl", "--lang=sl", *_flags(options))
    _file_to_file(command, output, lambda piece: piece.count(b"\n"), "texts")
    print(dict(Counter(json.loads(line)["genre"] for line in output.read_bytes().splitlines())))


def annotate(given: argparse.Namespace) -> None:
    options = {name: value for name, value in _model_options(given).items() if not name.endswith("_model")}
    command = cli("annotate", given.work / "slovene.txt", "--lang=sl", f"--jobs={given.jobs[0]}", *_flags(options))
    _file_to_file(command, given.work / "annotated.conllu", lambda piece: piece.count(b"\t") / 9, "tokens")


def _build(crawl: Path, options: dict[str, Any]) -> None:
    with tempfile.TemporaryDirectory(dir=crawl.parent) as folder:
        start = time.perf_counter()
        code = _BUILD.format(crawl=str(crawl), folder=f"{folder}/corpus", options=options)
        tokens, texts, stages, (main, others) = json.loads(subprocess.check_output(api(code)))
        seconds = time.perf_counter() - start
    print(f"{crawl.stem}, --jobs {options['jobs']}: {tokens:,} tokens, {texts:,} texts in {seconds:.2f} s", end=", ")
    print(f"{tokens / seconds:,.0f} tokens/s. CPU: {main:.1f} s in the main process, {others:.1f} s in the others")
    print("  CPU s by stage:", ", ".join(f"{stage} {spent:.1f}" for stage, spent in Counter(stages).most_common(9)))


def build(given: argparse.Namespace) -> None:
    _build(given.work / "slovene.jsonl", _model_options(given) | {"jobs": given.jobs[0]})


def scaling(given: argparse.Namespace) -> None:
    for jobs in given.jobs:
        _build(given.work / "slovene.jsonl", {"jobs": jobs})
    _build(given.work / "start-up.jsonl", {"jobs": given.jobs[0]})


def profile(given: argparse.Namespace) -> None:
    """In one process, without a server: what each network takes, and what the work on strings takes."""
    import torch

    from classla_web.classify.transformer_network import CLOSE_CALL, is_clear
    from classla_web.nlp import serving
    from classla_web.settings import load_settings

    spent: Counter[str] = Counter()

    def timed(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
        start = time.perf_counter()
        result = function(*arguments)
        spent[name] += time.perf_counter() - start
        return result

    def in_batches(path: Path) -> Iterator[list[str]]:
        return batches(texts_in(path), len, repeat(given.batch_characters))

    def kernels(function: Callable[[], object]) -> None:
        with torch.profiler.profile() as profiler:
            function()
        events = [event for event in profiler.key_averages() if event.device_type != torch.profiler.DeviceType.CPU]
        print(f"  one batch: {sum(event.self_device_time_total for event in events) / 1000:.1f} ms in kernels")
        for event in sorted(events, key=lambda event: -event.self_device_time_total)[:6]:
            print(f"  {event.self_device_time_total / 1000:6.2f} ms {event.count:5}x {event.key[:70]}")

    settings = load_settings(
        None, {"lang": "sl", "models": given.work / "models", "layers": _LAYERS, "topic_model": "none"}
    )
    choice, _ = serving.checked_choice(settings, ["annotate", "classify"], given.device)
    ((_, genre),) = choice.transformers
    network = serving.classifier_network(genre, given.device).__self__
    classifier = serving.official_classifier("genre", genre, network.probabilities)
    first, *others = islice(in_batches(given.work / "pages.jsonl"), 9)
    network.probabilities(warm := classifier.subwords(first), 0.8)
    network.at_precision(warm[:2], torch.float32)
    subwords = [timed("tokenising", classifier.subwords, texts) for texts in others]
    fast, exact = (
        np.concatenate([timed(str(dtype), network.at_precision, batch, dtype) for batch in subwords])
        for dtype in (network.fast_dtype, torch.float32)
    )
    for batch in subwords:
        timed("with the second look", network.probabilities, batch, 0.8)
    length = np.mean([len(text) for batch in subwords for text in batch])
    print(
        f"genre, texts/s on {len(fast)} texts of {length:.0f} subwords:",
        {k: round(len(fast) / s) for k, s in spent.items()},
    )
    two = np.argsort(-exact, 1)[:, :2]
    errors = np.abs(np.diff(np.log(np.take_along_axis(fast, two, 1) / np.take_along_axis(exact, two, 1))))
    close = 1 - is_clear(fast, 0.8, CLOSE_CALL[network.fast_dtype]).mean()
    print(f"  close calls {close:.1%}; error in log-odds: median {np.median(errors):.4f}, most {errors.max():.4f}")

    loaded = serving.annotator_networks(choice.annotator, given.device)
    networks = {name: partial(timed, name, function) for name, function in loaded.items()}
    annotator, tokeniser = (
        serving.official_annotator(choice.annotator, networks),
        serving.load_tokeniser(choice.annotator),
    )
    parts = islice(in_batches(given.work / "slovene.jsonl"), 6)
    first, last, *others = (tokeniser.tokenise("\n".join(texts).split("\n")) for texts in parts)
    annotator.annotate(first)
    spent.clear()
    count = sum(len(timed("all", annotator.annotate, tokens).analysis_ids) for tokens in others)
    print("annotation, µs per token:", {name: round(seconds / count * 1e6, 2) for name, seconds in spent.items()})
    with cProfile.Profile() as profiler:
        annotator.annotate(last)
    functions = pstats.Stats(profiler).get_stats_profile().func_profiles
    slowest = sorted(functions, key=lambda name: -functions[name].tottime)[:6]
    print("  own ms in one batch:", {name[:40]: round(functions[name].tottime * 1000) for name in slowest})
    print("kernels of genre")
    kernels(lambda: network.at_precision(warm, network.fast_dtype))
    print("kernels of annotation with layers")
    kernels(lambda: annotator.annotate(last))


def main() -> None:
    steps = {step.__name__: step for step in (inputs, prepare, verify, classify, annotate, build, scaling, profile)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with text/, crawl/ and genre/")
    parser.add_argument("work", type=Path)
    parser.add_argument("step", choices=steps)
    parser.add_argument("--device", default="cuda")
    parts = ["annotator", "genre_model", "topic_model"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts, help="the official models to use")
    parser.add_argument("--layers", action="store_true")
    parser.add_argument("--jobs", nargs="+", type=int, default=[16])
    parser.add_argument("--texts", type=int, help="for verify; for inputs, the most from each file")
    parser.add_argument("--batch-characters", type=int, default=BATCH_CHARS, help="for profile")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    steps[given.step](given)


if __name__ == "__main__":
    main()
