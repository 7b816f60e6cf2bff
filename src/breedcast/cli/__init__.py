"""The command line: a thin layer over the Python API. Heavy imports wait until a command runs."""

import atexit
import gc
import io
import logging
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from breedcast.cli.check import check
from breedcast.cli.compare import compare
from breedcast.cli.config import with_config
from breedcast.cli.demo import demo
from breedcast.cli.fit import fit
from breedcast.cli.predict import predict
from breedcast.cli.reproduce import reproduce
from breedcast.cli.simulate import simulate
from breedcast.errors import BreedcastError, InputError
from breedcast.progress import console
from breedcast.version import __version__

app = App(
    name="breedcast",
    help="Bayesian genomic prediction: from genotypes and records to breeding values.",
    version=__version__,
    default_parameter=Parameter(negative=(), consume_multiple=True),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
app.command(check)
app.command(compare)
app.command(demo)
app.command(fit)
app.command(predict)
app.command(reproduce)
app.command(simulate)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warning = record.levelno >= logging.WARNING
        console.print(("Warning: " if warning else "") + self.format(record), style="yellow" if warning else "dim")


def main(arguments: Sequence[str] | None = None) -> int:
    """Return the exit status: 2 for a mistake in the input, 1 for a failure, 130 after Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For IDs that the terminal's encoding lacks.
    atexit.register(gc.freeze)  # Or Python's last collections would go through all the libraries, for over a second.
    log, messages = logging.getLogger("breedcast"), _Messages()
    log.setLevel(logging.INFO)
    log.addHandler(messages)
    try:
        app(
            with_config(sys.argv[1:] if arguments is None else arguments, list(app)),
            exit_on_error=False,
            print_error=False,
        )
    except (CycloptsError, BreedcastError) as error:
        console.print(f"Error: {error}", style="red")
        return 2 if isinstance(error, CycloptsError | InputError) else 1
    except KeyboardInterrupt:
        console.print("Interrupted. A fit or a comparison carries on if you run the same command again.")
        return 130
    finally:
        log.removeHandler(messages)
    return 0
