"""Where the networks run, and how many workers a machine has room for.

One server process per GPU runs the networks for all of this machine's workers, which keep the work on strings.
"""

import os
import secrets
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, lru_cache
from itertools import count
from multiprocessing.managers import BaseManager
from pathlib import Path
from typing import Any, NamedTuple

from classla_web.errors import ClasslaWebError

Networks = Mapping[str, Callable[..., Any]]

# While one thread waits for the device, the others lay out the next batches.
_THREADS_PER_SERVER = 3
_STOPPED = "A device's server process died, perhaps for lack of memory. Try again, or use --device cpu."
_turns = count(os.getpid())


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
    """For a worker of Ray or Slurm, which leaves in this variable only the GPUs that it was granted."""
    return first_device(device) if device == "cuda" or os.environ.get("CUDA_VISIBLE_DEVICES") else "cpu"


def free_memory() -> int:
    """In bytes, within the limit of a container or a cluster job."""
    import psutil

    limits = [int(psutil.virtual_memory().available)]
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            for folder in (Path(group[1:]), *Path(group[1:]).parents):
                with suppress(OSError, ValueError):  # no such controller, or "max"
                    limits.append(int(Path("/sys/fs/cgroup", controllers, folder, name).read_text()))
    return min(limits)


class _Server:
    def load(self, load: Callable[[str], Networks], device: str) -> None:
        import torch

        os.dup2(2, 1)  # stdout carries the command's data
        torch.set_num_threads(1)
        self._device, self._networks = device, load(device)
        is_gpu = torch.device(device).type == "cuda"
        if is_gpu:
            torch.cuda.synchronize(device)

        def take_stream() -> None:
            """With a stream of its own, a thread waits for no other's work."""
            if is_gpu:
                torch.cuda.set_device(torch.device(device).index or 0)
                torch.cuda.set_stream(torch.cuda.Stream())

        self._threads = ThreadPoolExecutor(_THREADS_PER_SERVER, initializer=take_stream)

    def call(self, network: str, *arguments: Any) -> Any:
        try:
            return self._threads.submit(self._networks[network], *arguments).result()
        except ClasslaWebError:
            raise
        except Exception as error:  # CUDA reports its faults as any of several types
            message = f"The models failed on {self._device} ({error!r}). Check it, or use --device cpu."
            raise ClasslaWebError(message) from error


@cache
def _this_server() -> _Server:
    return _Server()


class _Manager(BaseManager):
    server: Callable[[], Any]


_Manager.register("server", _this_server)


class Servers(NamedTuple):
    addresses: tuple[Any, ...]  # of sockets in a private folder
    key: bytes

    def call(self, network: str, *arguments: Any) -> Any:
        with _reaching_servers():
            return _connected(self)[next(_turns) % len(self.addresses)].call(network, *arguments)


@lru_cache(1)
def _connected(servers: Servers) -> list[Any]:
    managers = [_Manager(address, servers.key) for address in servers.addresses]
    for manager in managers:
        manager.connect()
    return [manager.server() for manager in managers]


@contextmanager
def _reaching_servers() -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError) as error:
        raise ClasslaWebError(_STOPPED) from error


@contextmanager
def start_servers(load: Callable[[str], Networks], devices: list[str]) -> Iterator[Servers]:
    """Returns once `load` has run on every device."""
    # loky's processes do not import the caller's script.
    from loky.backend import get_context

    from classla_web.run.workers.local import follow_parent

    key = secrets.token_bytes(32)
    with ThreadPoolExecutor(len(devices)) as threads, ExitStack() as stack:
        managers = [_Manager(authkey=key, ctx=get_context("loky")) for _ in devices]
        with _reaching_servers():
            for manager in managers:
                manager.start(follow_parent, (os.getpid(),))
                stack.enter_context(manager)
            list(threads.map(lambda manager, device: manager.server().load(load, device), managers, devices))
        yield Servers(tuple(manager.address for manager in managers), key)
