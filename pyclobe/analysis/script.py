"""Generation of the script that repeats a comparison, in the caller's language."""

from pathlib import Path
from typing import cast

from pyclobe.analysis.scores import Scores
from pyclobe.utils.messages import Code, current_frontend, format_literal, select_message
from pyclobe.utils.types import PathLike


def generate_script(scores: Scores, path: PathLike, seed: int) -> str:
    """Return code that writes the report to `path`. Data that are not files appear as variables."""
    human, people = scores.sample.patterns, scores.sample.people
    prefix, assign = select_message("pc.", ""), select_message("=", "<-")
    lines = [select_message("import pyclobe as pc", "library(pyclobe)")]
    options: dict[str, object] = {"weight": scores.weight}
    if people and people.arguments:
        function = "proportions" if people.are_proportions else "means"
        arguments = dict(people.arguments)
        trials = (
            _shorten_paths(arguments.pop("trials")) if "trials" in arguments else Code("trials")
        )
        lines.append(f"people {assign} {_format_call(prefix + function, trials, **arguments)}")
    elif human.trials and not people:
        options["trials"] = {
            name: n for name, n in zip(human.names, human.trials, strict=True) if n
        }
    if rule := human.rule:
        kind = {"ordering": "weak"} if rule.ordering == "weak" else {"inclusive": rule.inclusive}
        options["thresholds"] = _format_call(prefix + "Rule", rule.upper, rule.lower, **kind)
    if scores.is_universal_explicit:
        options["universal"] = (
            scores.universal if isinstance(scores.universal, int) else Code("universal")
        )
    if scores.aggregate != "sample":
        options["aggregate"] = scores.aggregate
    if (per_participant := scores.sources[0].options.per_participant) is not None:
        options["per_participant"] = per_participant
    models = {
        source.name: _shorten_paths(source.paths) if source.paths else Code(f"model_{index}")
        for index, source in enumerate(scores.sources, 1)
    }
    lines.append(
        f"result {assign} {_format_call(prefix + 'compare', Code('people'), models, **options)}"
    )
    receiver = [Code("result")] if current_frontend.get() == "r" else []
    lines.append(
        _format_call(
            select_message("result.report", "report"), *receiver, Path(path).name, seed=seed
        )
    )
    return "\n".join(lines)


def _shorten_paths(paths: object) -> str | list[str]:
    """Remove the directories above the working one, which may identify the user."""
    root = Path.cwd()
    shortened = [
        path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name
        for path in cast(list[Path], paths)
    ]
    return shortened[0] if len(shortened) == 1 else shortened


def _format_call(function: str, *values: object, **keywords: object) -> Code:
    equals = select_message("=", " = ")
    arguments = [
        *map(format_literal, values),
        *(f"{n}{equals}{format_literal(v)}" for n, v in keywords.items()),
    ]
    return Code(f"{function}({', '.join(arguments)})")
