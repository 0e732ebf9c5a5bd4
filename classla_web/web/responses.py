"""Answers a request with a page, a table or JSON. This runs in a worker."""

import io
import logging
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from logging.handlers import BufferingHandler
from operator import itemgetter
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from classla_web.corpus.corpus import Corpus
from classla_web.errors import ClasslaWebError, QueryError, SettingsError
from classla_web.index.arrays import strings
from classla_web.report.page import public_page
from classla_web.search.tables import write_table
from classla_web.web import pages
from classla_web.web.overview import Overview, overview_of
from classla_web.web.request import MAX_CHARACTERS, ViewRequest
from classla_web.web.views import VIEWS, Result

_MEDIA_TYPES = {
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
# The report has its styles inline, and no script.
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
_OPTION = re.compile(r"(?<= )--(?=(?:against|attr|by|domain|tags)\b)")
_MOST_HINTS = 1000


def prepare(corpora: Mapping[str, Path]) -> None:
    """What a process does once, so that its first request need not."""
    pages.compile_templates()
    strings([])  # with its first array, pyarrow imports pandas if that is installed
    for folder in corpora.values():
        overview_of(folder)


def answer(request: ViewRequest) -> Response:
    try:
        return _of_corpus(request, _capture_log()) if request.corpus else _listing(request)
    except ClasslaWebError as error:
        status = 400 if isinstance(error, SettingsError) or request.format else 503
        return failure(request, status, "This cannot be shown", str(error), getattr(error, "position", None))


def failure(request: ViewRequest, status: int, title: str, message: str, position: int | None = None) -> Response:
    message = _public(request, message)
    if request.format == "json":
        return _json({"error": message} | ({} if position is None else {"position": position}), status)
    if request.format:
        return PlainTextResponse(f"{message}\n", status)
    return HTMLResponse(pages.render("message", request, title=title, message=message), status)


def _capture_log() -> list[logging.LogRecord]:
    """The API logs its hints. They are for the reader of the page, not for the server's terminal."""
    logger, handler = logging.getLogger("classla_web"), BufferingHandler(_MOST_HINTS)
    handler.setLevel(logging.WARNING)
    logger.handlers, logger.propagate = [handler], False
    return handler.buffer


def _public(request: ViewRequest, message: str) -> str:
    """Without the server's paths, and with parameters in place of the command line's options."""
    for name, folder in sorted(request.corpora.items(), key=lambda item: -len(os.fspath(item[1]))):
        message = message.replace(os.fspath(folder), name)
    return _OPTION.sub("", message)


def _listing(request: ViewRequest) -> Response:
    corpora = {name: Corpus(folder) for name, folder in request.corpora.items()}
    if not request.format:
        return HTMLResponse(pages.render("corpora", request, corpora=corpora))
    rows = [
        {"corpus": name, "name": each.name, "language": each.language.code}
        | {"texts": each.counts.texts, "tokens": each.counts.tokens}
        for name, each in corpora.items()
    ]
    return _json({"rows": rows})


def _of_corpus(request: ViewRequest, logged: list[logging.LogRecord]) -> Response:
    def hints() -> list[str]:
        return list(dict.fromkeys(_public(request, record.getMessage()) for record in logged))

    if request.view == "report":
        return HTMLResponse(public_page(request.folder), headers={"Content-Security-Policy": _REPORT_POLICY})
    overview = overview_of(request.folder)
    if request.format and (result := _result(request, overview)):
        if request.format == "json":
            return _attached(request, _json(result.summary | {"rows": list(result.rows), "hints": hints()}), "inline")
        return _attached(request, _table(request.format, result), "attachment")
    shown: dict[str, Any] = {"result": None, "error": None, "position": None}
    try:
        if request.view and (result := _result(request, overview)):
            shown["result"] = replace(result, rows=list(result.rows))
    except ClasslaWebError as error:
        shown["error"] = _public(request, str(error))
        if isinstance(error, QueryError) and not request.text("near") and not request.text("mark"):
            shown["position"] = error.position
    page = pages.render(request.view or "home", request, overview=overview, hints=hints(), **shown)
    return HTMLResponse(page, 400 if shown["error"] else 200)


def _result(request: ViewRequest, overview: Overview) -> Result | None:
    """None where a page has only its form to show."""
    view = VIEWS[request.view]
    for name, value in request.parameters:
        if len(value) > MAX_CHARACTERS:
            raise SettingsError(f"{name[:80]} has over {MAX_CHARACTERS:,} characters. Use the command line for it.")
        if name not in view.parameters:  # a misspelt filter must not pass for a result
            problem = f"This view has no parameter {name[:80]!r}. It has {', '.join(view.parameters) or 'none'}."
            if request.format:
                raise SettingsError(problem)
            logging.getLogger(__name__).warning(problem)
    is_asked = not view.needs or request.text(view.needs)
    if not request.format and not (is_asked and (overview.has_syntax or not view.needs_syntax)):
        return None
    if not is_asked:
        raise SettingsError(f"Give the parameter {view.needs}.")
    return view.run(request, overview)


def _json(content: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")


def _table(kind: str, result: Result) -> Response:
    file = io.BytesIO()
    write_table(file, kind, result.columns, map(itemgetter(*result.columns), result.rows))
    return Response(file.getvalue(), media_type=_MEDIA_TYPES[kind])


def _attached(request: ViewRequest, response: Response, disposition: str) -> Response:
    words = re.findall(r"\w+", request.text("q"))
    name = "-".join([request.corpus, request.view, *words * (len(words) <= 3)])[:100]
    response.headers["Content-Disposition"] = f"{disposition}; filename*=UTF-8''{quote(name)}.{request.format}"
    return response
