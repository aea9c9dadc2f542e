"""The one thread that runs granary's C++.

Kokkos must be used and ended by the thread that started it, and HDF5 by one thread at a time. Callers wait in Python,
where Ctrl-C reaches them.
"""

from __future__ import annotations

import atexit
import functools
import os
import queue
import threading
from typing import Any, Callable, TypeVar

from . import _core

T = TypeVar("T")
Keywords = list[tuple[str, list[str]]]


class Task:
    def __init__(self, work: Callable[[], Any], cancel: Callable[[], None]) -> None:
        self.work = work
        self.cancel = cancel
        self.is_wanted = True
        self.has_begun = self.has_ended = False
        self.result: Any = None
        self.errors: list[BaseException] = []
        self.ending = threading.Lock()
        self.ending.acquire()

    def run(self) -> None:
        self.has_begun = True
        try:
            if self.is_wanted:
                self.result = self.work()
        except Exception as error:
            self.errors.append(error.with_traceback(None))

    def abandon(self) -> None:
        self.is_wanted = False
        self.cancel()

    def wait(self) -> None:
        while not self.has_ended:
            self.ending.acquire(timeout=0.1)  # a signal that another thread has received does not end a wait


class Worker:
    def __init__(self) -> None:
        self._engine: _core.Engine | None = None
        self._has_inherited_kokkos = False
        self.gpu = self.stream = 0
        self._prepare()

    def _prepare(self) -> None:
        self._tasks: queue.SimpleQueue[Task | None] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None
        self._starting = threading.Lock()
        self._current: Task | None = None
        self._has_ended = False

    def call(self, work: Callable[[], T], cancel: Callable[[], None] = lambda: None) -> T:
        """Returns what `work` does. After an interruption, it calls `cancel` and waits for the work to stop."""
        with self._starting:
            if self._has_ended:
                raise RuntimeError("granary has ended, since the interpreter is exiting")
            if self._thread is None:
                self._thread = threading.Thread(target=self._serve, name="granary", daemon=True)
                self._thread.start()
        task = Task(work, cancel)
        try:
            self._tasks.put(task)
            task.wait()
        except BaseException:
            task.abandon()
            if task.has_begun:
                task.wait()
            raise
        if task.errors:
            raise task.errors.pop()
        result: T = task.result
        return result

    def engine(self, command: str, keywords: Keywords) -> _core.Engine:
        """The first call starts Kokkos, as its keywords say."""
        if self._has_inherited_kokkos:
            raise RuntimeError("this process was forked after granary had started, and its threads and GPU do not "
                               "survive a fork. Use multiprocessing's 'spawn' or 'forkserver', or threads.")
        return self._engine or self.call(lambda: self._start_engine(command, keywords))

    def forget(self, memory: int) -> None:
        """It does not wait, so a finalizer may call it."""
        if self._engine is not None:
            self._tasks.put(Task(functools.partial(self._engine.forget, memory), lambda: None))

    def _start_engine(self, command: str, keywords: Keywords) -> _core.Engine:
        if self._engine is None:
            engine = _core.Engine(command, keywords)
            self.gpu, self.stream = engine.queue()
            self._engine = engine
        return self._engine

    def _serve(self) -> None:
        while self._serve_one():
            pass
        if self._engine is not None:
            self._engine.stop()

    def _serve_one(self) -> bool:
        task = self._current = self._tasks.get()
        if task is None or self._has_ended:
            return False
        task.run()
        self._current = None
        # Whoever still waits at the end is a daemon thread, and has no use for an error.
        if not self._has_ended:
            task.has_ended = True
            task.ending.release()
        return True

    def end(self) -> None:
        with self._starting:
            self._has_ended = True
        if (task := self._current) is not None:
            task.abandon()
        if self._thread is not None:
            self._tasks.put(None)
            self._thread.join()

    def after_fork(self) -> None:
        self._has_inherited_kokkos = self._has_inherited_kokkos or self._engine is not None
        self._engine = None
        self._prepare()


worker = Worker()
atexit.register(worker.end)
os.register_at_fork(after_in_child=worker.after_fork)
