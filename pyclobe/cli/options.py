"""The grammar of the command line."""

import argparse
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

from pyclobe import __version__

type _OptionGroup = argparse._ActionsContainer


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"pyclobe: error: {message}; see {self.prog} --help\n")


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    """Return the options, with the `command` to run and the whole `command_line`."""
    parser = _Parser("pyclobe", description="Compare models with people by their ordinal patterns.")
    parser.add_argument("--version", action="version", version=f"pyclobe {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def add_command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    _add_compare_options(add_command("compare", "rank models by their g-distance from people"))

    patterns = add_command("patterns", "list or save the distinct patterns in results")
    patterns.add_argument("files", nargs="+", metavar="FILE", help="a file, a directory or a glob")
    _add_output_option(patterns)
    _add_rule_options(patterns)
    _add_reading_options(patterns)

    _add_explore_options(add_command("explore", "search a model function for its patterns"))

    count = add_command("count", "give the size of the universal set")
    count.add_argument("k", type=int, metavar="K", help="the number of stimuli, without the anchor")
    count.add_argument("--trials", type=int, metavar="N", help="trials per stimulus; needs a rule")
    _add_rule_options(count)

    demo = add_command("demo", "compare three models on a bundled, simulated experiment")
    demo.add_argument(
        "--report", default="pyclobe-demo.html", metavar="FILE.html", help="(%(default)s)"
    )
    demo.add_argument("--copy", metavar="DIR", help="only copy its files, into a new directory")

    return parser.parse_args(
        arguments, argparse.Namespace(command_line=shlex.join(["pyclobe", *arguments]))
    )


def _add_compare_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s HUMAN MODEL [MODEL ...] [options]"
    parser.add_argument(
        "files",
        nargs="+",
        metavar="HUMAN MODEL",
        help="the people's file, directory or quoted glob; then each model's, or NAME=PATH",
    )
    parser.add_argument(
        "--models", nargs="+", metavar="MODEL", help="the models, if several files hold the people"
    )
    _add_rule_options(parser)
    _add_reading_options(parser)
    scoring = parser.add_argument_group("scoring")
    scoring.add_argument(
        "--trials",
        type=_parse_trials,
        metavar="N",
        help="for a table of proportions: the trials per stimulus, as 12 or A=12,B=6",
    )
    scoring.add_argument(
        "--universal", type=int, metavar="N", help="the number of possible patterns"
    )
    scoring.add_argument(
        "--weight", type=float, default=0.5, metavar="W", help="of accommodation (0.5)"
    )
    scoring.add_argument(
        "--sweep",
        type=_parse_numbers,
        metavar="T,T,...",
        help="also rank at each of these thresholds",
    )
    scoring.add_argument(
        "--aggregate",
        choices=["sample", "participant"],
        default="sample",
        help="g of the whole sample, or the mean of each participant's own (sample)",
    )
    scoring.add_argument(
        "--per-participant",
        action=argparse.BooleanOptionalAction,
        help="score each participant against the file or rows that have their id",
    )
    output = parser.add_argument_group("output")
    output.add_argument("--json", action="store_true", help="print an object per model")
    output.add_argument(
        "--report",
        type=_validate_report_path,
        metavar="FILE.html",
        help="write a self-contained report",
    )
    output.add_argument("--title", help="of the report")
    output.add_argument("--seed", type=int, default=1, metavar="S", help="of the report (1)")


def _add_explore_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        metavar="MODEL",
        help="FILE.py:FUNCTION; or, with --schedule, a built-in model such as EXIT",
    )
    parser.add_argument(
        "--bound",
        type=_parse_bound,
        action="append",
        default=[],
        metavar="NAME=LOW:HIGH",
        help="one for each parameter, in order; add :log or :integer, or give one number",
    )
    parser.add_argument(
        "--stimuli", type=_parse_names, metavar="A,B,...", help="the model's outputs"
    )
    parser.add_argument(
        "--like", metavar="FILE", help="people's patterns, from pyclobe patterns -o"
    )
    parser.add_argument(
        "--evaluations", type=int, metavar="N", help="model runs (50000, or 5000 per participant)"
    )
    parser.add_argument(
        "--tolerance",
        type=float,
        metavar="W",
        help="stop once g is known to this width; needs --like",
    )
    parser.add_argument("--time-limit", type=float, metavar="SECONDS", help="stop after this time")
    parser.add_argument(
        "--noise",
        choices=["average", "keep"],
        default="average",
        help="count the means of noisy runs, or every run (average)",
    )
    parser.add_argument(
        "--initial-points", metavar="FILE", help="a table of parameters to try first"
    )
    parser.add_argument("--seed", type=int, metavar="S", help="repeats a search")
    parser.add_argument("--one-row", action="store_true", help="the model takes one row at a time")
    parser.add_argument("--checkpoint", metavar="FILE", help="save here, and resume from here")
    parser.add_argument("--jobs", type=int, metavar="N", help="share the work among N processes")
    parser.add_argument("--device", help="where a torch model gets its parameters, such as cuda")
    _add_names_option(parser, "--participants", "search for each of these ids")
    schedule = parser.add_argument_group("for a built-in model")
    schedule.add_argument("--schedule", nargs="+", metavar="FILE", help="the training trials")
    _add_table_options(schedule, schedule)
    _add_names_option(schedule, "--cues", "the names from which stimuli are spelled")
    schedule.add_argument("--outcome", type=_parse_outcome, help="a column, or AB=common,AC=rare")
    _add_names_option(schedule, "--order", "columns that number the trials (row order)")
    schedule.add_argument(
        "--target", metavar="OUTCOME", help="the outcome whose probability is taken"
    )
    _add_output_option(parser)
    _add_rule_options(parser)


