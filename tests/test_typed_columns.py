"""Parquet files and DataFrames keep their types, and notations for numbers keep their values."""

import io
import tracemalloc
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import scale

from dtrust_core import InputError
from dtrust_core.tables import Preparation, guess_label, prepare, read_table, write_csv
from dtrust_core.tables.features.text import TextEncoder

RNG = np.random.default_rng(0)
X, LABELS = RNG.normal(size=40).round(2), ["oak", "elm"] * 20
SECONDS = RNG.integers(30, 5000, 40)


def read_parquet(source):
    pq.write_table(pa.table(source), file := io.BytesIO())
    return read_table(file.getvalue())


def read_columns(**columns):
    return read_table(write_csv(pd.DataFrame(columns)))


@pytest.mark.parametrize(
    ("values", "kind", "first_cell"),
    [
        (pa.array([UUID(int=n).bytes for n in range(40)], pa.uuid()), "id", str(UUID(int=0))),
        (pd.period_range("2020-01", periods=40, freq="M").array, "date", "2020-01"),
        (pd.date_range("2020-01-31", periods=40).date, "date", "2020-01-31"),
        (pd.to_timedelta(np.arange(40) * 61 + 90, "s").array, "number", "0:01:30"),
        (pd.array([2**60 + n % 2 for n in range(40)], "Int64"), "number", str(2**60)),
        (
            pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(80.0).reshape(40, 2)),
            "vector",
            "[0, 1]",
        ),
    ],
    ids=["uuid", "period", "date", "duration", "integer", "tensor"],
)
def test_a_type_decides_the_kind_and_the_cells_are_written_unchanged(values, kind, first_cell):
    table = read_parquet({"x": X, "typed": values, "label": LABELS})
    assert prepare(table, "label").columns[1].kind == kind
    assert read_table(write_csv(table)).get_text("typed", 0) == first_cell


def test_a_record_column_does_not_shift_the_others():
    table = read_parquet(
        {"m": [{"x": 1.0, "s": "a"}] * 40, "m.x": X, "c": LABELS[::-1], "label": LABELS}
    )
    data = prepare(table, "label")
    assert data.labels == LABELS and data.X[:, 0] == pytest.approx(scale(X))


@pytest.mark.parametrize("name", [None, "tag"])
def test_a_saved_index_is_neither_label_nor_feature(name):
    index = pd.Index(RNG.permutation(900)[:40], name=name)
    table = read_parquet(pd.DataFrame({"x": X, "grade": [1, 2] * 20}, index))
    assert guess_label(table) == "grade" and prepare(table, "grade").feature_names == ["x"]


def test_pandas_categoricals_are_categories():
    dataframe = pd.DataFrame({"store_id": pd.Categorical([1, 2, 9, 2] * 10), "band": pd.cut(X, 2)})
    features = Preparation().fit_transform(dataframe)
    assert features.shape == (40, 5) and (features.sum(axis=1) == 2).all()
    assert (
        prepare(read_parquet(dataframe[["store_id"]]), None).X.tolist() == features[:, :3].tolist()
    )


def test_embeddings_need_little_more_memory_than_their_features():
    vectors = RNG.normal(size=(8000, 384)).astype(np.float32)
    table = read_parquet({"v": pa.FixedSizeListArray.from_arrays(vectors.ravel(), 384)})
    tracemalloc.start()
    features = prepare(table, None).X
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.cells[0].nbytes < 1.1 * vectors.nbytes and peak < 2 * features.nbytes


@pytest.mark.parametrize("write", [lambda v: str(tuple(v.tolist())), str], ids=["tuple", "numpy"])
def test_vectors_as_python_prints_them_are_vectors(write):
    vectors = RNG.normal(size=(40, 30))
    centred = vectors - vectors.mean(axis=0)
    data = prepare(read_columns(id=range(40), v=list(map(write, vectors))), None)
    assert pytest.approx(centred / np.sqrt(centred.var(axis=0).sum()), abs=1e-6) == data.X


@pytest.mark.parametrize(
    ("values", "write"),
    [
        (SECONDS * 100, lambda value: f"₹{value:,}"),
        (SECONDS, lambda value: f"{value} ₽"),
        (SECONDS - 2500, lambda value: f"(${-value:,.2f})" if value < 0 else f"${value:,.2f}"),
        (SECONDS, lambda value: f"{value // 60}:{value % 60:02}"),
        (SECONDS, lambda value: f"{value // 3600}:{value // 60 % 60:02}:{value % 60:02}"),
    ],
    ids=["rupees", "roubles", "accounting", "m:ss", "h:mm:ss"],
)
def test_a_notation_gives_the_plain_numbers(values, write):
    data = prepare(read_columns(x=X, amount=list(map(write, values.tolist()))), None)
    assert data.X[:, 1] == pytest.approx(scale(values))


def test_ticked_options_are_categories_and_decimal_commas_are_not():
    ticks = [np.sort(RNG.choice(6, 1 + n % 2, replace=False)) + 1 for n in range(80)]
    data = prepare(read_columns(q=[",".join(map(str, each)) for each in ticks]), None)
    assert data.X.tolist() == [[option in each for option in range(1, 7)] for each in ticks]
    decimals = [f"{value:.1f}".replace(".", ",") for value in SECONDS / 600]
    assert prepare(read_columns(q=decimals, site=LABELS), "site").columns[0].kind == "number"


def test_leading_zeros_tell_codes_apart():
    table = read_columns(x=X, label=["0117", "117", "0250", "117"] * 10)
    assert set(prepare(table, "label").classes) == {"0117", "117", "0250"}


@pytest.mark.parametrize("heading", ["label", "kind"])
def test_201_classes_are_refused_when_the_label_is_guessed(heading):
    table = read_columns(x=np.arange(603) / 7, **{heading: [f"k{n % 201}" for n in range(603)]})
    with pytest.raises(InputError, match="201 classes; the limit is 200"):
        prepare(table, guess_label(table))


def test_text_without_spaces_is_text():
    texts = ["".join(RNG.choice(list("កខគឃងចឆជ"), 20)) for _ in range(40)]
    assert prepare(read_columns(said=texts, label=LABELS), "label").columns[0].kind == "text"


def test_many_text_columns_share_a_budget_of_features():
    texts = [f"answer {n} of the form was {n % 7} days late" for n in range(40)]
    data = prepare(read_columns(**{f"q{n}": texts for n in range(45)}), None)
    assert len(data.blocks) == 45 and data.X.shape[1] <= 2048


def test_counting_terms_by_token_equals_scikit_learns_tf_idf():
    texts = [
        " ".join(RNG.choice(["Ab", "ab,", "c-d", "é", "东西", "\n"], 9)) + "x" for _ in range(30)
    ]
    encoder = TextEncoder(read_columns(t=texts, label=LABELS[:30]), "t", 1)
    oracle = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True)
    expected = oracle.fit_transform(texts).toarray()
    terms = encoder._weight_terms(encoder._count_terms(texts)).toarray()
    assert terms[:, : expected.shape[1]] == pytest.approx(expected, abs=1e-6)
