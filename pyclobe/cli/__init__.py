"""The `pyclobe` command. Heavy libraries load only after the arguments are parsed."""

import io
import sys
import warnings
from collections.abc import Sequence

from pyclobe.cli.options import parse_arguments
from pyclobe.utils.messages import use_frontend


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The exit status is 2 after an error, which is reported in one line."""
    for stream in (sys.stdout, sys.stderr):  # Windows would write a redirected one in cp1252
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    options = parse_arguments(sys.argv[1:] if arguments is None else arguments)
    try:
        from pyclobe.cli import commands

        with warnings.catch_warnings(), use_frontend("shell"):
            warnings.showwarning = lambda message, *_, **__: _print_diagnostic("note", message)
            warnings.simplefilter("always", UserWarning)
            commands.COMMANDS[options.command](options)
    except BrokenPipeError:
        sys.stdout = None  # the reader, such as head, closed the pipe
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        is_input_error = isinstance(error, ValueError | TypeError | OSError)
        _print_diagnostic("error", error if is_input_error else f"{type(error).__name__}: {error}")
        return 2
    return 0


def _print_diagnostic(kind: str, message: object) -> None:
    print(f"pyclobe: {kind}: {' '.join(str(message).splitlines())}", file=sys.stderr)
