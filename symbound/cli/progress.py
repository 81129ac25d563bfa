"""Progress on standard error. Quick work shows none."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PATIENCE = 1.0  # seconds before a terminal shows a bar
_LOG_EVERY = 10.0  # seconds between lines when standard error is a file or a pipe


class Progress:
    """What is being done, and how much of it. The work writes it, and a thread shows it."""

    def __init__(self, activity: str) -> None:
        self.stage(activity)

    def stage(self, activity: str) -> None:
        self.state: tuple[str, int, int | None] = (activity, 0, None)

    def counter(self, activity: str) -> Callable[[int, int], None]:
        """A callback that takes the amount done and the total."""

        def count(done: int, total: int) -> None:
            self.state = (activity, done, total)

        return count


@contextmanager
def working(activity: str) -> Iterator[Progress]:
    progress, finished = Progress(activity), threading.Event()
    show = _draw if sys.stderr.isatty() else _log
    watcher = threading.Thread(target=show, args=(progress, finished), daemon=True)
    watcher.start()
    try:
        yield progress
    finally:
        finished.set()
        watcher.join()


def _log(progress: Progress, finished: threading.Event) -> None:
    start = time.monotonic()
    while not finished.wait(_LOG_EVERY):
        activity, done, total = progress.state
        amount = f": {done:,} of {total:,}" if total else ""
        print(f"{activity}{amount} ({time.monotonic() - start:.0f} s)", file=sys.stderr, flush=True)


def _draw(progress: Progress, finished: threading.Event) -> None:
    if finished.wait(_PATIENCE):
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(
        console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
    ) as bar:
        task, shown = None, None
        while not finished.wait(0.1):
            activity, done, total = progress.state
            if task is None or activity != shown:
                if task is not None:
                    bar.remove_task(task)
                task, shown = bar.add_task(activity, total=total), activity
            bar.update(task, completed=done, refresh=True)