def _add_output_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=_validate_pattern_path,
        metavar="OUT",
        help="save the patterns, as .csv or .parquet",
    )


def _add_rule_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the rule")
    rule = group.add_mutually_exclusive_group()
    rule.add_argument("--threshold", type=float, metavar="T", help="differences up to T are ties")
    rule.add_argument("--weak", action="store_true", help="only equal values are ties")
    group.add_argument("--lower", type=float, metavar="L", help="the lower threshold, if not -T")
    group.add_argument(
        "--inclusive", action="store_true", help="a difference of exactly T is no tie"
    )
    group.add_argument(
        "--anchor", type=float, metavar="A", help="a constant to put before the stimuli"
    )


def _add_reading_options(parser: argparse.ArgumentParser) -> None:
    columns = parser.add_argument_group("columns")
    _add_names_option(columns, "--stimuli", "the stimuli to use, in order (all)")
    columns.add_argument("--decimal", choices=".,", help="the decimal mark, if it is ambiguous")
    trials = parser.add_argument_group("if the people's files have a row per trial")
    _add_table_options(columns, trials)
    scored = trials.add_mutually_exclusive_group()
    scored.add_argument("--response", metavar="COLUMN", help="holds responses; needs --target")
    scored.add_argument("--measure", metavar="COLUMN", help="holds numbers to average")
    trials.add_argument(
        "--target", metavar="RESPONSE", help="the response whose proportion is taken"
    )
    _add_names_option(trials, "--exclude", "responses whose trials do not count")


def _add_table_options(columns: _OptionGroup, trials: _OptionGroup) -> None:
    columns.add_argument(
        "--id", metavar="COLUMN", help="identifies each person; file, if each has a file"
    )
    _add_names_option(columns, "--names", "every column, for files with a short header or none")
    columns.add_argument(
        "--sheet", metavar="NAME", help="the worksheet or object that holds the people"
    )
    columns.add_argument("--encoding", metavar="NAME", help="of text files (UTF-8)")
    trials.add_argument(
        "--stimulus",
        type=_parse_names,
        metavar="COLUMN",
        help="names the stimulus; or A,B to join two",
    )
    trials.add_argument(
        "--where",
        type=_parse_assignment,
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="keep only these trials",
    )


def _add_names_option(group: _OptionGroup, flag: str, description: str) -> None:
    group.add_argument(flag, type=_parse_names, metavar="A,B,...", help=description)


def _parse_outcome(text: str) -> str | dict[str, str]:
    return dict(map(_parse_assignment, text.split(","))) if "=" in text else text


def _parse_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _parse_numbers(text: str) -> list[float]:
    try:
        return list(map(float, text.split(",")))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"must be numbers such as 0.05,0.1, not {text!r}"
        ) from None


def _parse_assignment(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"must be COLUMN=VALUE, not {text!r}")
    return column, value


def _parse_trials(text: str) -> int | dict[str, int]:
    parts = [part.rpartition("=") for part in text.split(",")]
    if not all(n.strip().isdecimal() and (name or len(parts) == 1) for name, _, n in parts):
        raise argparse.ArgumentTypeError("must be one whole number, or NAME=N for each stimulus")
    counts = {name.strip(): int(n) for name, _, n in parts}
    return counts.get("", counts)


def _parse_bound(text: str) -> tuple[str, list[float | str]]:
    name, _, value = text.rpartition("=")
    parts = value.split(":")
    if not name or len(parts) > 3:
        raise argparse.ArgumentTypeError(f"must be NAME=LOW:HIGH, not {text!r}")
    return name, [*_parse_numbers(",".join(parts[:2])), *parts[2:]]


def _validate_output_path(suffixes: tuple[str, ...], text: str) -> str:
    """Reject a path that cannot be written before the work, which may take hours."""
    if not text.lower().endswith(suffixes):
        raise argparse.ArgumentTypeError(f"must end in {' or '.join(suffixes)}")
    if not Path(text).expanduser().parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no directory {Path(text).parent}")
    return text


_validate_pattern_path = partial(_validate_output_path, (".csv", ".csv.gz", ".parquet", ".pq"))
_validate_report_path = partial(_validate_output_path, (".html", ".htm"))
