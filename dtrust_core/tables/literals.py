"""Classify the text of a cell, and decide which spellings are one value."""

import re
import unicodedata
from collections import Counter, defaultdict

# What programs write for a missing value.
MISSING = frozenset(
    {"na", "n/a", "n.a.", "nan", "<na>", "null", "<null>", "(null)", "\\n", "?", ".", "~"}
    | {"unlabelled", "unlabeled", "#nv"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
# In a numeric column, these are missing values too.
GAPS = MISSING.union(
    ("", "none", "missing", "-", "--", "–"), ("inf", "+inf", "-inf", "infinity", "-infinity")
)
# A substitute for a measurement, such as a detection limit.
CENSORED = re.compile(
    r"\s*([<>≤≥]=?\s*[-+]?[\d.,]+|n\.?d\.?|b\.?d\.?l\.?|<?lo[dq]|unknown)\s*", re.IGNORECASE
)
CURRENCY = "$¢£¥฿₠-₿"  # the contents of a character class
NUMBER = re.compile(
    rf"\s*[-+−({CURRENCY}]*[.,]?\d[\d.,:'’\s]*([eE][-+]?\d+)?\s*[-)%{CURRENCY}]?\s*"
)
# A letter of a script without spaces: Thai, Lao, Tibetan, Burmese, Khmer, Japanese or Chinese.
UNSPACED_LETTER = "[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u4e00-\u9fff]"
LABEL_HEADING = re.compile(
    r"(class[ _]?)?labels?|[ck]lass?e?|target|category|species|outcome|diagnosis", re.IGNORECASE
)
INTEGER = re.compile(r"\+?(-?)(0*)(\d+)(\.0*|,00?)?")
BOOLEANS = {"true": "1", "false": "0"}
ABBREVIATIONS = {"m", "f", "y", "n", "t", "yes", "no", "ok"}


def normalise_cell(cell: str) -> str:
    """Remove invisible differences: Unicode composition, no-break spaces and padding."""
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").replace("\0", "").strip()


def is_number(cell: str) -> bool:
    return len(cell) < 100 and NUMBER.fullmatch(cell) is not None


def is_gap(cell: str) -> bool:
    return cell.strip().lower() in GAPS


def is_word(cell: str) -> bool:
    """Whether `cell` is neither a number nor a substitute for one."""
    return not (is_gap(cell) or is_number(cell) or CENSORED.fullmatch(cell))


def has_fraction(cell: str) -> bool:
    return is_number(cell) and re.search(r"[.,]\d*[1-9]", cell) is not None


def count_words(cell: str) -> float:
    """Two letters of a script without spaces count as one word."""
    return len(cell.split()) + len(re.findall(UNSPACED_LETTER, cell[:1000])) / 2


def canonicalise_value(value: str, is_code: bool = False) -> str:
    """Return one spelling for all of a value's: 1 for 1.0, +1 and True; oak for Oak and OAK.

    With `is_code`, letter case and leading zeros are significant.
    """
    value = " ".join(unicodedata.normalize("NFKC", value).replace("−", "-").split())
    if integer := INTEGER.fullmatch(value):
        return integer[1] + integer[2] * is_code + integer[3]
    value = value.rstrip(".") or value
    return BOOLEANS.get(value.lower(), value if is_code else value.lower())


def are_codes(counts: dict[str, int]) -> bool:
    """Whether letter case or leading zeros tell a column's values apart: AA and Aa, 01 and 1."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for value, count in counts.items():
        spellings[canonicalise_value(value)][canonicalise_value(value, is_code=True)] += count
    clashes = [(value, forms) for value, forms in spellings.items() if len(forms) > 1]
    typo_count = sum(_is_typo(value, forms, len(spellings) > 1) for value, forms in clashes)
    return typo_count * 2 < len(clashes) and not spellings.keys() <= ABBREVIATIONS


def _is_typo(value: str, forms: Counter[str], has_other_values: bool) -> bool:
    """Typists vary words in a few plain ways. Codes are short, and use each of their forms."""
    is_plain = forms.keys() <= {value, value.upper(), value.title(), value.capitalize()}
    letter_count = sum(map(str.isalpha, value))
    is_rare = letter_count > 0 and max(forms.values()) > 0.9 * forms.total()
    return (is_plain and letter_count > 2) or (has_other_values and (is_rare or letter_count > 4))
