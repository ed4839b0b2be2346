"""Where the tasks run: in this process, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from everask.errors import EveraskError

Label = TypeVar("Label")
Task = TypeVar("Task")
Result = TypeVar("Result")
_TASKS_A_THREAD, _PATIENCE_SECONDS = 3, 60


class Workers:
    def __init__(self, client: Any = None) -> None:
        self._client = client

    def seeing(self, path: Path) -> "Workers":
        """These workers if they all share the path with this process; else this process alone."""
        shared = self._client and all(self._client.run(Path.exists, path, on_error="ignore").values())
        return self if shared else Workers()

    def run(
        self, function: Callable[[Task], Result], tasks: Iterable[tuple[Label, Task]]
    ) -> Iterator[tuple[Label, Result]]:
        """Results as they come. Only a few tasks are taken ahead, and Dask repeats those of a worker that dies."""
        if self._client is None:
            yield from ((label, function(task)) for label, task in tasks)
            return
        dask = _dask()
        waiting, pending = iter(tasks), dict[Any, Label]()
        while True:
            self._client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
            room = _TASKS_A_THREAD * sum(self._client.nthreads().values()) - len(pending)
            taken = list(islice(waiting, max(room, not pending)))
            pending |= {
                self._client.submit(_apply, function, _Opaque(task), pure=False): label
                for label, task in taken
            }
            if not pending:
                return
            try:
                done = dask.wait(list(pending), timeout=_PATIENCE_SECONDS, return_when="FIRST_COMPLETED").done
            except TimeoutError:
                continue
            yield from ((pending.pop(future), future.result()) for future in done)


class _Opaque:
    """Keeps Dask from looking for keys and futures in a task's lists and tuples."""

    def __init__(self, task: Any) -> None:
        self.task = task


def _apply(function: Callable[[Any], Result], wrapped: _Opaque) -> Result:
    return function(wrapped.task)


def _dask() -> Any:
    try:
        return import_module("distributed")
    except ImportError as error:
        raise EveraskError(
            "Reading on a cluster needs Dask. In everask's clone, run: pip install '.[cluster]'"
        ) from error


@contextmanager
def connected(address: str | None) -> Iterator[Workers]:
    if address is None:
        yield Workers()
        return
    dask = _dask()
    try:
        client = dask.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EveraskError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, or check the address."
        ) from error
    with client, client.as_current():
        try:
            yield Workers(client)
        except (dask.KilledWorker, TimeoutError) as error:
            raise EveraskError(
                f"The cluster at {address} has no worker that stays alive ({error}). Start workers that have "
                "everask installed, and read again: what is done is kept."
            ) from error
