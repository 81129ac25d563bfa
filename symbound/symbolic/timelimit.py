"""A time limit for Python code that has none of its own, in any thread and on any system."""

import ctypes
import math
import numbers
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from symbound.errors import InputError, TimeLimitError

_REPEAT = 0.25  # seconds between interruptions, in case one is swallowed


@contextmanager
def time_limit(seconds: float | None, what: str) -> Iterator[None]:
    """Raise TimeLimitError, naming `what`, if the block runs longer than `seconds`.

    A watcher thread interrupts the block between two bytecodes, so one long call into C ends first.
    Limits nest: an outer one passes through inner ones, and through `except Exception`.
    """
    if seconds is not None and not (isinstance(seconds, numbers.Real) and seconds > 0):
        raise InputError(f"a time limit must be a positive number of seconds, not {seconds!r}")
    if seconds is None or seconds == math.inf:
        yield
        return

    class Expired(BaseException):
        """Belongs to this limit alone."""

    target = ctypes.c_ulong(threading.get_ident())
    interrupt = ctypes.pythonapi.PyThreadState_SetAsyncExc
    running, guard = threading.Lock(), threading.Lock()

    def watch() -> None:
        wait = min(float(seconds), threading.TIMEOUT_MAX)
        while not running.acquire(timeout=wait):
            with guard:
                if running.locked():
                    interrupt(target, ctypes.py_object(Expired))
            wait = _REPEAT

    running.acquire()
    try:
        try:
            threading.Thread(target=watch, daemon=True).start()
            yield
        finally:
            running.release()
            with guard:  # an interruption that is already on its way lands by the next call
                threading.get_ident()
    except Expired:
        raise TimeLimitError(f"{what} took longer than the limit of {seconds:g} s") from None
