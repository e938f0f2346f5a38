"""Raw model outputs: their alignment with a schema, and their patterns."""

from dataclasses import replace

import torch

from pyclobe.data.columns import ColumnSelection
from pyclobe.data.frames import extract_columns, has_column_names, to_value_table
from pyclobe.data.names import find_anchor_index, resolve_names
from pyclobe.data.value_table import ValueTable, check_anchor, insert_anchor
from pyclobe.ordinal.discretization import discretize_table
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.rule import Rule
from pyclobe.ordinal.schema import PatternSchema
from pyclobe.utils.messages import format_list


def discretize_outputs(outputs: ValueTable, rule: Rule, name: str) -> PatternData:
    """Return the patterns in `outputs`. A row with a missing value is counted as a failed run."""
    rows = outputs.find_valid_rows()
    valid = outputs if rows is None else outputs.take_rows(rows)
    data = discretize_table(valid, rule, torch.int8, name).data
    return data.replace_provenance(failed_count=len(outputs.values) - len(valid.values))


def align_outputs(outputs: object, name: str, schema: PatternSchema) -> ValueTable:
    """Convert an array or table of outputs to the stimuli, order and anchor of `schema`.

    Columns are matched by name if both sides have names, and otherwise by position.
    """
    if isinstance(outputs, ValueTable):
        values, names = outputs.values, outputs.stimuli
        outputs = dict(zip(names, values.T, strict=True)) if names else values
    columns, anchor_index = extract_columns(outputs), schema.anchor_index
    if columns and schema.stimuli and has_column_names(list(columns), schema.measured_names):
        has_anchor = find_anchor_index(list(map(str, columns))) is not None
        stimuli = schema.stimuli if has_anchor else schema.measured_names
        selected = {key: columns[key] for key in resolve_names(stimuli, list(columns), name)}
        table = to_value_table(selected, name, ColumnSelection(stimuli=stimuli))
        return insert_anchor(table, schema.anchor, anchor_index or 0, name)

    table = to_value_table(outputs if columns is None else columns, name)
    if table.values.ndim != 2 or not schema.stimuli:
        return table
    schema.check_order_is_explicit("the people", name)
    width = table.values.shape[1]
    if anchor_index is not None and width == schema.k - 1:
        table = insert_anchor(table, schema.anchor, anchor_index, name)
    elif width != schema.k:
        raise ValueError(
            f"{name} has {width} columns, but the stimuli are {format_list(schema.names)}"
        )
    elif anchor_index is not None and schema.anchor is not None:
        check_anchor(table.values[:, anchor_index], schema.anchor, name)
    return replace(table, stimuli=schema.stimuli)
