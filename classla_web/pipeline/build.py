"""A whole build: inputs -> shards -> a corpus folder."""

import json
import logging
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Unpack

from classla_web.corpus.corpus import Corpus
from classla_web.corpus.counts import Counts
from classla_web.corpus.manifest import FORMAT_VERSION, MANIFEST, REJECTED
from classla_web.errors import ClasslaWebError
from classla_web.formats import OUTPUT_FORMATS
from classla_web.formats.schema import DEFAULT_SCHEMA
from classla_web.pipeline.executor import in_order, worker_count
from classla_web.pipeline.models import Stage, open_models
from classla_web.pipeline.output import PARTS, staged
from classla_web.pipeline.progress import Progress
from classla_web.pipeline.shards import shards
from classla_web.pipeline.steps import build_shard
from classla_web.read import Crawl, Inputs
from classla_web.read.record import UNREADABLE
from classla_web.settings import Options, Settings, load_settings

log = logging.getLogger(__name__)

_TOOLS = ("classla-web", "jusText", "onnxruntime", "py3langid", "reldi-tokeniser")


@dataclass(frozen=True)
class BuildResult:
    corpus: Corpus
    seconds: float  # by the clock
    stage_seconds: dict[str, float]  # of CPU, summed over the workers


def build(
    inputs: Inputs,
    output: str | PathLike[str],
    *,
    config: str | PathLike[str] | None = None,
    jobs: int | None = None,
    device: str = "auto",
    overwrite: bool = False,
    progress: bool = False,
    **options: Unpack[Options],
) -> BuildResult:
    """Build a corpus from crawl files or folders. `options` are settings, and win over those in `config`."""
    start = time.monotonic()
    settings = load_settings(None if config is None else Path(config), options)
    workers, folder = worker_count(jobs), Path(output)
    stages: list[Stage] = ["classify"] if settings.annotator == "none" else ["annotate", "classify"]
    crawl = Crawl(inputs, outside=[folder / part for part in PARTS])
    counts, shard_count, first_unreadable = Counts(), 0, ""
    stage_seconds: dict[str, float] = defaultdict(float)
    with open_models(settings, stages, device) as models, staged(folder, overwrite) as staging:
        _write_support_files(staging, settings)
        results = in_order(partial(build_shard, models, staging.absolute()), shards(crawl), workers)
        with closing(results), closing(Progress(crawl.total_bytes, progress)) as meter:
            for result in results:
                shard_count += 1
                counts.add(result.counts)
                first_unreadable = first_unreadable or result.first_unreadable
                for stage, seconds in result.seconds.items():
                    stage_seconds[stage] += seconds
                meter.show(result.bytes_read, counts.documents, counts.tokens)
        _report_losses(counts, first_unreadable)
        manifest = {
            "format_version": FORMAT_VERSION,
            "name": settings.name,
            "settings": asdict(settings),
            "inputs": crawl.summary,
            "tools": {tool: version(tool) for tool in _TOOLS},
            "models": models.pins,
            "shards": shard_count,
            "counts": counts.to_json(),
        }
        (staging / MANIFEST).write_text(
            json.dumps(manifest, ensure_ascii=False, indent=2) + "\n", encoding="utf-8"
        )
    return BuildResult(Corpus(folder), time.monotonic() - start, dict(stage_seconds))


def _write_support_files(staging: Path, settings: Settings) -> None:
    (staging / REJECTED).mkdir()
    for name in settings.to:
        (staging / name).mkdir()
        files = OUTPUT_FORMATS[name].support_files(settings.name, settings.language, DEFAULT_SCHEMA)
        for relative, content in files.items():
            path = staging / name / relative
            path.parent.mkdir(exist_ok=True)
            path.touch(0o777 if path.suffix == ".sh" else 0o666)
            path.write_bytes(content.encode())


def _report_losses(counts: Counts, first_unreadable: str) -> None:
    unreadable = sum(counts.rejected[reason] for reason in UNREADABLE)
    if unreadable == counts.documents:
        raise ClasslaWebError(f"No document could be read. The first: {first_unreadable}.")
    if unreadable:
        log.warning(
            "%s of the documents could not be read. The first: %s.", f"{unreadable:,}", first_unreadable
        )
    if 2 * counts.rejected["language"] > counts.documents:
        ((language, _),) = counts.foreign_paragraphs.most_common(1)
        log.warning("Most documents are in another language, chiefly %s. Check --lang.", language)
    if not counts.texts:
        log.warning("Every document was rejected, so the corpus is empty. The reasons are in %s/.", REJECTED)
