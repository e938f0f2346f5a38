"""Conversion of parsed options to the arguments of pyclobe's functions."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TypedDict, cast

import pyclobe as pc
from pyclobe.utils.types import Numbers, Table


def create_rule(options: Namespace) -> pc.Rule | None:
    """Return the rule that the options state, if any."""
    if options.threshold is not None:
        return pc.Rule(options.threshold, options.lower, inclusive=options.inclusive)
    if options.lower is not None or options.inclusive:
        raise ValueError("--lower and --inclusive need --threshold")
    return pc.Rule(ordering="weak") if options.weak else None


class ParseArguments(TypedDict):
    """The keyword arguments that every file reader takes."""

    names: pc.FallbackNames | None
    sheet: str | None
    encoding: str | None


class TrialArguments(ParseArguments):
    """The keyword arguments that every reader of trials takes."""

    participant: str | None
    stimulus: list[str]
    where: dict[str, list[str]]


def get_parse_arguments(options: Namespace) -> ParseArguments:
    """Return the options that say how to parse files."""
    names = options.names and pc.FallbackNames(options.names)
    return {"names": names, "sheet": options.sheet, "encoding": options.encoding}


def _get_trial_arguments(options: Namespace) -> TrialArguments:
    where: dict[str, list[str]] = {}
    for column, value in options.where:
        where.setdefault(column, []).append(value)
    return {
        "participant": options.id,
        "stimulus": options.stimulus,
        "where": where,
        **get_parse_arguments(options),
    }


def to_source(files: list[str]) -> str | list[str]:
    """Return one path as itself, so that messages name it, or else the list."""
    return files if files[1:] else files[0]


def read_people(files: list[str], options: Namespace) -> pc.People | None:
    """Read the people, or return None unless the options say that rows are trials."""
    if not options.stimulus:
        if any([options.response, options.measure, options.target, options.where, options.exclude]):
            raise ValueError(
                "--response, --measure, --target, --exclude and --where need --stimulus"
            )
        return None
    if options.measure:
        aggregate = partial(pc.means, measure=options.measure, decimal=options.decimal)
    elif options.response and options.target is not None:
        aggregate = partial(pc.proportions, response=options.response, target=options.target)
    else:
        raise ValueError("--stimulus needs --response with --target, or --measure")
    return aggregate(
        to_source(files),
        stimuli=options.stimuli,
        anchor=options.anchor,
        exclude=options.exclude or (),
        **_get_trial_arguments(options),
    )


def parse_model_source(text: str) -> dict[str, str] | str:
    """Split `NAME=PATH`, unless the whole text is a path."""
    name, _, source = text.partition("=")
    return {name: source} if source and not Path(text).exists() else text


def load_model(options: Namespace) -> Callable[..., Numbers | Table]:
    """Import the model, and give it the schedule if there is one."""
    module, _, name = options.model.rpartition(":")
    if not module and name not in pc.models.BUILT_IN:
        raise ValueError(
            f"the model must be FILE.py:FUNCTION or one of {', '.join(pc.models.BUILT_IN)}, "
            f"got {name!r}"
        )
    model = _import_function(module, name) if module else pc.models.BUILT_IN[name]
    if not (isinstance(model, type) and issubclass(model, pc.models.Model)):
        if options.schedule:
            raise ValueError(
                f"--schedule is for a built-in model, but {options.model} is a function"
            )
        return cast(Callable[..., Numbers | Table], model)
    required = "schedule", "stimulus", "cues", "outcome", "stimuli", "target"
    if missing := [f"--{option}" for option in required if getattr(options, option) is None]:
        raise ValueError(f"{name} needs {', '.join(missing)}")
    schedule = pc.read_schedule(
        to_source(options.schedule),
        cues=options.cues,
        outcome=options.outcome,
        order=options.order,
        **_get_trial_arguments(options),
    )
    return model(schedule, stimuli=options.stimuli, target=options.target)


def _import_function(module: str, name: str) -> object:
    if module.endswith(".py"):
        file = Path(module).resolve(strict=True)
        sys.path.insert(0, str(file.parent))  # so that worker processes can import it too
        module = file.stem
    if (function := getattr(import_module(module), name, None)) is None:
        raise ValueError(f"{module} has no function {name!r}")
    return function


def check_output_is_not_input(output: str | None, inputs: Iterable[str | None]) -> None:
    """Raise if writing `output` would replace one of `inputs`, or add a file to one."""
    if output is None:
        return
    path = Path(output).expanduser().resolve()
    for source in (Path(file).expanduser().resolve() for file in inputs if file):
        if source in [path, *path.parents] or path.match(str(source)):
            raise ValueError(f"{output} is an input, or among them; choose another --output")
