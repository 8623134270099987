"""Tell numbers that name or date a row from numbers that describe it.

Files are often sorted by class, so an id or a date among the features would leak the label.
"""

import re

import numpy as np

from dtrust_core.tables.table import Kind

ID = re.compile(r"(.* )?(id|uid|uuid|guid|identifier)|id .*|(row|user|sample|patient|item)id")
INDIVIDUAL = re.compile(r"subject|patient|participant|respondent|specimen|animal|customer")
SERIAL = re.compile(
    r"(row|record|case|sample|serial|subject|patient|customer|order|item|instance|obs)"
    r"( code)?( (number|num|index|name))?"
    r"|(.* )?(no|nr)|index|idx|key|number|nummer|name|#|unnamed \d+|level 0|index level \d+"
)
LONG_SERIAL = re.compile(r".* (number|code)")  # or a count, if its values are small
QUANTITY = re.compile(
    r"(.* )?(age|dose|size|depth|distance|height|weight|length|score|temp(erature)?"
    r"|income|salary|price|cost|population)s?( .*)?"
)
NAMELESS = r"(column|v|x|var|attr) ?\d+"
DATED = re.compile(r"(.* )?(date|datum|fecha|timestamp|datetime|dob)( .*)?")
# From 1970 to about 2050, in a spreadsheet's days and in Unix seconds or fractions of them.
DATE_RANGES = ((25_569, 55_000), *((6e8 * unit, 2.5e9 * unit) for unit in (1, 1e3, 1e6, 1e9)))
MIN_ROWS = 20  # a pattern in fewer could be chance


def has_id_heading(heading: str) -> bool:
    return ID.fullmatch(_split_heading(heading)) is not None


def detect_identifier(
    heading: str, values: np.ndarray, distinct: np.ndarray
) -> tuple[Kind, str] | None:
    """Return the kind, date or id, and its evidence; or None if the numbers describe the rows.

    `values` are in the file's order, without gaps, and `distinct` are sorted.
    """
    low, high, words = distinct[0], distinct[-1], _split_heading(heading)
    are_integers, is_quantity = not (distinct % 1).any(), QUANTITY.fullmatch(words)
    month, day = distinct // 100 % 100, distinct % 100
    is_in_range = len(distinct) >= 10 and any(a <= low and high <= b for a, b in DATE_RANGES)
    evidence: dict[tuple[Kind, str], object] = {
        (Kind.DATE, "its heading says so, and the numbers are large enough"): (
            low >= 10_000 and DATED.fullmatch(words)
        ),
        (Kind.DATE, "the numbers read as year, month and day"): (
            are_integers
            and not is_quantity
            and 1900_00_00 <= low <= high < 2100_00_00
            and ((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all()
        ),
        (Kind.DATE, "the numbers lie close together, as days or seconds in a calendar do"): (
            is_in_range
            and not is_quantity
            and high - low < low / 4
            and (
                is_sorted(values)
                or (
                    are_integers
                    and high - low < low / 12
                    and np.gcd.reduce(distinct.astype(int)) < 10
                )
            )
        ),
        (Kind.ID, "its heading says so"): (
            are_integers
            and (ID.fullmatch(words) or (INDIVIDUAL.fullmatch(words) and len(distinct) >= 10))
        ),
        (Kind.ID, "whole numbers that hardly repeat, headed like row numbers"): (
            are_integers
            and len(distinct) >= 0.9 * len(values)
            and (SERIAL.fullmatch(words) or (LONG_SERIAL.fullmatch(words) and low >= 1000))
        ),
    }
    if (
        are_integers
        and not is_quantity
        and len(values) >= (10 if values[0] in (0, 1) else MIN_ROWS)
    ):
        evidence |= {
            (Kind.ID, why): holds for why, holds in _test_patterns(words, values, distinct).items()
        }
    return next(filter(evidence.get, evidence), None)


def _test_patterns(words: str, values: np.ndarray, distinct: np.ndarray) -> dict[str, object]:
    """Return whether the integers `values` follow each pattern of ids, by its description."""
    steps, (low, middle, high) = np.diff(values), np.percentile(distinct, [25, 50, 60])
    is_regular = np.ptp(steps) == 0 or (len(values) >= MIN_ROWS and np.median(steps) < 50)
    sizes, neighbour_count = np.diff(np.flatnonzero(steps)), np.sum(np.diff(distinct) == 1)
    return {
        "whole numbers that count up from row to row": (
            (steps == 1).mean() > 0.97 or (steps.min() > 0 and is_regular)
        ),
        "whole numbers that count up, for equal groups of rows": (
            len(sizes) >= MIN_ROWS
            and np.isin(steps, (0, 1)).all()
            and sizes.std() < sizes.mean() / 5
        ),
        # A measurement this dense would repeat itself about half as often as it has neighbours.
        "whole numbers, one after another, that do not repeat": (
            neighbour_count >= MIN_ROWS - 1 and len(values) - len(distinct) <= neighbour_count / 20
        ),
        "long whole numbers that start alike": (
            middle >= 10_000
            and high - low < middle / 40
            and len(distinct) >= 10
            and (
                is_sorted(values)
                or (len(distinct) >= 0.9 * len(values) and re.fullmatch(NAMELESS, words))
            )
        ),
    }


def is_sorted(values: np.ndarray) -> bool:
    return bool((np.diff(values) >= 0).all() or (np.diff(values) <= 0).all())


def _split_heading(heading: str) -> str:
    """PassengerId, passenger_id and "Passenger ID" all become "passenger id"."""
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()))
