"""The routes, and what every request must pass. The answers themselves come from the workers."""

import asyncio
import logging
import socket
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import quote, urlsplit

from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from classla_web.run.workers import WorkerBug
from classla_web.web import responses
from classla_web.web.pages import ASSETS
from classla_web.web.request import FORMATS, ViewRequest
from classla_web.web.views import VIEWS
from classla_web.web.workers import Unanswered, Workers

log = logging.getLogger(__name__)

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "X-Robots-Tag": "noindex, nofollow",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, no-cache",  # a take-down shows at once
}


class Hosts:
    """The names that the server answers to. Under any other, a web page could read it by DNS rebinding."""

    def __init__(self, address: str, names: Sequence[str]) -> None:
        listening = ip_address(address)
        self.is_shared = not listening.is_loopback
        machine = [socket.gethostname(), socket.gethostname().partition(".")[0] + ".local"] * self.is_shared
        self._names = {"localhost", *(_host_in(each.rpartition("//")[2]) for each in (*names, *machine))} - {""}
        self.own = machine[0] if listening.is_unspecified else f"[{address}]" if ":" in address else address

    def allows(self, header: str) -> bool:
        name = _host_in(header)
        with suppress(ValueError):
            return ip_address(name).is_loopback or self.is_shared or name in self._names
        return name in self._names


def _host_in(authority: str) -> str:
    with suppress(ValueError):
        return (urlsplit(f"//{authority}").hostname or "").rstrip(".").encode("idna").decode()
    return ""


class _Guard:
    def __init__(self, app: ASGIApp, hosts: Hosts) -> None:
        self._app, self._hosts = app, hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        headers, app = Headers(scope=scope), self._app
        if not self._hosts.allows(headers.get("host", "")):
            app = PlainTextResponse("This server does not answer to that name. Start it with --allow-host NAME.\n", 400)
        elif headers.get("sec-fetch-site") == "cross-site" and headers.get("sec-fetch-dest") != "document":
            app = PlainTextResponse("Other sites may link to this one, but not load from it.\n", 403)
        await app(scope, receive, send_with_headers)


def application(corpora: Mapping[str, Path], workers: Workers, hosts: Hosts) -> Starlette:
    """All links and redirects are relative, so a proxy may put it under any path."""

    async def answer(request: Request, asked: ViewRequest) -> Response:
        async def until_disconnected() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass

        disconnected = asyncio.create_task(until_disconnected())
        try:
            return await workers.run(partial(responses.answer, asked), disconnected.done)
        except Unanswered as error:
            return responses.failure(asked, error.status, error.title, str(error))
        except (WorkerBug, OSError) as error:
            log.error("%s failed. %s", quote(request.url.path), error)
            return responses.failure(asked, 500, "Something went wrong", "The server's terminal has the details.")
        finally:
            disconnected.cancel()

    async def view(request: Request) -> Response:
        corpus, (name, _, suffix) = request.path_params["corpus"], request.path_params.get("view", "").partition(".")
        is_known = (name in VIEWS and suffix in ("", *FORMATS)) if name not in ("", "report") else not suffix
        if corpus not in corpora or not is_known:
            raise HTTPException(404)
        parameters = tuple(request.query_params.multi_items())
        return await answer(request, ViewRequest(corpora, corpus, name, suffix, parameters))

    async def root(request: Request) -> Response:
        if len(corpora) == 1:
            return RedirectResponse(f"{quote(next(iter(corpora)))}/")
        return await answer(request, ViewRequest(corpora))

    async def listing(request: Request) -> Response:
        return await answer(request, ViewRequest(corpora, format="json"))

    async def without_slash(request: Request) -> Response:
        if (corpus := request.path_params["corpus"]) not in corpora:
            raise HTTPException(404)
        return RedirectResponse(f"{quote(corpus)}/")

    async def asset(request: Request) -> Response:
        if not (found := ASSETS.get(request.path_params["name"])):
            raise HTTPException(404)
        return Response(found.content, media_type=found.media_type, headers={"Cache-Control": "max-age=31536000"})

    async def not_found(request: Request, error: Exception) -> Response:
        path = request.scope["raw_path"].decode("latin-1")
        asked = ViewRequest(corpora, format="json" if path.endswith(".json") else "", depth=path.count("/") - 1)
        return responses.failure(asked, 404, "No such page", "This server has no corpus or page at that address.")

    routes = [
        Route("/", root),
        Route("/-/corpora.json", listing),
        Route("/-/{name}", asset),
        Route("/{corpus}", without_slash),
        Route("/{corpus}/", view),
        Route("/{corpus}/{view}", view),
    ]
    app = Starlette(routes=routes, middleware=[Middleware(_Guard, hosts)], exception_handlers={404: not_found})
    app.router.redirect_slashes = False  # its redirects are absolute
    return app
