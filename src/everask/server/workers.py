"""Processes that answer questions, since one Python process can use only one core."""

import asyncio
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from threadpoolctl import threadpool_limits

from everask.errors import Unavailable
from everask.language.language import english
from everask.memory import lack_of_memory_explained
from everask.server.served import Served
from everask.workspace import Workspace

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_served = cache(Served)


def _follow_parent() -> None:
    """A worker ends with the server, however that ends; Ctrl+C is the server's to handle."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


def _prepare() -> None:
    """Idle BLAS threads spin, which takes the cores from the other workers."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for SciPy's copy, which is loaded later
    threadpool_limits(1, "blas")
    _follow_parent()


def _work(
    folder: Path, deadline: float, job: Callable[..., Result], *given: object, **named: object
) -> Result:
    if time.time() > deadline:
        raise Unavailable("The server is too busy. Try again shortly.")
    with lack_of_memory_explained():
        return job(_served(folder).current(), *given, **named)


def _warm_up(workspace: Workspace) -> None:
    with workspace.teacher.learner.lock:
        workspace.teacher.learner.catch_up()
        workspace.answerer.ask(english().suggestions["count"].format(x="things"))


class Workers:
    """One starts at once, and the others when requests overlap. They share all state through the journal."""

    def __init__(self, folder: Path, count: int, seconds: float) -> None:
        self._folder, self._count, self._seconds = folder, count, seconds
        self._pool = self._start()

    def _start(self) -> ProcessPoolExecutor:
        pool = ProcessPoolExecutor(self._count, multiprocessing.get_context("spawn"), _prepare)
        pool.submit(_work, self._folder, float("inf"), _warm_up)
        return pool

    async def run(
        self,
        job: Callable[Concatenate[Workspace, Arguments], Result],
        *given: Arguments.args,
        **named: Arguments.kwargs,
    ) -> Result:
        """`job` is a module's function, and gets the worker's own workspace."""
        pool, deadline = self._pool, time.time() + self._seconds
        try:
            return await asyncio.wrap_future(
                pool.submit(partial(_work, self._folder, deadline, job, *given, **named))
            )
        except BrokenProcessPool as error:
            if pool is self._pool:
                self._pool = self._start()
            raise Unavailable("A worker stopped, perhaps for lack of memory. Try again.") from error

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
