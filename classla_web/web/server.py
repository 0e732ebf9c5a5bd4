"""Starts and stops the web server."""

import os
import re
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import count
from pathlib import Path
from typing import Self

import uvicorn

from classla_web.corpus.corpus import Corpus
from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.run.executor import worker_count
from classla_web.web import DEFAULT_HOST, DEFAULT_PORT, DEFAULT_TIME_LIMIT
from classla_web.web.app import Hosts, application
from classla_web.web.responses import prepare
from classla_web.web.workers import Workers

Folder = str | os.PathLike[str] | Corpus

_SHUTDOWN_SECONDS = 2  # for a download that is on its way


class Server:
    """A running server. It stops with `close`, at the end of a `with` block, or with the program."""

    def __init__(self, url: str, is_shared: bool, thread: threading.Thread, resources: ExitStack) -> None:
        self.url = url
        self.is_shared = is_shared  # whether other machines can reach it
        self._thread, self._resources = thread, resources

    def wait(self) -> None:
        """Serves until Ctrl-C, and then closes."""
        with self:
            while self._thread.is_alive():
                time.sleep(0.5)  # an interrupted `join` would take the thread for ended

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Server({self.url!r})"


def serve(
    corpora: Folder | Sequence[Folder],
    *,
    host: str = DEFAULT_HOST,
    port: int | None = None,
    allow_hosts: str | Sequence[str] = (),
    browser: bool = False,
    time_limit: float = DEFAULT_TIME_LIMIT,
    jobs: int | None = None,
) -> Server:
    """Serve corpus folders in the background, read-only. The result has the `url`; its `wait()` blocks.

    The port is 8000, or any free one if that is taken. `allow_hosts` are further names under which the server is
    reached, such as that of a reverse proxy. A request is stopped after `time_limit` seconds.
    """
    if not 0 < time_limit < float("inf"):
        raise SettingsError(f"time_limit cannot be {time_limit}. Give a number of seconds above 0.")
    if not 0 <= (port or 0) < 2**16:
        raise SettingsError(f"port cannot be {port}. Give a number up to 65535, or 0 for any free port.")
    if not host.strip():  # an unset shell variable must not open the server to the network
        raise SettingsError("host is empty. Give an address such as 0.0.0.0, or leave it out.")
    folders = _by_name([corpora] if isinstance(corpora, str | os.PathLike | Corpus) else corpora)
    prepare(folders)  # a forked worker inherits what this opens
    with ExitStack() as resources:
        workers = resources.enter_context(closing(Workers(worker_count(jobs), time_limit, partial(prepare, folders))))
        listener = resources.enter_context(_listen(host, port))
        address, port = listener.getsockname()[:2]
        hosts = Hosts(address, [host, *([allow_hosts] if isinstance(allow_hosts, str) else allow_hosts)])
        server = uvicorn.Server(
            uvicorn.Config(
                application(folders, workers, hosts),
                lifespan="off",
                ws="none",
                log_config=None,
                access_log=False,
                server_header=False,
                timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
            )
        )
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        resources.callback(thread.join)
        resources.callback(setattr, server, "should_exit", True)
        resources.callback(workers.stop_queries)
        url = f"http://{hosts.own}:{port}/"
        # Without a display, a text browser would take over the terminal.
        if browser and (sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}):
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        return Server(url, hosts.is_shared, thread, resources.pop_all())


def _by_name(corpora: Sequence[Folder]) -> dict[str, Path]:
    """A corpus has the name of its folder in URLs, and a number too if that is taken."""
    folders: dict[str, Path] = {}
    for corpus in corpora:
        path = (corpus if isinstance(corpus, Corpus) else Corpus(corpus)).path
        path = Path(os.path.normpath(path.absolute()))  # a link stays one, so that it can be pointed elsewhere
        if path not in folders.values():
            name = re.sub(r"[^\w.-]+", "-", path.name).strip("-.") or "corpus"
            names = (name if number == 1 else f"{name}-{number}" for number in count(1))
            folders[next(each for each in names if each not in folders)] = path
    if not folders:
        raise SettingsError("There is no corpus to serve. Name a folder that `classla-web build` wrote.")
    return folders


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), DEFAULT_PORT if port is None else port), family=family)
    except (OSError, TypeError) as error:  # the latter for a name that is none
        if port is None:
            return _listen(host, 0)
        raise ClasslaWebError(
            f"Cannot listen on {host}, port {port} ({error}). Choose another host or port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a small answer waits 40 ms for an ACK
    return listener
