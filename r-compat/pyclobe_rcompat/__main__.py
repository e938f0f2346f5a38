"""`python -m pyclobe_rcompat`: check pyclobe against clobe, or record clobe's answers."""

import argparse
import json
import secrets
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyclobe.io.files import write_atomically
from pyclobe_rcompat.conformance import summaries
from pyclobe_rcompat.conformance.cases import GOLDEN, encode_outcome, load_cases
from pyclobe_rcompat.conformance.checking import call_package, check_cases
from pyclobe_rcompat.conformance.random_cases import generate_random_cases

if TYPE_CHECKING:
    from pyclobe_rcompat.conformance.original import RClobe

_MAX_REPRODUCERS = 3
_DEFAULT_CASE_COUNT = 450


def main(arguments: Sequence[str] | None = None) -> int:
    """Return 0 if all cases agree, 1 after a mismatch, and 2 if the check could not run."""
    options = _create_parser().parse_args(arguments)
    try:
        return _run_check(options) if options.command == "check" else _run_record(options)
    except (ImportError, OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


def _create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m pyclobe_rcompat")
    commands = parser.add_subparsers(dest="command", required=True)
    checking = commands.add_parser("check", help="compare pyclobe with clobe's answers")
    checking.add_argument("--live", action="store_true", help="also call the R package")
    checking.add_argument(
        "--cases", type=int, metavar="N", help=f"random cases ({_DEFAULT_CASE_COUNT})"
    )
    checking.add_argument("--seed", type=int, metavar="S", help="their seed (a fresh one)")
    checking.add_argument("--junit", metavar="FILE", help="write JUnit XML")
    recording = commands.add_parser("record", help="record an R package's answers to the cases")
    recording.add_argument("out", metavar="OUT", help="versions go to OUT.versions.json")
    for command in (checking, recording):
        command.add_argument(
            "--golden", default=GOLDEN, metavar="FILE", help="other recorded cases"
        )
        command.add_argument("--package", help="the R package (clobe)")
        command.add_argument("--r-library", metavar="DIR", help="the R library that holds it")
    return parser


def _load_package(options: argparse.Namespace) -> RClobe:
    try:
        from pyclobe_rcompat.conformance.original import RClobe
    except (ImportError, RuntimeError, ValueError) as error:
        raise ImportError(f"this needs R and rpy2, as in environment.yml: {error}") from None
    return RClobe(options.package or "clobe", options.r_library)


def _run_check(options: argparse.Namespace) -> int:
    live_options = [options.package, options.r_library, options.cases, options.seed]
    if not options.live and any(option is not None for option in live_options):
        raise ValueError("--package, --r-library, --cases and --seed need --live")
    cases, package = load_cases(options.golden), _load_package(options) if options.live else None
    print(f"pyclobe against {len(cases)} recorded answers")
    if package:
        seed = secrets.randbelow(10**6) if options.seed is None else options.seed
        generated = list(
            generate_random_cases(
                _DEFAULT_CASE_COUNT if options.cases is None else options.cases, seed
            )
        )
        print(
            f"and live against {package.package} {package.version} ({package.r_version}), "
            f"with {len(generated)} random cases from --seed {seed}"
        )
        cases += generated

    verdicts, name = check_cases(cases, package), options.package or "clobe"
    mismatches = [(v, summaries.format_reproducer(v.case, name)) for v in verdicts if v.problem]
    for verdict, code in sorted(mismatches, key=lambda pair: len(pair[1]))[:_MAX_REPRODUCERS]:
        print(f"\n{verdict.case.id}: {verdict.problem}\n{code}")
    print(
        f"\n{summaries.format_verdicts(verdicts)}\n\n{summaries.format_conclusion(verdicts, name)}"
    )
    if options.junit:
        with write_atomically(options.junit) as temporary_path:
            temporary_path.write_bytes(summaries.format_junit(verdicts, name))
    return int(bool(mismatches))


def _run_record(options: argparse.Namespace) -> int:
    cases, package = load_cases(options.golden), _load_package(options)
    versions = {"package": package.package, "version": package.version, "R": package.r_version}
    with (
        write_atomically(options.out) as answers_path,
        write_atomically(f"{options.out}.versions.json") as versions_path,
    ):
        lines = [case.to_json(encode_outcome(call_package(package, case))) for case in cases]
        answers_path.write_text("\n".join(lines) + "\n", "utf-8")
        versions_path.write_text(json.dumps(versions) + "\n", "utf-8")
    print(f"recorded {len(cases)} answers of {package.package} {package.version} in {options.out}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
