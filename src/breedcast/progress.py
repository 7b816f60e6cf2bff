"""Progress bars, which show only on a terminal."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

console = Console(stderr=True, highlight=False, soft_wrap=True, markup=False, emoji=False)
"""Messages that go through this console appear above the bars."""

_COLUMNS = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
_bars = Progress(*_COLUMNS, "left", console=console, transient=True, speed_estimate_period=120)
"""One display, as traits may be fitted side by side."""
_lock = threading.Lock()


@contextmanager
def progress_bar(label: str, *, show: bool) -> Iterator[Callable[[int, int | None], None]]:
    """Yield a function that takes the work done and the work planned, if that is known."""
    if not (show and console.is_terminal):
        yield lambda _done, _planned: None
        return
    with _lock:
        task = _bars.add_task(label, total=None)
        _bars.start()
    resumed: list[int] = []

    def report(done: int, planned: int | None) -> None:
        # What a checkpoint had done says nothing of the speed.
        (_bars.update if resumed else _bars.reset)(task, completed=done, total=planned)
        resumed[:] = [done]

    try:
        yield report
    finally:
        with _lock:
            _bars.remove_task(task)
            if not _bars.tasks:
                _bars.stop()
