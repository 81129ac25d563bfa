"""The `symbound` command: arguments in, reports out."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence

from symbound.errors import InputError, SymboundError

DONE, FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. An error is one line on standard error."""
    if arguments is None:  # the process is ours, and most of what it allocates is libraries
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    import typer

    from symbound.cli.commands import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
        status = app(words or ["--help"], prog_name="symbound", standalone_mode=False)
    except typer.TyperException as error:
        return _stop(error.format_message(), BAD_INPUT)
    except InputError as error:
        return _stop(str(error), BAD_INPUT)
    except OSError as error:
        return _stop(f"{error.filename or 'input or output'}: {error.strerror or error}", BAD_INPUT)
    except SymboundError as error:
        return _stop(str(error), FAILED)
    except MemoryError:
        return _stop("the problem is too large for this machine's memory", FAILED)
    except KeyboardInterrupt:
        status = INTERRUPTED
    return _stop("interrupted", status) if status == INTERRUPTED else status or DONE


def _stop(message: str, status: int) -> int:
    from symbound.reports.document import visible

    print(f"symbound: {visible(' '.join(message.split()))}", file=sys.stderr)
    return status
