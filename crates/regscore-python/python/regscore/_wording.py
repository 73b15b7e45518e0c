"""The library's messages name the command line's flags; here they are made to name keywords."""

import re
import shlex

from ._options import EvaluateOptions, MergeOptions

_SHORT_FLAGS = {
    "y": "actual",
    "p": "predicted",
    "w": "weight",
    "k": "features",
    "m": "metrics",
    "j": "threads",
}
_TYPES = {
    **dict.fromkeys(["train", "valid", "test", "labels"], object),
    **EvaluateOptions.__annotations__,
    **MergeOptions.__annotations__,
}
_COMMAND = re.compile(r"(?<=as in: )regscore .*")
# Quoted text comes from the data, and a whole command is meant for a shell: both are left alone.
_FLAG = re.compile(
    r"""
    "(?:[^"\\\n]|\\.)*" | (?<=with:\ )regscore\ .*
    | (?<![^\s(]) (?: --(?P<long>[a-z][a-z-]+) | -(?P<short>[a-z]) ) (?=[.,;)]*(?:\s|$))
      (?: \ (?P<value> (?:\d+|N|COL)\b | [.,](?!\S) ) )?
    """,
    re.VERBOSE,
)


def with_keywords(message: str) -> str:
    return _FLAG.sub(_keyword, _COMMAND.sub(_arguments, message))


def _keyword(flag: re.Match[str]) -> str:
    keyword = (flag["long"] or "").replace("-", "_") or _SHORT_FLAGS.get(flag["short"], "")
    if keyword not in _TYPES:
        return flag[0]
    value = "True" if _TYPES[keyword] is bool else flag["value"] or ""
    return f'{keyword}="{value}"' if value in (".", ",") else f"{keyword}={value}"


def _arguments(command: re.Match[str]) -> str:
    """The last two flags of a command to copy are the ones that it suggests."""
    try:
        first, first_value, second, second_value = shlex.split(command[0])[-4:]
    except ValueError:
        return command[0]
    pairs = [(first, first_value), (second, second_value)]
    keywords = {"-y": "actual", "-p": "predicted", "--train": "train", "--test": "test"}
    return ", ".join(f"{keywords[flag]}={value!r}" for flag, value in pairs if flag in keywords)
