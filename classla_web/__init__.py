"""Turn a web crawl into an annotated corpus for Sketch Engine and CWB."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from classla_web.errors import ClasslaWebError, SettingsError

if TYPE_CHECKING:
    from classla_web.corpus.corpus import Corpus as Corpus
    from classla_web.corpus.takedown import Takedown as Takedown
    from classla_web.corpus.takedown import takedown as takedown
    from classla_web.corpus.validate import validate as validate
    from classla_web.japanese.trend import ja_trend as ja_trend
    from classla_web.models.fetch import fetch_models as fetch_models
    from classla_web.models.listing import list_models as list_models
    from classla_web.pipeline.annotating import annotate_file as annotate_file
    from classla_web.pipeline.annotating import annotate_text as annotate_text
    from classla_web.pipeline.build import BuildResult as BuildResult
    from classla_web.pipeline.build import build as build
    from classla_web.pipeline.classifying import classify_file as classify_file
    from classla_web.pipeline.classifying import classify_texts as classify_texts
    from classla_web.pipeline.evaluate import evaluate_models as evaluate_models
    from classla_web.pipeline.exporting import ExportResult as ExportResult
    from classla_web.pipeline.exporting import export as export
    from classla_web.pipeline.frequencies import count_ngrams as count_ngrams
    from classla_web.pipeline.japanese import ja_mobile as ja_mobile
    from classla_web.pipeline.japanese import ja_timed as ja_timed
    from classla_web.pipeline.verify import verify_models as verify_models
    from classla_web.read import read_documents as read_documents
    from classla_web.report.page import write_report as write_report

# Imported on first use, so that `--help` and each command load only what they need.
_MODULES = {
    "BuildResult": "pipeline.build",
    "Corpus": "corpus.corpus",
    "ExportResult": "pipeline.exporting",
    "Takedown": "corpus.takedown",
    "annotate_file": "pipeline.annotating",
    "annotate_text": "pipeline.annotating",
    "build": "pipeline.build",
    "classify_file": "pipeline.classifying",
    "classify_texts": "pipeline.classifying",
    "count_ngrams": "pipeline.frequencies",
    "export": "pipeline.exporting",
    "ja_mobile": "pipeline.japanese",
    "ja_timed": "pipeline.japanese",
    "ja_trend": "japanese.trend",
    "takedown": "corpus.takedown",
    "write_report": "report.page",
    "evaluate_models": "pipeline.evaluate",
    "fetch_models": "models.fetch",
    "list_models": "models.listing",
    "verify_models": "pipeline.verify",
    "read_documents": "read",
    "validate": "corpus.validate",
}
__all__ = ["ClasslaWebError", "SettingsError"]
__all__ += list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
