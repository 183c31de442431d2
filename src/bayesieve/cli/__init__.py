"""The command line. Commands import the heavy libraries only once they run."""

import gc
import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError

from bayesieve.cli.commands.compress import compress
from bayesieve.cli.commands.export import export
from bayesieve.cli.commands.original import original
from bayesieve.cli.commands.predict import predict
from bayesieve.cli.commands.select import select
from bayesieve.cli.commands.simulate import simulate
from bayesieve.cli.commands.study import study
from bayesieve.cli.files import ARGUMENTS
from bayesieve.cli.terminal import say
from bayesieve.errors import SieveError

app = App(
    name="bayesieve",
    help="Which columns of a table matter for an outcome, with a false discovery rate.",
    help_format="plaintext",  # Markdown would take a third of the time
    result_action="return_none",
    suppress_keyboard_interrupt=False,
)
for command in (select, predict, compress, export, simulate, study, original):
    app.command(command)


def _discard_output() -> None:
    """Or Python would try to write the rest as it exits, and fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        # The process is ours. Collecting as often as Python would costs a tenth of a short run.
        gc.set_threshold(200_000)
    ARGUMENTS.set(list(sys.argv[1:] if arguments is None else arguments))
    try:
        app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        say(f"error: {error}")
        return 2
    except BrokenPipeError:  # the reader, such as head, has seen enough
        _discard_output()
    except (SieveError, OSError) as error:
        say(f"error: {error}")
        if isinstance(error, OSError) and arguments is None:
            _discard_output()
        return 1
    except MemoryError:
        say("error: ran out of memory.")
        return 1
    except KeyboardInterrupt:
        say("Interrupted.")
        return 130
    return 0
