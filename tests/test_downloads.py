"""A job that is created from a download has the state of the exported job."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from oracles import to_dataframe

from dtrust_core import STRATEGIES
from dtrust_core.labelling.download import choose_format
from dtrust_core.labelling.job_cache import LoadedJob
from dtrust_core.labelling.job_table import load_job_table, serialise_table
from dtrust_core.labelling.store import JobStore
from dtrust_core.labelling.table_learner import resolve_strategy
from dtrust_core.tables import guess_label, limits, prepare, read_table, write_csv

CLASS_NAMES = [
    "1.1", "1.2", "2.1", "1", "1.0", "01", "-1", "+1", "NA", "?", "oak", "Oak", "OAK", "é;ü",
    "=1+1", "'=x", "a,b", 'say "hi"', "two\nlines", "Total", "label", "@x", "1,5", "'q'",
]  # fmt: skip
CELL_VALUES = [
    "", "clay", "Clay", "=SUM(A1)", "'", '"', 'a, "b"', " padded ", "x\r\ny", "#1", "-5", "NA",
]  # fmt: skip


@pytest.fixture
def store(tmp_path):
    return JobStore(tmp_path)


def create_job(store, data, label="guess", strategy=None, options=None, user="ann", **choices):
    """Create a job from the file `data` as the Label page does, and return its id."""
    table = read_table(data, **options or {})
    label = guess_label(table) if label == "guess" else label
    prepared = prepare(table, label, **choices)
    return store.create_job(
        user, "file", table_data=serialise_table(table), label_column=label,
        settings=prepared.settings,
        strategy=strategy or resolve_strategy(prepared), skipped_rows=prepared.skipped_rows,
    ).id  # fmt: skip


def open_stored_job(store, job_id):
    job = store.load_job("ann", job_id)
    return job, LoadedJob(*load_job_table(job, store.load_table_data("ann", job_id)))


def export_download(store, job_id):
    job, loaded_job = open_stored_job(store, job_id)
    return loaded_job.export_download(job)


def describe_job(store, job_id):
    job, loaded_job = open_stored_job(store, job_id)
    state, prepared = loaded_job.compute_state(job), loaded_job.prepared
    return {
        "labels": [state.classes[code] if code >= 0 else None for code in state.label_codes],
        "classes": loaded_job.list_classes(job),
        "skips": [row for row in job.skipped_rows if state.label_codes[row] < 0],
        "kinds": {name: kind for name, kind, _ in prepared.columns},
        "strategy": job.strategy,
        "features": prepared.feature_names,
        "X": prepared.X.sum(axis=1).tolist(),
        "cells": to_dataframe(loaded_job.table).to_dict("list"),
    }


def assert_resumes(store, job_id):
    """Assert that a job from the download equals the original, and return its id."""
    resumed_id = create_job(store, export_download(store, job_id))
    before, after = describe_job(store, job_id), describe_job(store, resumed_id)
    for field in ("kinds", "cells"):
        source_columns = [
            n for n in before[field] if not n.startswith(("given", "predicted", "job settings"))
        ]
        before[field], after[field] = (
            {name: description[field][name] for name in source_columns}
            for description in (before, after)
        )
    assert after == before
    return resumed_id


def build_random_file(rng):
    row_count = int(rng.integers(12, 45))
    column_builders = [
        lambda: rng.normal(size=row_count).round(2),
        lambda: np.arange(row_count) + 7,
        lambda: rng.integers(0, 4, row_count),
        lambda: rng.choice(CELL_VALUES, row_count),
        lambda: np.where(
            rng.random(row_count) < 0.3, "n.d.", rng.random(row_count).round(3).astype(str)
        ),
        lambda: [f"note {n}, said the clerk" for n in range(row_count)],
    ]
    headings = rng.choice(["a", "b c", "=d", "é", "x,y", "400", "id", "(u)"], 4, replace=False)
    dataframe = pd.DataFrame(
        {name: column_builders[rng.integers(len(column_builders))]() for name in headings}
    )
    dataframe["size"] = rng.normal(size=row_count).round(3)
    dataframe["kind"] = rng.choice([*rng.choice(CLASS_NAMES, 3), "", "", "NA"], row_count)
    format_index, file = rng.integers(4), io.BytesIO()
    if format_index == 0:
        dataframe.to_parquet(file)
        return file.getvalue()
    return dataframe.to_csv(
        sep=",;\t"[format_index - 1], index=False, lineterminator="\r\n"
    ).encode()


@pytest.mark.usefixtures("two_fold_ensemble")
@pytest.mark.parametrize("seed", range(20))
def test_any_job_resumes_from_its_download(store, seed):
    rng = np.random.default_rng(seed)
    data, label = build_random_file(rng), rng.choice(["kind", "kind", None])
    kinds = {
        name: rng.choice(["category", "ignored", "id", "text", "date"])
        for name in read_table(data).columns[: rng.integers(4)]
    }
    if label:
        kinds[label] = "label"
    label_options = {"unlabelled": ["-1"][: rng.integers(2)], "classes": ["?"][: rng.integers(2)]}
    job_id = create_job(
        store, data, label, rng.choice(list(STRATEGIES)), kinds=kinds, **label_options
    )
    for _ in range(2):
        for name in rng.choice(CLASS_NAMES, rng.integers(4)):
            store.add_class("ann", job_id, name)
        for row in rng.integers(0, 12, rng.integers(12)):
            store.add_answer("ann", job_id, row, rng.choice([*CLASS_NAMES, None]))
        job_id = assert_resumes(store, job_id)


def build_numeric_csv(row_count):
    return write_csv(
        pd.DataFrame({"x": np.arange(row_count) / 7, "y": np.arange(row_count) % 3 / 2})
    )


def build_widest_csv():
    values = np.random.default_rng(0).integers(0, 9, (4, limits.MAX_COLUMNS))
    return write_csv(pd.DataFrame(values).add_prefix("v"))


@pytest.mark.parametrize(
    ("build_file", "names"),
    [
        (lambda: build_numeric_csv(8), ["1.1", "1.2", "2.1", "2.2", "3.1", "3.2"]),
        (lambda: build_numeric_csv(40), [f"kind {n}" for n in range(30)]),
        (lambda: build_numeric_csv(40), list(map(str, range(30)))),
        (build_widest_csv, ["a", "b"]),
        (
            lambda: (
                "1 " + " ".join(f"{n}:0.123456" for n in range(1, 12_001)) + "\n2 1:1\n3:1\n"
            ).encode(),
            ["2"],
        ),
        (
            lambda: (
                b"@relation r\n@attribute bay {1,2}\n@attribute class {a,b}\n@data\n1,a\n2,?\n1,?\n"
            ),
            ["b"],
        ),
    ],
    ids=["fractions", "30 words", "30 numbers", "max columns", "12,000 pairs", "declared kinds"],
)
def test_edge_case_download_resumes(store, build_file, names, monkeypatch):
    if build_file is build_widest_csv:
        monkeypatch.setattr(limits, "MAX_COLUMNS", 100)
    data = build_file()
    job_id = create_job(store, data, "guess" if data[0] in b"1@" else None)
    for row, name in enumerate(names):
        store.add_answer("ann", job_id, row, name)
    assert_resumes(store, job_id)


def test_download_preserves_the_decimal_mark(store):
    data = b"x\tkind\n1,234\ta\n2,500\t\n3,125\tb\n"
    assert_resumes(store, create_job(store, data, options={"decimal": ","}))


@pytest.mark.parametrize("encode", [bytes, gzip.compress])
def test_download_larger_than_the_file_size_limit_is_readable(store, monkeypatch, encode):
    data = build_numeric_csv(300)
    monkeypatch.setattr(limits, "MAX_BYTES", len(data))
    download = gzip.decompress(export_download(store, create_job(store, data, None)))
    assert len(download) > len(data)
    assert len(read_table(encode(download))) == 300


@pytest.mark.parametrize("label", ["kind", None])
def test_job_without_a_label_column_exports_only_its_own_labels(store, label):
    data = write_csv(pd.DataFrame({"x": np.arange(30) / 7, "kind": ["a", "b", ""] * 10}))
    first_id = create_job(store, data, label, ignore=["kind"][: label is None])
    for row in range(20):
        store.add_answer("ann", first_id, row, "old")
    second_id = create_job(store, export_download(store, first_id), None)
    store.add_answer("ann", second_id, 25, "new")
    description = describe_job(store, assert_resumes(store, second_id))
    assert description["labels"] == [None] * 25 + ["new"] + [None] * 4
    assert (description["classes"], description["features"]) == (["new"], ["x"])
    assert ["old"] * 20 in [cells[:20] for cells in description["cells"].values()]


def test_download_round_trips_through_pandas_and_excel(store):
    job_id = create_job(store, build_numeric_csv(12), None, "margin", kinds={"y": "category"})
    for row, name in enumerate("2101"):
        store.add_answer("ann", job_id, row, name)
    before = describe_job(store, job_id)
    dataframe = pd.read_csv(
        io.BytesIO(export_download(store, job_id))
    )  # the labels become 2.0, 1.0 and NaN
    workbook = io.BytesIO()
    dataframe.to_excel(workbook, index=False)
    for converted in (dataframe.to_csv(index=False, na_rep="NA").encode(), workbook.getvalue()):
        after = describe_job(store, create_job(store, converted))
        for field in ("labels", "classes", "strategy", "features"):
            assert after[field] == before[field]


def test_formulas_are_escaped(store):
    job_id = create_job(store, build_numeric_csv(4), None)
    for row, name in enumerate(["=1+1", "@x"]):
        store.add_answer("ann", job_id, row, name)
    assert b",'=1+1,'=1+1" in export_download(store, job_id)


def test_download_of_release_0_1_0_keeps_every_row_and_label():
    text = "x,kind,given label (kind),predicted label (kind)\n1.5,NA,NA,NA\n2.5,,Oak,Oak\n"
    text += "3.5,,oak,oak\n4.5,,,1.0\n5.5,,1.0,1.0\nMean,,1,1\n"
    table = read_table(text.encode())
    assert prepare(table, guess_label(table)).labels == ["NA", "Oak", "oak", None, "1.0", "1"]


def test_corrupt_settings_raise_an_error_that_names_the_column(store):
    download = export_download(store, create_job(store, build_numeric_csv(4), None))
    with pytest.raises(ValueError, match="“job settings” column is damaged"):
        read_table(download.replace(b"}", b""))


def build_edited_download(settings):
    """Return a download whose given labels are "?", a blank, "NA" and a correction."""
    dataframe = to_dataframe(read_table(build_numeric_csv(4))).assign(
        kind=["elm", "oak", "elm", "oak"]
    )
    added_columns = {f"job settings {settings}": ""} if settings else {}
    added_columns |= {"given label (kind)": ["?", "", "NA", "elm"], "predicted label (kind)": "elm"}
    return write_csv(dataframe.assign(**added_columns))


@pytest.mark.parametrize(
    ("settings", "labels"),
    [
        ('{"label": "kind", "classes": ["elm", "oak"]}', [None, "oak", None, "elm"]),
        ('{"label": "kind", "classes": ["elm", "oak", "?"]}', ["?", "oak", None, "elm"]),
        ('{"label": "kind", "classes": ["NA"], "unlabelled": ["NA"]}', [None, "oak", "NA", "elm"]),
        (None, ["?", "oak", "NA", "elm"]),  # release 0.1.0 wrote no settings
    ],
)
def test_missing_value_marker_clears_a_label_unless_it_is_a_class(store, settings, labels):
    job_id = create_job(store, build_edited_download(settings))
    assert describe_job(store, job_id)["labels"] == labels
    job_id = assert_resumes(store, job_id)
    store.add_class("ann", job_id, "?")
    assert_resumes(store, job_id)


@pytest.mark.parametrize(("max_bytes", "extension"), [(2**20, "csv"), (20_000, "parquet")])
def test_row_numbers_are_those_of_the_download(monkeypatch, max_bytes, extension):
    table = read_table(pd.DataFrame({"x": np.arange(1000.0)}).to_parquet())
    monkeypatch.setattr(limits, "MAX_BYTES", max_bytes)
    file_format = choose_format(table)
    assert file_format.extension == extension
    assert file_format.first_row_number == read_table(file_format.write(table)).get_row_number(0)


def test_large_typed_table_is_downloaded_as_parquet_and_resumes(store, monkeypatch):
    vectors = list(np.random.default_rng(0).normal(size=(200, 64)).astype(np.float32))
    pd.DataFrame({"v": vectors, "kind": ["a", "b", None, None] * 50}).to_parquet(
        file := io.BytesIO()
    )
    monkeypatch.setattr(limits, "MAX_BYTES", len(file.getvalue()))
    job_id = create_job(store, file.getvalue())
    store.add_answer("ann", job_id, 2, "c")
    store.add_answer("ann", job_id, 3, None)
    assert export_download(store, job_id).startswith(b"PAR1")
    assert len(export_download(store, job_id)) < 1.25 * limits.MAX_BYTES
    assert describe_job(store, assert_resumes(store, job_id))["skips"] == [3]
