"""Descriptions of the arguments that several public functions share."""

import re
import textwrap

_ARGUMENT_DESCRIPTIONS = {
    "thresholds": "The largest difference that still counts as a tie, such as 0.1. It may also be "
    "a pair `(upper, lower)`, or a `Rule`.",
    "ordering": '"semiorder" uses the thresholds. "weak" ties equal values only, and needs none.',
    "inclusive": "Count a difference that equals a threshold as larger or smaller, not as a tie, "
    "as clobe did before 0.8.0.",
    "human": "The people: the result of `patterns`. With `thresholds`, it may also be `People`, "
    "a table with a row per person, or the path of such a table.",
    "models": "A dict from names to models. A model is its raw outputs (a table or array with a "
    "row per run), a path, a pattern set, a search, (m, k, k) matrices or a psp result. For "
    "outputs that differ between people, it is a search with `participants`, or a dict from each "
    "person's id to one of those. A "
    "list of paths, or a glob, gives a model for each, named after its file.",
    "aggregate": 'How g combines people. "sample" is the g of alpha and beta, as in clobe. '
    '"participant" is the mean of each participant\'s own g, whose alpha is 0 or 1.',
    "per_participant": "For a model whose files, items or rows are labelled by participant id: "
    ""
    ""
    ""
    ""
    ""
    ""
    "true scores each participant against their own part, and false pools the parts.",
    "universal": "The possible patterns: a `Universe`, a pattern set, or their number. By default "
    "they follow from the people's rule, anchor and numbers of trials.",
    "trials": "For a table of proportions that pyclobe did not make: the number of trials behind "
    'each, as `12` or `{"A": 12, "B": 6}`.',
    "weight": "The weight of accommodation (alpha) in g, from 0 to 1. Excess flexibility (beta) "
    "has 1 minus that weight.",
    "seed": "A whole number. The same seed gives the same result.",
    "id": "The column that identifies each row, and so is not a stimulus.",
    "columns": "The columns that are stimuli, in order. By default, all that hold results.",
    "anchor": "A constant, such as the chance level 0.5, to put before the stimuli under the name "
    '"anchor". Patterns then also say which stimuli lie above it.',
    "names": "A name for every column, for a file whose header is missing or too short.",
    "sheet": "The worksheet, R object or MATLAB variable, where a file holds several tables.",
    "encoding": 'The encoding of text, such as "windows-1252". By default it is UTF-8, or what a '
    "byte order mark says.",
    "decimal": 'The decimal mark, "." or ",". It is needed only where a number such as 1.234 '
    "could also be read as thousands.",
    "source": "A table with a row per trial, or a file, a directory, a glob or a list of files.",
    "participant": 'The column that identifies people, or "file" if each person has a file. By '
    "default, the one column with a name such as `ppt` or `subject`.",
    "stimulus": "The column that names the stimulus. The names in several columns are joined in "
    "sorted order, so that B with A is AB.",
    "stimuli": "The stimuli to keep, in order. By default, all of them, sorted.",
    "where": 'Keep only the rows that have these values, such as `{"phase": "test"}`. A list '
    "allows any of its values.",
    "ax": "The matplotlib Axes to draw on. By default, those of a new figure.",
    "legend": "Whether to draw a legend.",
}


def expand_docstring[T](item: T) -> T:
    """Replace each docstring line of the form `argument: {key}` with the shared description."""

    def expand_line(line: re.Match[str]) -> str:
        text = f"{line[1]}{line[2]}: {_ARGUMENT_DESCRIPTIONS[line[3]]}{line[4]}"
        return textwrap.fill(text, 100, subsequent_indent=line[1] + "    ")

    item.__doc__ = re.sub(r"(?m)^( +)(\w+): \{(\w+)\}(.*)$", expand_line, item.__doc__ or "")
    return item
