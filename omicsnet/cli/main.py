"""The `omicsnet` command: it hands the arguments to one command and words every failure."""

import atexit
import difflib
import gc
import importlib
import signal
import sys
import warnings
from collections.abc import Sequence

from omicsnet import __version__
from omicsnet.errors import InputError

COMMANDS = {
    "train": "find subtypes in a cohort, judge them and write a report; -m runs a sweep",
    "predict": "assign patients with a run's model",
    "check": "show what was read from a cohort, how, and what looks wrong",
    "describe": "report on subtypes made anywhere, or on a model's subtypes in another cohort",
    "compare": "rank the runs of a sweep",
    "simulate": "write a cohort with known subtypes",
    "fetch": "download a public cohort or reference set",
}
HELP_FLAGS = {"-h", "--help"}
_TERMINATED = 128 + signal.SIGTERM


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The exit status is 2 for bad input and 1 where the system failed us."""
    # Importing torch makes a million objects that live for ever. Searching them for garbage,
    # again and again and once more at exit, would take a third of the start-up time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Lets a terminated run close its log and tidy its folder.
    on_terminate = signal.signal(signal.SIGTERM, lambda *_: sys.exit(_TERMINATED))
    try:
        with warnings.catch_warnings():
            # What matters to users is in the summary. PYTHONWARNINGS=default shows the rest.
            if not sys.warnoptions:
                warnings.simplefilter("ignore")
            _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except InputError as error:
        return _fail(str(error), 2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}.", 1)
    except MemoryError:
        return _fail("Out of memory. Use fewer layers, or lower prepare.top_features.", 1)
    except KeyboardInterrupt:
        return _fail("Interrupted.", 128 + signal.SIGINT)
    except SystemExit as error:
        if error.code == _TERMINATED:
            return _fail("Terminated. The same command goes on from here.", _TERMINATED)
        return _fail(str(error.code), 1)
    finally:
        signal.signal(signal.SIGTERM, on_terminate)
    return 0


def _dispatch(arguments: list[str]) -> None:
    if not arguments or arguments[0] in HELP_FLAGS:
        print(_overview())
    elif arguments[0] == "--version":
        print(f"omicsnet {__version__}")
    elif arguments[0] not in COMMANDS:
        close = difflib.get_close_matches(arguments[0], COMMANDS, n=1)
        remedy = f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(COMMANDS)}."
        raise InputError(f"{arguments[0]!r} is not a command. {remedy}")
    else:
        command = importlib.import_module(f"omicsnet.cli.{arguments[0]}")
        if HELP_FLAGS.intersection(arguments):
            print(str(command.__doc__).strip())
        else:
            command.run(arguments[1:])


def _overview() -> str:
    commands = "\n".join(f"  {name:<9} {purpose}" for name, purpose in COMMANDS.items())
    return (
        "omicsnet finds cancer subtypes in multi-omics data.\n\n"
        f"usage: omicsnet COMMAND [key=value ...]\n\n{commands}\n\n"
        "`omicsnet train` alone runs on a simulated cohort. `omicsnet COMMAND --help` says more."
    )


def _fail(message: str, status: int) -> int:
    print(f"omicsnet: {message}", file=sys.stderr)
    return status
