"""What users stored with a release still opens. Never regenerate these fixtures.

Release 0.1.0 wrote `format_1/`: a dump of its store, and the rows and classes that it showed.
Release 0.2.0 wrote `format_2/`: a dump of a store that it had upgraded from 0.1.0 and added jobs
to, the downloads of those jobs, and what it showed for each job.
"""

import ast
import inspect
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from oracles import to_dataframe

from dtrust_core import InputError
from dtrust_core.labelling import format_1
from dtrust_core.labelling.blind_check import score_checks
from dtrust_core.labelling.job_cache import LoadedJob
from dtrust_core.labelling.job_table import load_job_table
from dtrust_core.labelling.store import JobStore
from dtrust_core.labelling.table_learner import resolve_strategy
from dtrust_core.tables import guess_label, prepare, read_table

FORMAT_1, FORMAT_2 = (Path(__file__).parent / f"format_{version}" for version in (1, 2))
EXPECTED_1 = json.loads((FORMAT_1 / "shown.json").read_text("utf-8"))
EXPECTED_2 = json.loads((FORMAT_2 / "expected.json").read_text("utf-8"))


def restore_store(fixture_directory, data_directory):
    store = JobStore(data_directory)
    with closing(sqlite3.connect(store.path)) as db:
        db.executescript((fixture_directory / "jobs.sql").read_text("utf-8"))
    return store


def execute_sql(store, statement, *parameters):
    with closing(sqlite3.connect(store.path)) as db, db:
        return db.execute(statement, parameters).fetchall()


def find_job_id(store, name):
    return {value: key for key, value in store.list_job_names("ann").items()}[name]


def open_by_name(store, name):
    job = store.load_job("ann", find_job_id(store, name))
    return job, LoadedJob(*load_job_table(job, store.load_table_data("ann", job.id)))


def get_rows(table, column_count=None):
    return ["|".join(row) for row in to_dataframe(table).iloc[:, :column_count].to_numpy().tolist()]


def index_labels(labels):
    return {str(row): label for row, label in enumerate(labels) if label}


@pytest.mark.parametrize("name", EXPECTED_1)
def test_format_1_job_keeps_each_answer_on_its_row(tmp_path, name):
    job, loaded_job = open_by_name(restore_store(FORMAT_1, tmp_path), name)
    assert loaded_job.list_classes(job) == EXPECTED_1[name]["classes"]
    download = read_table(loaded_job.export_download(job))
    labels = prepare(download, guess_label(download)).labels
    rows = [row.rpartition("|") for row in EXPECTED_1[name]["rows"]]
    assert labels == [label or None for _, _, label in rows]
    assert get_rows(download, rows[0][0].count("|") + 1) == [cells for cells, _, _ in rows]


@pytest.mark.parametrize("name", EXPECTED_2)
def test_job_in_format_2_store_opens_as_released(tmp_path, name):
    job, loaded_job = open_by_name(restore_store(FORMAT_2, tmp_path), name)
    expected, state = EXPECTED_2[name], loaded_job.compute_state(job)
    assert loaded_job.list_classes(job) == expected["classes"]
    assert index_labels(map(state.get_label, range(len(loaded_job.table)))) == expected["labels"]
    assert (job.skipped_rows, job.strategy) == (expected["skipped"], expected["strategy"])
    if not job.builtin_dataset:
        assert loaded_job.table.header == expected["header"]
        assert get_rows(loaded_job.table) == expected["rows"]
    if "features" in expected:
        assert loaded_job.prepared.feature_names == expected["features"]


@pytest.mark.parametrize("name", sorted(path.stem for path in FORMAT_2.glob("*.csv")))
def test_released_download_resumes_its_job(name):
    table, expected = read_table(FORMAT_2 / f"{name}.csv"), EXPECTED_2[name]
    prepared = prepare(table, guess_label(table))
    assert list(prepared.classes) == expected["classes"]
    assert index_labels(prepared.labels) == expected["labels"]
    assert prepared.feature_names == expected["features"]
    assert resolve_strategy(prepared) == expected["strategy"]
    if name != "resumed":  # its table is itself a download, whose added columns are rewritten
        assert get_rows(table, len(expected["header"])) == expected["rows"]


def test_stored_decimal_mark_applies(tmp_path):
    _, loaded_job = open_by_name(restore_store(FORMAT_2, tmp_path), "decimal-commas")
    table = read_table(FORMAT_2 / "decimal-commas.csv")
    for prepared in (loaded_job.prepared, prepare(table, guess_label(table))):
        assert prepared.preparation.unscale_numbers(prepared.X[:1, :2])[0] == pytest.approx(
            [0.5, 1.234]
        )


def test_stored_blind_checks_keep_their_scores(tmp_path):
    job, _ = open_by_name(restore_store(FORMAT_2, tmp_path), "blind-check")
    assert [check.accuracy for check in score_checks(job.answers)] == [(1, 2), (2, 3)]
    assert job.active_check is job.resumable_check is None


def test_format_1_job_is_migrated_once(tmp_path, monkeypatch):
    store = restore_store(FORMAT_1, tmp_path)
    job_id = find_job_id(store, "plain.csv")
    with ThreadPoolExecutor(4) as executor:
        [data] = set(executor.map(store.load_table_data, ["ann"] * 4, [job_id] * 4))
    monkeypatch.delattr(format_1, "_parse_file")
    assert store.load_table_data("ann", job_id) == data
    [(settings,)] = execute_sql(store, "SELECT settings FROM jobs WHERE id = ?", job_id)
    expected = {"label": "kind", "kinds": {"v": "ignored"}, "classes": ["fir", "yew"]}
    assert json.loads(settings) == expected


@pytest.mark.parametrize("data", [b"PK\x03\x04", b"\x1f\x8b", b"", b"u,kind\n0.5,fir\n1.5,yew\n"])
def test_failed_migration_keeps_the_job_and_blocks_no_other(tmp_path, data):
    store = restore_store(FORMAT_1, tmp_path)
    job_id = find_job_id(store, "plain.csv")
    execute_sql(store, "UPDATE files SET data = ? WHERE job = ?", data, job_id)
    assert store.load_job("ann", job_id).labels_by_row == {7: "pine", 4: "ash"}
    with pytest.raises(InputError, match=r"Cannot migrate the job “plain\.csv”"):
        store.load_table_data("ann", job_id)
    query = "SELECT data, settings, ignored FROM jobs JOIN files ON job = id WHERE id = ?"
    assert execute_sql(store, query, job_id) == [(data, None, '["v"]')]
    assert len(open_by_name(store, "no-label.csv")[1].table) == 8
    store.delete_job("ann", job_id)
    assert job_id not in store.list_job_names("ann")


def test_format_1_reader_imports_no_project_module():
    nodes = ast.walk(ast.parse(inspect.getsource(format_1)))
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    assert imports and not [line for line in imports if "dtrust" in line]


def test_newer_store_format_is_refused_unchanged(tmp_path):
    store = restore_store(FORMAT_2, tmp_path)
    execute_sql(store, "PRAGMA user_version = 99")
    before = store.path.read_bytes()
    with pytest.raises(InputError, match="newer"):
        store.create_job("ann", "digits", builtin_dataset="digits")
    assert store.path.read_bytes() == before
