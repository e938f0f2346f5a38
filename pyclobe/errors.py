"""Error and warning types."""


class InputError(ValueError):
    """Input that cannot be used. Its details are attributes, and are also in the dict `facts`."""

    def __init__(self, message: str, **facts: object) -> None:
        super().__init__(message)
        self.facts = facts
        for name, value in facts.items():
            setattr(self, name, value)


class MissingValuesError(InputError):
    """A table that has missing values.

    Attributes:
        rows: The 0-based indices of the rows with a missing value.
        columns: The 0-based indices of the stimuli with a missing value.
    """

    rows: list[int]
    columns: list[int]


class DoubtfulColumnError(InputError):
    """A column that may or may not be a stimulus.

    Attributes:
        column: Its name.
    """

    column: str


class FileError(InputError):
    """A file that cannot be used. The message is one line, and starts with the file's name."""


class ModelError(InputError):
    """A model function that raised an error, or returned outputs of the wrong shape.

    Attributes:
        parameters: The value of each parameter in the failing call.
        found: The result of the search up to that call, or None if it was the first call.
    """

    parameters: dict[str, float]
    found: object


class InsufficientDataError(InputError):
    """Valid input that lacks something that an analysis requires, such as trial counts.

    Attributes:
        reason: What is lacking, without the advice that the message adds.
    """

    def __init__(self, reason: str, advice: str = "") -> None:
        super().__init__(f"{reason}; {advice}" if advice else reason)
        self.reason = reason


class SkippedInputWarning(UserWarning):
    """Files or failed model runs were left out."""


class UndefinedScoreWarning(UserWarning):
    """Alpha is not a proportion, or beta is undefined."""


class ConvergenceWarning(UserWarning):
    """A search was interrupted, or a fit lies on a boundary of its parameter space."""


class PerformanceWarning(UserWarning):
    """Work that was meant to run in parallel runs serially."""
