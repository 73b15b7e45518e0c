"""The package's own exceptions."""


class RegscoreError(ValueError):
    """The data or the options can't be used as they are. The message says where, and what to try."""

    __module__ = "regscore"


class GateError(Exception):
    """A gate failed; raised by `Report.raise_for_gates`."""

    __module__ = "regscore"
