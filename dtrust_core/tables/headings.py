"""The headings of the columns that a download adds: settings, labels and predictions."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field

from dtrust_core.tables.table import Kind
from dtrust_core.validation import InputError

# The roles of added columns.
GIVEN, PREDICTED, EARLIER = "given label", "predicted label", "earlier label"
SETTINGS, CONFIDENCE = "job settings", "prediction confidence"
SKIPPED = "skipped"  # in the settings column, on each row that was skipped
ADDED_HEADING = re.compile(
    rf"({GIVEN}|{PREDICTED}|{EARLIER}|{CONFIDENCE})(?: \((.*)\))?|{SETTINGS} (\{{.*)", re.DOTALL
)
# Group 1 is the separator, in a header as it is written here or saved again by a spreadsheet.
DOWNLOAD_HEADER = re.compile(rf'[,;\t] *"?{GIVEN}\b[^\r\n]{{0,1000}}?([,;\t]) *"?{PREDICTED}\b')


@dataclass(frozen=True)
class JobSettings:
    """What a table's cells leave open about a job. It is stored, so fields may only be added."""

    label: str | None = None  # the user's own label column
    kinds: Mapping[str, Kind] = field(default_factory=dict)  # those that the cells do not show
    classes: tuple[str, ...] = ()  # exactly as spelt, in the order of their number keys
    unlabelled: tuple[str, ...] = ()  # values of the user's label column that are no class
    decimal: str | None = None
    strategy: str | None = None

    def to_json(self) -> str:
        """Return ASCII, which no spreadsheet's encoding changes."""
        return json.dumps({name: value for name, value in asdict(self).items() if value})

    @classmethod
    def from_json(cls, text: str) -> JobSettings:
        try:
            saved = json.loads(text)
            return cls(
                kinds={name: Kind(kind) for name, kind in saved.get("kinds", {}).items()},
                classes=tuple(map(str, saved.get("classes", ()))),
                unlabelled=tuple(map(str, saved.get("unlabelled", ()))),
                **{
                    key: str(saved[key]) for key in ("label", "decimal", "strategy") if key in saved
                },
            )
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(
                f"The heading of the “{SETTINGS}” column is damaged ({error}). "
                "Delete that column to open the labels without the settings."
            ) from None


def format_heading(role: str, label: str | None) -> str:
    """Return the heading of the column with `role` that is added for the label column `label`."""
    return role if label is None else f"{role} ({label})"


def get_role(heading: str) -> str | None:
    """Return the role of an added column, or None for a column of the user's own."""
    return (match := ADDED_HEADING.fullmatch(heading.strip())) and (match[1] or SETTINGS)


def get_source_label(heading: str) -> str | None:
    """Return the label column that an added column belongs to."""
    return (match := ADDED_HEADING.fullmatch(heading)) and match[2]


def is_download(header: Iterable[str]) -> bool:
    return {GIVEN, PREDICTED} <= set(map(get_role, header))


def find_settings_column(header: Iterable[str]) -> str | None:
    return next((name for name in reversed([*header]) if get_role(name) == SETTINGS), None)


def read_settings(header: Iterable[str]) -> JobSettings:
    """Return the settings that a download saved, or the defaults."""
    heading = find_settings_column(header)
    return JobSettings.from_json(heading.strip()[len(SETTINGS) :]) if heading else JobSettings()
