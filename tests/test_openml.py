"""The real `fetch_openml`, against a local HTTP server."""

import hashlib
import json
import socket
from urllib.parse import urlsplit
from urllib.request import urlopen

import numpy as np
import pytest

from benchmarks.server import serve_directory
from dtrust_core import InputError
from dtrust_core.experiments import load_openml, named_source, sources

DATA_PATH = "data/v1/download/1"
X = np.arange(40).reshape(20, 2) / 8
LABELS = ["NUC", "CYT"] * 10
ARFF = "@relation yeast\n@attribute mcg numeric\n@attribute gvh numeric\n"
ARFF += "@attribute site {NUC,CYT}\n@data\n"
ARFF += "".join(f"{a},{b},{label}\n" for (a, b), label in zip(X, LABELS, strict=True))


def build_responses(data_id):
    features = [
        {"index": str(index), "name": name, "data_type": kind, "is_target": str(index == 2).lower()}
        | {"is_ignore": "false", "is_row_identifier": "false", "number_of_missing_values": "0"}
        for index, (name, kind) in enumerate(
            [("mcg", "numeric"), ("gvh", "numeric"), ("site", "nominal")]
        )
    ]
    description = {
        "status": "active",
        "format": "ARFF",
        "url": f"https://openml.invalid/{DATA_PATH}",
        "file_id": "1",
        "md5_checksum": hashlib.md5(ARFF.encode()).hexdigest(),
    }
    qualities = [{"name": "NumberOfInstances", "value": str(len(X))}]
    return {
        str(data_id): {"data_set_description": description},
        f"features/{data_id}": {"data_features": {"feature": features}},
        f"qualities/{data_id}": {"data_qualities": {"quality": qualities}},
    }


@pytest.fixture
def server_directory(tmp_path, monkeypatch):
    """The document root of a local mock of openml.org."""
    directory = tmp_path / "served"
    for name, response in build_responses(181).items():
        path = directory / "api/v1/json/data" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(response))
    (directory / DATA_PATH).parent.mkdir(parents=True)
    (directory / DATA_PATH).write_bytes(ARFF.encode())
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "cache"))
    with serve_directory(directory) as url:
        monkeypatch.setattr(
            "sklearn.datasets._openml.urlopen",
            lambda request: urlopen(url + urlsplit(request.full_url).path),
        )
        yield directory
    load_openml.cache_clear()


def test_dataset_is_downloaded_once_with_aligned_labels(server_directory):
    for _ in range(2):
        data = named_source("yeast")(0)
        assert np.array_equal(data.X, X)
        assert [data.class_names[code] for code in data.y] == LABELS
        load_openml.cache_clear()
        (server_directory / DATA_PATH).unlink(missing_ok=True)


def test_missing_dataset_raises_input_error(server_directory):
    with pytest.raises(InputError, match=r"USPS could not be downloaded.*404.*internet"):
        named_source("usps")


def test_a_server_that_never_responds_times_out(server_directory, monkeypatch):
    monkeypatch.setattr(sources, "OPENML_TIMEOUT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        monkeypatch.setattr("sklearn.datasets._openml.urlopen", lambda _: urlopen(url))
        with pytest.raises(InputError, match=r"Yeast could not be downloaded.*timed out"):
            load_openml("yeast")
    assert socket.getdefaulttimeout() is None


@pytest.mark.parametrize(
    "body", ["<html>Sign in to the campus network</html>", '{"error": "maintenance"}', "[]"]
)
@pytest.mark.parametrize(
    "corrupt_path", [DATA_PATH, "api/v1/json/data/181", "api/v1/json/data/features/181"]
)
def test_corrupt_response_raises_input_error_and_is_not_cached(
    server_directory, corrupt_path, body
):
    original = (server_directory / corrupt_path).read_bytes()
    (server_directory / corrupt_path).write_text(body)
    with pytest.raises(InputError, match="Yeast could not be downloaded"):
        load_openml("yeast")
    (server_directory / corrupt_path).write_bytes(original)
    assert np.array_equal(load_openml("yeast").X, X)
