"""What each command calls, and what it prints."""

import json
import shutil
import warnings
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from decimal import Decimal
from multiprocessing import get_context
from pathlib import Path

import pyclobe as pc
from pyclobe.cli.arguments import (
    check_output_is_not_input,
    create_rule,
    get_parse_arguments,
    load_model,
    parse_model_source,
    read_people,
    to_source,
)
from pyclobe.cli.options import parse_arguments
from pyclobe.utils.display import format_table, wrap_paragraph

_DEMO_DESIGN = (
    "--stimulus stimulus --response response --target rare --anchor 0.5 --threshold 0.125"
)
_DEMO_EVALUATIONS = 1000


def run_compare(options: Namespace) -> None:
    """Print the ranking, and write the report if requested."""
    files = options.files
    files, models = (files, options.models) if options.models else (files[:1], files[1:])
    if not models:
        raise ValueError("give at least one MODEL after HUMAN")
    people = read_people(files, options)
    result = pc.compare(
        people or to_source(files),
        list(map(parse_model_source, models)),
        options.universal,
        options.weight,
        create_rule(options),
        id=None if people else options.id,
        columns=None if people else options.stimuli,
        anchor=None if people else options.anchor,
        trials=options.trials,
        decimal=options.decimal,
        aggregate=options.aggregate,
        per_participant=options.per_participant,
        **get_parse_arguments(options),
    )
    sweep = options.sweep and result.sweep(options.sweep)
    if options.report:
        result.report(
            options.report,
            title=options.title,
            thresholds=options.sweep,
            seed=options.seed,
            command=options.command_line,
        )

    if options.json:
        for note in result.scores.describe_inputs():
            warnings.warn(note, stacklevel=1)
        rows = (sweep or result).table.fill_nan(None).to_dicts()
        for row in rows:
            row |= {
                "aggregate": result.aggregate,
                "per_participant": row["model"] in result.per_participant,
            }
        print(json.dumps(rows, indent=2))
        return
    print(f"Stimuli: {', '.join(result.human.names)}\n{result}")
    if len(result.table) > 1:
        print(f"\nThe best model at each weight:\n{format_table(result.crossovers)}")
    if sweep:
        print(f"\n{sweep}")
    if options.report:
        print(f"\nReport written to {options.report}")


def run_patterns(options: Namespace) -> None:
    """List the patterns by decreasing count, or save them."""
    check_output_is_not_input(options.output, options.files)
    result: pc.PatternSet | pc.ParticipantPatterns
    if people := read_people(options.files, options):
        result = pc.patterns(people, create_rule(options))
    else:
        result = pc.read_patterns(
            to_source(options.files),
            create_rule(options),
            id=options.id,
            columns=options.stimuli,
            anchor=options.anchor,
            decimal=options.decimal,
            **get_parse_arguments(options),
        )
    if options.output:
        pc.write_patterns(result, options.output)
    patterns = result if isinstance(result, pc.PatternSet) else result.pooled
    print(patterns.heading() if patterns is result else result)
    if options.output:
        print(f"Written to {options.output}")
    elif patterns.counts is None:
        print(format_table(patterns.to_polars().select("label")))
    else:
        table = patterns.to_polars().select("count", "frequency", "label")
        print(format_table(table.sort("count", descending=True, maintain_order=True)))
    for remark in people.remarks() if people else []:
        print(wrap_paragraph(remark))


def run_explore(options: Namespace) -> None:
    """Search a model, and save its patterns."""
    check_output_is_not_input(
        options.output,
        [options.like, options.checkpoint, options.initial_points, *(options.schedule or [])],
    )
    if len(dict(options.bound)) < len(options.bound):
        raise ValueError("a parameter has two --bound options")
    like = options.like and pc.read_patterns(options.like, create_rule(options))
    if isinstance(like, pc.ParticipantPatterns):
        raise ValueError(f"--like must hold people, but {options.like} holds a model's search")
    pool = ProcessPoolExecutor(options.jobs, get_context("spawn")) if options.jobs else None
    with pool or nullcontext():
        result = pc.explore(
            load_model(options),
            dict(options.bound),
            create_rule(options),
            like=like,
            participants=options.participants,
            stimuli=options.stimuli,
            anchor=options.anchor,
            evaluations=options.evaluations,
            tolerance=options.tolerance,
            time_limit=options.time_limit,
            noise=options.noise,
            initial_points=options.initial_points and pc.read_table(options.initial_points),
            seed=options.seed,
            batched=not options.one_row,
            checkpoint=options.checkpoint,
            executor=pool,
            device=options.device,
        )
    print(result)
    if options.output:
        pc.write_patterns(result, options.output)
        print(f"Written to {options.output}")
    if result.interrupted:
        raise KeyboardInterrupt


def run_count(options: Namespace) -> None:
    """Print the size of the universal set."""
    # Without trials, every threshold allows the same patterns.
    rule = create_rule(options) or (1.0 if options.trials is None else None)
    size = pc.Universe(options.k, rule, trials=options.trials, anchor=options.anchor).n
    print(Decimal(size))  # str() rejects an int of over 4300 digits


def run_demo(options: Namespace) -> None:
    """Compare the bundled outputs, and then search two built-in models for each participant."""
    files = list(map(str, [pc.demo.TRIALS, *pc.demo.MODELS.values()]))
    if options.copy:
        Path(options.copy).mkdir()
        for file in [*files, str(pc.demo.TRAINING), str(pc.demo.TRIALS.with_name("models.py"))]:
            print(Path(shutil.copy(file, options.copy)).as_posix())
        return
    options = parse_arguments(
        ["compare", *files, *_DEMO_DESIGN.split(), f"--report={options.report}"]
    )
    options.command_line = "pyclobe demo"
    options.title = "Three toy models of a simulated experiment"
    print(f"{options.title}\n")
    run_compare(options)

    print("\nTwo published models, searched on each simulated person's trial order\n", flush=True)
    human, schedule = pc.patterns(pc.demo.people(), options.threshold), pc.demo.schedule()
    searches = {
        model.__name__: pc.explore(
            model(schedule, stimuli=pc.demo.STIMULI, target="rare"),
            like=human,
            evaluations=_DEMO_EVALUATIONS,
            seed=1,
        )
        for model in (pc.models.DeltaRule, pc.models.NNCAG)
    }
    print(pc.compare(human, searches, aggregate="participant"))


COMMANDS = {
    "compare": run_compare,
    "patterns": run_patterns,
    "explore": run_explore,
    "count": run_count,
    "demo": run_demo,
}
