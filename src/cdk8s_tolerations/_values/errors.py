"""What is raised, and the pieces that messages are made of."""

import difflib
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

_LONGEST_SHOWN = 330  # the longest valid key still shows whole
_MOST_LISTED = 20


class TolerationsError(ValueError):
    """Bad input. The message gives the field, the value and the remedy."""


class SchedulingWarning(UserWarning):
    """A `Scheduling` call did not have its full effect, or `load_pools` passed something over."""


@contextmanager
def within(place: str) -> Iterator[None]:
    """Put `place`, once, before the message of any `TolerationsError` raised inside."""
    try:
        yield
    except TolerationsError as error:
        prefix = f"{printable(place)}: "
        raise TolerationsError(prefix + str(error).removeprefix(prefix)) from None


def printable(text: str) -> str:
    """Escape what a terminal would obey instead of showing."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def show(value: object) -> str:
    """A user's value, as a message quotes it."""
    if not isinstance(value, str):
        return printable(reprlib.repr(value))
    ellipsis = "..." if len(value) > _LONGEST_SHOWN else ""
    return f'"{printable(value[:_LONGEST_SHOWN])}{ellipsis}"'


def suggest(word: object, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or all of them when none is near."""
    folded = {choice.lower(): choice for choice in choices}
    if isinstance(word, str) and (near := difflib.get_close_matches(word.lower(), folded, n=1)):
        return f"Did you mean {show(folded[near[0]])}?"
    return f"Use one of {listed([show(choice) for choice in folded.values()])}."


def listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
