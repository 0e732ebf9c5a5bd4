"""One server process per GPU runs the networks for all of this machine's workers.

The servers share a listening socket in a private folder. Each takes a request when it has a thread free,
which balances any number of devices. Both ends of a connection prove that they know this run's key.
"""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing import AuthenticationError, Pipe
from multiprocessing.connection import Client, Connection, answer_challenge, deliver_challenge
from pathlib import Path
from typing import Any, NamedTuple

from classla_web.errors import ClasslaWebError

Services = Mapping[str, Callable[..., Any]]

# While one thread waits for the device, the other reads and prepares the next batch.
_THREADS_PER_SERVER = 2
_STOPPED = "A device's server process died, perhaps for lack of memory. Try again, or use --device cpu."


class Servers(NamedTuple):
    address: str
    key: bytes

    def call(self, service: str, *arguments: Any) -> Any:
        try:
            with Client(self.address, authkey=self.key) as connection:
                connection.send((service, arguments))
                result = connection.recv()
        except (OSError, EOFError) as error:
            raise ClasslaWebError(_STOPPED) from error
        if isinstance(result, ClasslaWebError):
            raise result
        return result


def served_devices(device: str) -> list[str]:
    """PyTorch's names of the devices that get a server. With none, each worker runs the models itself."""
    if device == "cpu":
        return []
    if listed := os.environ.get("CLASSLA_WEB_DEVICES"):
        return listed.replace(",", " ").split()
    import torch

    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    if device == "cuda" and not gpus:
        raise ClasslaWebError(
            f"PyTorch {torch.__version__} finds no GPU. Check the driver, that PyTorch is a CUDA build, "
            "and CUDA_VISIBLE_DEVICES; or use --device cpu."
        )
    return gpus


def first_device(device: str) -> str:
    return next(iter(served_devices(device)), "cpu")


def granted_device(device: str) -> str:
    """For a worker of Ray or Slurm. Both name its GPU in this variable; a GPU that it merely sees is not its own."""
    return first_device(device) if device == "cuda" or os.environ.get("CUDA_VISIBLE_DEVICES") else "cpu"


@contextmanager
def start_servers(load: Callable[[str], Services], devices: list[str]) -> Iterator[Servers]:
    """Returns once `load` has run on every device."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="classla-web-"))
        servers = Servers(str(Path(folder, "socket")), secrets.token_bytes(32))
        # Only the servers keep the socket open, so that no worker waits for dead ones.
        with socket.socket(socket.AF_UNIX) as listener:
            try:
                listener.bind(servers.address)
            except OSError as error:
                raise ClasslaWebError(f"Cannot open {servers.address} ({error}). Set a shorter TMPDIR.") from error
            listener.listen(socket.SOMAXCONN)
            pipes = [stack.enter_context(_server_process(listener)) for _ in devices]
        try:
            for pipe, device in zip(pipes, devices, strict=True):
                pipe.send((load, device, servers.key))
            failures = [failure for pipe in pipes if (failure := pipe.recv())]
        except (OSError, EOFError) as error:
            raise ClasslaWebError(_STOPPED) from error
        if failures:
            raise failures[0]
        yield servers


@contextmanager
def _server_process(listener: socket.socket) -> Iterator[Connection]:
    ours, theirs = Pipe()
    descriptors = (listener.fileno(), theirs.fileno())
    with theirs:
        # Detached, because Ctrl-C is the parent's to handle. Stdout carries the command's data.
        process = subprocess.Popen(
            [sys.executable, "-m", __name__, *map(str, descriptors)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=descriptors,
            start_new_session=True,
        )
    with process, ours:
        try:
            yield ours
        finally:
            process.kill()


def _serve(listener: socket.socket, parent: Connection) -> None:
    load, device, key = parent.recv()
    services = _result_or_error(device, lambda: load(device))
    if isinstance(services, ClasslaWebError):
        parent.send(services)
        return
    for _ in range(_THREADS_PER_SERVER):
        threading.Thread(target=_answer, args=(listener, key, services, device), daemon=True).start()
    parent.send(None)
    parent.poll(None)  # returns when the parent is gone
    os._exit(0)


def _answer(listener: socket.socket, key: bytes, services: Services, device: str) -> None:
    while True:
        with Connection(listener.accept()[0].detach()) as worker, suppress(OSError, EOFError, AuthenticationError):
            deliver_challenge(worker, key)
            answer_challenge(worker, key)
            service, arguments = worker.recv()
            worker.send(_result_or_error(device, partial(services[service], *arguments)))


def _result_or_error(device: str, function: Callable[[], Any]) -> Any:
    try:
        return function()
    except ClasslaWebError as error:
        return error
    except Exception as error:  # CUDA reports its faults as any of several types
        return ClasslaWebError(f"The models failed on {device} ({error!r}). Check it, or use --device cpu.")


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])), Connection(int(sys.argv[2])))
