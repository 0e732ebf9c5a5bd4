"""`build`, `annotate` and `classify` with the compact models. Their peers are timed in the `official` group."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import classla_web

from .harness import Bench, Comparison, Timing, api, cli, timed

_EXAMPLE = Path(__file__).parents[2] / "examples" / "crawl.xml"
_BUILD = """
import json
result = classla_web.build({crawl!r}, {folder!r}, lang={lang!r})
print(json.dumps([result.corpus.counts.tokens, result.stage_seconds]))
"""


def timed_build(bench: Bench, crawl: Path, lang: str, cores: int = 1) -> tuple[Timing, int, dict[str, float]]:
    """Through the API, with the tokens and the CPU seconds of each stage."""
    timing = timed(api(_BUILD.format(crawl=str(crawl), folder=str(bench.fresh()), lang=lang)), cores)
    return timing, *json.loads(timing.stdout)


def run(bench: Bench) -> Iterator[Comparison | str]:
    yield f"- `--help`: {timed(cli('--help')).seconds:.2f} s"
    start_up = timed(cli("build", _EXAMPLE, "--lang", "bg", "-o", bench.fresh()))
    yield f"- Start-up, as the whole build of `examples/crawl.xml`: {start_up.seconds:.2f} s\n"
    crawls = [(path.name[:2], path) for path in sorted((bench.data / "crawl").glob("*.macocu.xml.xz"))]
    crawls += [("sl", bench.data / "crawl" / "ginco-sl.prevert.txt.xz")]
    crawls += [] if bench.quick else [("bg", bench.generated_crawl(10**7))]
    for number, (lang, crawl) in enumerate(crawls):
        by_api, tokens, stages = timed_build(bench, crawl, lang)
        by_cli = timed(cli("build", crawl, "--lang", lang, "-o", bench.fresh()))
        name = re.sub(r"\.(xml|prevert).*", "", crawl.name)
        yield Comparison(f"build `{name}`", tokens, "tokens", by_cli, by_api)
        load = stages.pop("load")
        if number == 0:
            yield f"| µs per token | {' | '.join(sorted(stages))} | Tokens/s after start-up | Load, s | Peak, MB |"
            yield "|---" * (len(stages) + 4) + "|"
        cells = " | ".join(f"{stages[stage] / tokens * 1e6:.2f}" for stage in sorted(stages))
        running = tokens / (by_cli.seconds - start_up.seconds)
        yield f"| `{name}` | {cells} | {running:,.0f} | {load:.2f} | {by_cli.peak_mb:.0f} |"
    for crawl in [bench.data / "crawl" / "bg.macocu.xml.xz"] + ([] if bench.quick else [bench.generated_crawl(10**6)]):
        yield from _annotate_and_classify(bench, crawl)


def _annotate_and_classify(bench: Bench, crawl: Path) -> Iterator[Comparison]:
    texts = [document.text for document, _ in classla_web.read_documents(crawl)]
    plain, rows = bench.fresh(), bench.fresh()
    plain.write_text("\n".join(texts), "utf-8")
    rows.write_text("".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts), "utf-8")
    for command, path in (("annotate", plain), ("classify", rows)):
        by_cli = timed(cli(command, path, "--lang", "bg"))
        by_api = timed(api(f"for _ in classla_web.{command}_file({str(path)!r}, 'bg'): pass"))
        if command == "annotate":
            yield Comparison(command, len(re.findall(r"(?m)^\d+\t", by_cli.stdout)), "tokens", by_cli, by_api)
        else:
            yield Comparison(command, len(texts), "texts", by_cli, by_api)
