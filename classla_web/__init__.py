"""Turn a web crawl into an annotated corpus for Sketch Engine and CWB."""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from classla_web.errors import ClasslaWebError, SettingsError

if TYPE_CHECKING:
    from classla_web.annotate.texts import annotate_file as annotate_file
    from classla_web.annotate.texts import annotate_text as annotate_text
    from classla_web.build.building import BuildResult as BuildResult
    from classla_web.build.building import build as build
    from classla_web.classify.texts import classify_file as classify_file
    from classla_web.classify.texts import classify_texts as classify_texts
    from classla_web.corpus.corpus import Corpus as Corpus
    from classla_web.export.subset import ExportResult as ExportResult
    from classla_web.export.subset import export as export
    from classla_web.japanese.corpora import ja_mobile as ja_mobile
    from classla_web.japanese.corpora import ja_timed as ja_timed
    from classla_web.japanese.trend import ja_trend as ja_trend
    from classla_web.models.evaluate import evaluate_models as evaluate_models
    from classla_web.models.fetch import fetch_models as fetch_models
    from classla_web.models.listing import list_models as list_models
    from classla_web.models.verify import verify_models as verify_models
    from classla_web.ngrams.frequencies import count_ngrams as count_ngrams
    from classla_web.read import read_documents as read_documents
    from classla_web.report.page import write_report as write_report
    from classla_web.takedown import Takedown as Takedown
    from classla_web.takedown import takedown as takedown
    from classla_web.validate import validate as validate

# Imported on first use, so that `--help` and each command load only what they need.
_MODULES = {
    "BuildResult": "build.building",
    "Corpus": "corpus.corpus",
    "ExportResult": "export.subset",
    "Takedown": "takedown",
    "annotate_file": "annotate.texts",
    "annotate_text": "annotate.texts",
    "build": "build.building",
    "classify_file": "classify.texts",
    "classify_texts": "classify.texts",
    "count_ngrams": "ngrams.frequencies",
    "export": "export.subset",
    "ja_mobile": "japanese.corpora",
    "ja_timed": "japanese.corpora",
    "ja_trend": "japanese.trend",
    "takedown": "takedown",
    "write_report": "report.page",
    "evaluate_models": "models.evaluate",
    "fetch_models": "models.fetch",
    "list_models": "models.listing",
    "verify_models": "models.verify",
    "read_documents": "read",
    "validate": "validate",
}
__all__ = ["ClasslaWebError", "SettingsError"]
__all__ += list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


class _Package(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        # Importing a subpackage binds it here, which would hide the function of the same name, such as `build`.
        if not (name in _MODULES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
