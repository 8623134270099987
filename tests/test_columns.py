"""What each column is taken for, and the features and labels that come of it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.preprocessing import scale

from dtrust_core.tables import guess_label, prepare, read_table, write_csv
from dtrust_ui.user_data.label_report import describe_labels

ROWS = 120
rng = np.random.default_rng(0)
NOISE = rng.normal(5, 1, ROWS).round(2)
COUNT = np.arange(ROWS)


def table_of(columns):
    return read_table(write_csv(pd.DataFrame(columns)))


def prepared(columns, label=None, **choices):
    return prepare(table_of(columns), label, **choices)


def cycle(*cells):
    return np.resize(np.array(cells, object), ROWS)


def with_cells(values, cell, where=slice(0, None, 4)):
    values = np.array(values, object)
    values[where] = cell
    return values


@pytest.mark.parametrize(
    ("heading", "cells", "kind"),
    [
        ("Specimen", 1001 + COUNT, "id"),
        ("tag", rng.permutation(COUNT) + 500, "id"),
        ("tag", np.cumsum(rng.integers(1, 9, ROWS)), "id"),
        ("tag", COUNT * 100, "id"),
        ("PatientId", COUNT % 7, "id"),
        ("PatientId", cycle("a", "b"), "id"),
        ("hospital number", rng.integers(1000, 10**6, ROWS), "id"),
        ("V3", rng.integers(520_000, 535_000, ROWS), "id"),
        ("lot", 720_000 + COUNT // 3, "id"),
        ("pen", COUNT // 3, "id"),
        ("Subject", rng.integers(0, 30, ROWS), "id"),
        ("seed number", rng.choice(900, ROWS, replace=False), "number"),
        ("income", rng.integers(40_000, 42_000, ROWS), "number"),
        ("notes", cycle("ok", "redo"), "text"),
        ("who", [f"tree-{n}" for n in COUNT], "id"),
        ("seen", 45_000 + COUNT // 3, "date"),
        ("seen", rng.integers(45_000, 45_400, ROWS), "date"),
        ("seen", 1.7e9 + COUNT * 86_400.5, "date"),
        ("seen", cycle(20240131, 20231205), "date"),
        ("birth date", rng.integers(15_000, 40_000, ROWS), "date"),
        ("seen", cycle("2024-01-31", "5 Jan 2024", "Jan 5, 2024", "31/01/24"), "date"),
        ("age", COUNT, "number"),
        ("pulse", np.sort(rng.integers(50, 110, ROWS)), "number"),
        ("mass", np.sort(NOISE), "number"),
        ("month", COUNT % 12 + 1, "number"),
        ("salary", rng.integers(26_000, 54_000, ROWS), "number"),
        ("pressure", rng.integers(100_000, 103_000, ROWS), "number"),
        ("conc", with_cells(NOISE, "n.d."), "number"),
        ("conc", with_cells(NOISE, [f"<0.{n}" for n in range(30)]), "number"),
        ("rooms", with_cells(COUNT % 9, "unknown"), "number"),
        ("bay", cycle(*range(1, 15), "A", "B", "C"), "category"),
        ("doors", cycle(2, 3, 4, "5more"), "category"),
        ("soil", cycle("clay", "sand"), "category"),
        ("message", [f"see you at {n}" for n in COUNT], "text"),
        ("aside", ["wet", "redone", *["NA"] * (ROWS - 2)], "text"),
        ("nothing", cycle("", "NA"), "ignored"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_column_has_its_kind_and_a_reason(heading, cells, kind):
    data = prepared({"x": NOISE, heading: cells, "y": NOISE[::-1]})
    assert data.columns[1][:2] == (heading, kind)
    assert data.columns[1].why
    assert (data.X.shape[1] > 2) == (kind in ("number", "category") or heading == "message")


def test_any_kind_can_be_chosen():
    columns = {"id": COUNT, "bay": cycle(1, 2, "2.0"), "x": NOISE, "size": cycle(1, 2, "large")}
    data = prepared(
        columns, kinds={"ID": "number", "bay": "Category", "x": "date", "size": "number"}
    )
    assert data.feature_names == ["id", "size", "bay = 1", "bay = 2"]
    for kinds, cause in [
        ({"x": "colour"}, "no kind 'colour'"),
        ({"z": "id"}, "no column “z”"),
        ({"bay": "label", "size": "label"}, "Only one column"),
        (dict.fromkeys(columns, "id"), "No column is left"),
    ]:
        with pytest.raises(ValueError, match=cause):
            prepared(columns, kinds=kinds)
    with pytest.raises(ValueError, match="has no numbers"):
        prepared({"x": NOISE, "soil": cycle("clay", "sand")}, kinds={"soil": "number"})


@pytest.mark.parametrize(
    "gap", ["", "NA", "<null>", "inf", "n.d.", "unknown", "<0.5", -999, 9999, -9]
)
def test_a_gap_gets_the_median(gap):
    skewed = np.exp(NOISE / 2).round(2)
    data = prepared({"x": with_cells(skewed, gap), "y": NOISE})
    filled = with_cells(skewed, np.median(skewed[COUNT % 4 > 0])).astype(float)
    assert data.X[:, 0] == pytest.approx(scale(filled))
    assert "30 missing" in data.columns[0].why
    is_usual = gap in ("", "NA", "<null>", "inf")
    assert is_usual or any(f"“{gap}”" in note for note in data.notes)


def test_nines_are_numbers_among_prices_or_on_request():
    prices, values = cycle(199, 249, 399, 999).astype(float), with_cells(NOISE, 999).astype(float)
    X = prepared({"price": prices, "x": values}, kinds={"x": "number"}).X
    assert pytest.approx(scale([prices, values], axis=1)) == X.T


def test_a_class_that_could_mean_none_is_pointed_out():
    data = prepared({"x": NOISE, "kind": cycle("oak", *["TBD"] * 4)}, "kind")
    assert any("“TBD” is read as a class" in note for note in data.notes)


def test_nines_within_a_columns_range_are_numbers():
    values = with_cells(COUNT % 50 * 3, 99, 0).astype(float)
    assert prepared({"x": values, "y": NOISE}).X[:, 0] == pytest.approx(scale(values))


@pytest.mark.parametrize("remote", [1e10, -32768])
def test_a_remote_value_stays_extreme_without_squashing_the_rest(remote):
    x = prepared({"x": with_cells(NOISE, remote, 0), "y": NOISE}).X[:, 0]
    assert np.abs(x).argmax() == 0
    assert x[1:].std() > 0.7


@pytest.mark.parametrize("background", [0, 16])
def test_pixels_share_one_scale(background):
    pixels = np.abs(background - load_digits().data)
    X = prepared({f"p{at}": column for at, column in enumerate(pixels.T)}).X
    faint = np.flatnonzero(np.ptp(pixels, axis=0) == 1)
    assert np.ptp(X[:, faint], axis=0) == pytest.approx(np.ptp(X[:, 20]) / 16)


@pytest.mark.parametrize("resting", [0, 0.5])
@pytest.mark.parametrize("share", [0.05, 0.5])
def test_a_flag_beside_scores_is_no_pixel(resting, share):
    scores = rng.integers(0, 101, (ROWS, 10)) * (rng.random((ROWS, 10)) >= resting)
    scores[:2] = [[0], [100]]
    columns = {f"score{at}": column for at, column in enumerate(scores.T)}
    flag = (rng.random(ROWS) < share).astype(int)
    assert prepared(columns | {"smoker": flag}).X[:, -1].std() == pytest.approx(1)


@pytest.mark.parametrize(
    ("words", "different"),
    [
        (["AA", "Aa", "aa"], 3),
        (["AaBb", "AABB", "aabb", "Aabb"], 4),
        (["A", "a", "B", "b"], 4),
        (["Oak", "oak", "OAK", "elm", "Elm "], 2),
        (["M", "m", "F", "f"], 2),
        (["No", "no", "yes"], 2),
        ([*["NY", "CA"] * 20, "ny"], 2),
        (["0", "0.0", "1", "1.0", "+1", "x", "y"], 4),
        (["1.1", "1.10", "x", "y", "z"], 5),
    ],
)
def test_spellings_are_one_word_only_if_careless(words, different):
    columns = {"x": NOISE, "words": cycle(*words)}
    assert prepared(columns, kinds={"words": "category"}).X.shape[1] == 1 + different
    assert len(prepared(columns, "words").classes) == different


@pytest.mark.parametrize(("value_count", "feature_count"), [(150, 150), (1200, 1000)])
def test_each_category_has_a_feature_up_to_the_limit(value_count, feature_count):
    data = prepared({"town": [f"town {n % value_count}" for n in range(3 * value_count)]})
    assert data.X.shape[1] == len(data.feature_names) == feature_count
    assert (data.X.sum(axis=1) == 1).all()


@pytest.mark.parametrize("gap", ["NA", "?", "#N/A", "NaN", "n/a", "NULL", ".", "unlabeled"])
def test_what_programs_write_for_no_label_is_none(gap):
    columns = {"x": NOISE, "kind": cycle("oak", "none", gap)}
    assert prepared(columns, "kind").labels[:3] == ["oak", "none", None]
    assert prepared(columns, "kind", classes=[gap]).labels[:3] == ["oak", "none", gap]


def test_labels_that_are_numbers():
    columns = {"x": NOISE, "kind": cycle("0.0", "0", "1", "1.0", "-1.0", "-")}
    assert prepared(columns, "kind").labels[:6] == ["0", "0", "1", "1", "-1.0", None]
    assert prepared(columns, "kind", unlabelled=["-1"]).classes == ("0", "1")


def test_NA_among_codes_like_it_is_asked_about():
    columns = {"x": NOISE, "region": cycle("EU", "AS", "NA")}
    with pytest.raises(ValueError, match="“NA” could mean no label"):
        prepared(columns, "region")
    assert prepared(columns, "region", unlabelled=["NA"]).classes == ("AS", "EU")
    assert set(prepared(columns, "region", classes=["NA"]).labels) == {"AS", "EU", "NA"}


def test_what_does_not_look_like_classes_is_refused_unless_insisted_on():
    columns = {"x": NOISE, "mass": COUNT / 7, "name": [f"n{n}" for n in COUNT]}
    for label, cause in [("mass", "measurement"), ("name", "row names")]:
        with pytest.raises(ValueError, match=cause):
            prepared(columns, label)
        assert len(prepared(columns, None, kinds={label: "label"}).classes) == ROWS
    begun = {"x": NOISE, "section": ["1.1", "1.2", "2.1", "2.2", "3.1", *[""] * (ROWS - 5)]}
    assert len(prepared(begun, "section").classes) == 5
    with pytest.raises(ValueError, match="limit is 200 classes"):
        prepared({"x": 0.5, "kind": [f"k{n}" for n in range(201)] * 3}, "kind")


SITE, FEW = cycle("north", "south", "east"), [0, 1, 0, 1, 1, 0, *[""] * (ROWS - 6)]
REMARKS = with_cells(cycle(""), ["sensor wet", "redone"], [3, 50])


@pytest.mark.parametrize(
    ("columns", "guess"),
    [
        ({"x": NOISE, "site": SITE}, "site"),
        ({"Class": cycle(1, 2), "x": NOISE, "site": SITE}, "Class"),
        ({"site": SITE, "x": NOISE}, "site"),
        ({"x": NOISE, "relevant": FEW, "site": SITE}, "relevant"),
        ({"x": NOISE, "relevant": FEW, "y": SITE}, "y"),
        ({"x": NOISE, "z": NOISE, "site": SITE, "notes": cycle("", "", "ok")}, "site"),
        ({"x": NOISE, "excluded": with_cells(cycle(""), "x"), "site": SITE}, "site"),
        ({"x": NOISE, "aside": REMARKS}, None),
        ({"x": NOISE, "kind": ["oak", "elm", *[""] * (ROWS - 2)]}, "kind"),
        ({"x": NOISE, "kind": ""}, "kind"),
        ({"x": NOISE, "pulse": rng.integers(60, 90, ROWS)}, None),
        ({"x": NOISE, "letter": COUNT % 26}, "letter"),
    ],
)
def test_the_label_column_is_guessed(columns, guess):
    assert guess_label(table_of(columns)) == guess


def test_a_guess_is_marked_with_its_classes():
    table = table_of({"x": NOISE, "site": SITE})
    words = describe_labels(table, prepare(table, "site"), is_guess=True)
    assert "which is a guess" in words
    assert "“east” (40), “north” (40), “south” (40)" in words
    assert "guess" not in describe_labels(table, prepare(table, "site"), is_guess=False)


def test_a_preparation_applies_to_another_table():
    columns = {"x": with_cells(NOISE, -999), "site": SITE, "id": COUNT, "kind": cycle("a", "b")}
    data = prepared(columns, "kind")
    preparation = pickle.loads(pickle.dumps(data.preparation))
    other = {"extra": 1.5, "Site": ["NORTH", "south", "west"], "x": ["", NOISE[1], NOISE[2]]}
    expected = data.X[:3].copy()
    expected[2, 1:] = 0  # an unseen category
    assert preparation.transform(table_of(other)) == pytest.approx(expected)
    with pytest.raises(ValueError, match="no column “site”"):
        preparation.transform(table_of({"x": NOISE, "z": NOISE}))


def test_sparse_features_keep_their_places_in_another_table():
    data = prepare(read_table(b"a 1:4\nb 3:0.5\na 5:1\n"), "label")
    other = data.preparation.transform(read_table(b"a 0:7 1:2\nb 3:0.5 9:1\n"))
    assert other.toarray().tolist() == [[0.5, 0, 0, 0, 0], [0, 0, 0.5, 0, 0]]
