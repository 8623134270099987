"""The types and roles that Orange writes under a table's headings, or in front of them."""

import re

from dtrust_core.tables.structure.rows import Row, get_column
from dtrust_core.tables.table import Declarations, Kind

TYPE = re.compile(r"[cndst]|continuous|numeric|discrete|categorical|string|text|time")
ROLES = re.compile(r"((c|class|i|ignore|m|meta|w|weight|\w+=(\\ |\S)*)( +|$))+")
FLAGS = re.compile(r"(?=.)([cimw]?)([CDST]?)([cimw]?)")  # a role and a type, such as cD
PREFIX = re.compile(rf"^(?!#){FLAGS.pattern}#(?=[^\W\d])")
ROLE_KINDS = {
    "c": (Kind.LABEL, "the file marks it as the class"),
    "i": (Kind.IGNORED, "the file marks it to be ignored"),
    "w": (Kind.IGNORED, "the file marks it as weights"),
    "m": (Kind.ID, "the file marks it as meta data"),
}
TYPE_KINDS = (
    dict.fromkeys(
        ("d", "discrete", "categorical"), (Kind.CATEGORY, "the file declares it discrete")
    )
    | dict.fromkeys(("s", "string", "text"), (Kind.TEXT, "the file declares it a string"))
    | dict.fromkeys(("t", "time"), (Kind.DATE, "the file declares it a time"))
)


def parse_header(rows: list[Row]) -> tuple[list[str], int, Declarations]:
    """Return the headings in `rows[0]`, the header's row count and the declared kinds.

    Orange's header has three lines (names, types, roles), two (names, then types or flags), or
    one, with flags in front of the names: cD#species.
    """
    has_roles = len(rows) > 2 and all(map(ROLES.fullmatch, rows[2].values))
    if len(rows) > 2 and _is_declaration(rows, 1, has_roles):
        size = 3 if has_roles and _is_declaration(rows, 2, has_roles) else 2
        names, types, roles = rows[0].cells, rows[1].cells, rows[2].cells if size == 3 else []
    else:
        parts = [PREFIX.split(cell, 1) for cell in rows[0].cells]
        size, names = 1, [each[-1] for each in parts]
        types, roles = (
            ["".join(each[2:3]).lower() for each in parts],
            [" ".join(each[1:4:2]) for each in parts],
        )
    pairs = zip(types, roles + [""] * len(types), strict=False)
    kinds = (_find_kind(type_name.strip(), role) for type_name, role in pairs)
    return names, size, {index: kind for index, kind in enumerate(kinds) if kind}


def _is_declaration(rows: list[Row], index: int, has_roles: bool) -> bool:
    """Whether `rows[index]` is in Orange's vocabulary. Data can be too, but then it recurs."""
    row, below = rows[index], rows[3:]
    # A discrete column may list its values in place of a type.
    keywords = [value for value in row.values if not (has_roles and index == 1 and " " in value)]
    is_spelt_out = has_roles and bool({"class", "meta", "ignore"} & set(rows[2].values))
    return (
        all(TYPE.fullmatch(v) or FLAGS.fullmatch(v) or ROLES.fullmatch(v) for v in keywords)
        and len(rows[0].cells) > 1
        and (is_spelt_out or index == 2 or len(keywords) > 1)
        and (is_spelt_out or not any(
            cell.strip() in get_column(below, i) for i, cell in enumerate(row.cells) if cell.strip()
        ))
    )  # fmt: skip


def _find_kind(type_name: str, roles: str) -> tuple[Kind, str] | None:
    """The role decides, and then the type. A list of values is the type "discrete"."""
    if not TYPE.fullmatch(type_name) and ROLES.fullmatch(type_name):
        type_name, roles = "", type_name
    elif not TYPE.fullmatch(type_name) and (flags := FLAGS.fullmatch(type_name)):
        type_name, roles = flags[2].lower(), f"{flags[1]} {flags[3]}"
    # Orange's text add-on learns from a meta column that has include=True.
    words = [word for word in roles.split() if "=" not in word and "include=True" not in roles]
    kinds = [ROLE_KINDS[word[0]] for word in words if word[0] in ROLE_KINDS]
    return next(iter(kinds), TYPE_KINDS.get("d" if " " in type_name else type_name))
