"""Dispatch of the R package's calls, which arrive through reticulate."""

import re
from typing import Any

import torch

import pyclobe as pc
from pyclobe.utils.messages import current_frontend
from pyclobe.utils.parallelism import is_forked, limit_torch_threads
from pyclobe.utils.validation import validate_integer
from pyclobe_rcompat.calls import FUNCTIONS, call_as_r, capture_outcome, convert_arguments
from pyclobe_rcompat.convert.outbound import (
    build_set_fields,
    encode_matrices,
    indices_to_r,
    to_plain,
)
from pyclobe_rcompat.frontend.protocol import decode_message, encode_message


def handle_request(function: str, arguments: dict[str, Any]) -> Any:
    """Return a call's value or, if R must raise conditions, `.reply`, `.error` and `.warnings`."""
    with current_frontend.set("r"):
        outcome = capture_outcome(lambda: encode_message(_dispatch_call(function, arguments or {})))
        if outcome.error is None and not outcome.warnings:
            return outcome.value
        error = outcome.error and _build_condition(outcome.error)
        return {".reply": outcome.value, ".error": error, ".warnings": list(outcome.warnings)}


def _build_condition(error: Exception) -> dict[str, Any]:
    """Return an error's message and, for a typed error, its class and attributes."""
    fields: dict[str, Any] = {"message": str(error)}
    if isinstance(error, pc.InputError):
        fields["class"] = "pyclobe" + re.sub("(?=[A-Z])", "_", type(error).__name__).lower()
    if isinstance(error, pc.MissingValuesError):
        fields |= {"rows": indices_to_r(error.rows), "columns": indices_to_r(error.columns)}
    if isinstance(error, pc.ModelError):
        from pyclobe_rcompat.frontend.marshalling import marshal_result

        fields |= {
            "parameters": error.parameters,
            "found": encode_message(marshal_result(error.found)),
        }
    return fields


def _dispatch_call(function: str, encoded: dict[str, Any]) -> Any:
    if is_forked():
        torch.set_num_threads(1)
        if function not in (*FUNCTIONS, "imac_rows"):
            raise ValueError(
                "this cannot run in a fork of an R session that has used pyclobe, as mclapply "
                "makes; use parallel::makeCluster() with parLapply()"
            )
    arguments = {name: decode_message(value) for name, value in encoded.items()}
    if function in FUNCTIONS:
        return _call_clobe_function(function, arguments)
    if function == "imac_rows":
        (rule,) = convert_arguments("patterns", arguments)
        return to_plain(pc.imac(rule.pop("data"), **rule))
    # These import the whole study, which clobe's nine functions do not need.
    from pyclobe_rcompat.frontend.adapters import ADAPTERS, tabulate_forecast
    from pyclobe_rcompat.frontend.marshalling import marshal_result, unmarshal_argument

    converted = {name: unmarshal_argument(value, name) for name, value in arguments.items()}
    if function == "forecast":
        return marshal_result(*tabulate_forecast(**converted))
    if function == "compare":
        _check_bare_people(converted["human"], converted["models"])
    call = ADAPTERS.get(function) or getattr(pc, function.removeprefix("pc."))
    return marshal_result(call(**converted))


def _call_clobe_function(function: str, arguments: dict[str, Any]) -> Any:
    if function == "pattern_distance":
        # Distances are symmetric, and the transpose of (y, x) is column-major at no cost.
        swapped = arguments | {"x": arguments["y"], "y": arguments["x"]}
        try:
            return call_as_r(function, swapped).T
        except ValueError:  # repeated in the caller's order, so that the error names the right one
            return call_as_r(function, arguments)
    if function not in ("orderings", "brutes"):
        return call_as_r(function, arguments)
    if not (threads := validate_integer(arguments.get("threads", -1), "threads", -1)):
        raise ValueError("threads must be 1 or more, or -1 for all")
    with limit_torch_threads(1 if is_forked() else threads):
        result_set = getattr(pc, function)(**convert_arguments(function, arguments)[0])
    return build_set_fields(result_set, encode_matrices(result_set.inequality_matrices))


def _check_bare_people(human: Any, models: Any) -> None:
    """Raise if `human` is clobe's plain list, and a model needs its names or thresholds."""
    if not isinstance(human, pc.PatternSet) or human.stimuli or human.rule:
        return
    for name, model in models.items() if isinstance(models, dict) else [("the model", models)]:
        if not isinstance(model, pc.PatternSet) or model.stimuli:
            raise ValueError(
                f"human is clobe's plain list, which has no stimulus names and no thresholds, so "
                f"{name!r} cannot be matched with it; pass the people's data frame itself, as in "
                "compare(people, models, thresholds = 0.1)"
            )
