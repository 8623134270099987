"""Text and vectors as features, the preparation in a pipeline, and `dtrust predict`."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from dtrust_core import ActiveLearner, InputError
from dtrust_core.classifier import Classifier
from dtrust_core.labelling.job_table import deserialise_table, serialise_table
from dtrust_core.tables import Preparation, prepare, read_table, write_csv
from dtrust_ui.cli import main

RNG = np.random.default_rng(0)
KINDS = np.array(["=elm", "oak"])[np.arange(300) % 2]
TREES = pd.DataFrame(
    {
        "id": [f"t{n}" for n in range(300)],
        "height": (RNG.normal(20, 2, 300) + 10 * (KINDS == "oak")).round(1),
        "girth": RNG.normal(size=300).round(2),
        "soil": RNG.choice(["clay", "sand"], 300),
        "kind": KINDS,
    }
)
OAKS = TREES[TREES.kind == "oak"].drop(columns="kind")


def messages(words, filler):
    return [
        " ".join(RNG.permutation([*RNG.choice(words[n % 2], 2), *RNG.choice(filler, 6)]))
        for n in range(300)
    ]


def accuracy_of(data, labels=30):
    learner = ActiveLearner(data.X, blocks=data.blocks)
    learner.teach(range(labels), KINDS[:labels])
    return np.mean(learner.predict() == KINDS)


def parquet(frame):
    file = io.BytesIO()
    frame.to_parquet(file)
    return read_table(file.getvalue())


@pytest.mark.parametrize("beside", [[], ["girth", "soil"]])
@pytest.mark.parametrize("spaced", [True, False])
def test_text_is_learned_alone_or_beside_other_columns(beside, spaced):
    texts = messages(
        [["prize", "winner", "cash"], ["lunch", "mum", "home"]],
        ["a", "to", "you", "the", "is", "for", "me", "at", "it", "on"],
    )
    if not spaced:
        texts = [
            t.replace(" ", "")
            for t in messages([["免费", "中奖"], ["吃饭", "回家"]], list("我你他的了在是有"))
        ]
    table = read_table(TREES[beside].assign(message=texts, kind=KINDS).to_csv(index=False).encode())
    data = prepare(table, "kind")
    assert data.columns[-2].kind == "text" and accuracy_of(data) > 0.9
    assert data.preparation.transform(table) == pytest.approx(data.X)


def test_idle_text_does_no_harm_and_a_labellers_remarks_are_not_learned():
    chatter = messages([list("abc"), list("abc")], [f"word{n}" for n in range(200)])
    remarks = [f"surely an {kind}, number {n}" if n < 30 else "" for n, kind in enumerate(KINDS)]
    data = prepare(
        read_table(TREES.assign(said=chatter, notes=remarks).to_csv(index=False).encode()), "kind"
    )
    assert accuracy_of(data) > 0.95
    assert "said" in data.preparation.sources and "notes" not in data.preparation.sources


def test_vectors_are_one_block_that_outlasts_the_store_and_the_download():
    vectors = (RNG.normal(size=(300, 24)) + (KINDS == "oak")[:, None]).astype(np.float32)
    frame = TREES[["girth", "kind"]].assign(image=[*vectors[:-1], None])
    table = parquet(frame)
    data = prepare(table, "kind")
    assert data.blocks == [range(24)] and accuracy_of(data) > 0.95
    centred = vectors[:-1] - vectors[:-1].mean(axis=0)
    assert data.X[:-1, :24] == pytest.approx(centred / np.sqrt(centred.var(axis=0).sum()), abs=1e-5)
    download = read_table(write_csv(table))
    for again in (deserialise_table(serialise_table(table)), download):
        assert pytest.approx(data.X, abs=1e-6) == prepare(again, "kind").X
    with pytest.raises(InputError, match="has 3 numbers in row 1, not 24"):
        data.preparation.transform(parquet(frame.assign(image=list(vectors[:, :3]))))
    ragged = parquet(frame.assign(image=[vectors[0, : 2 + n % 2] for n in range(300)]))
    assert prepare(ragged, "kind").columns[-1].kind == "ignored"


def test_a_pipeline_of_the_fitted_parts_pickles_and_can_be_fitted_again():
    data = prepare(read_table(TREES.to_csv(index=False).encode()), "kind")
    learner = ActiveLearner(data.X)
    learner.teach(range(30), KINDS[:30])
    pipeline = pickle.loads(pickle.dumps(make_pipeline(data.preparation, learner.classifier())))
    assert pipeline.predict(TREES).tolist() == learner.predict().tolist()
    assert (
        clone(pipeline).fit(TREES, KINDS)[0].get_feature_names_out().tolist() == data.feature_names
    )
    unfitted = make_pipeline(Preparation(), Classifier())
    assert cross_val_score(unfitted, TREES.drop(columns="kind"), KINDS, cv=2).min() > 0.95


@pytest.fixture
def predict(tmp_path, monkeypatch, capsys):
    def run(new, *options, labelled=TREES.assign(kind=TREES.kind[:40])):  # noqa: B008
        new.to_csv("new.csv", index=False), labelled.to_csv("old.csv", index=False)
        words = ["predict", "new.csv", "--from", "old.csv", "--label", "kind", "-o", "out.csv"]
        monkeypatch.setattr("sys.argv", ["dtrust", *words, *options])
        with pytest.raises(SystemExit) as stop:
            main()
        return capsys.readouterr().err if stop.value.code else pd.read_csv("out.csv")

    monkeypatch.chdir(tmp_path)
    return run


def test_a_new_file_is_prepared_as_the_labelled_one(predict):
    new = OAKS.assign(soil="peat", extra=1)[["soil", "girth", "extra", "height"]].rename(
        columns=str.upper
    )
    out = predict(new)
    assert list(out) == [*new, "predicted label (kind)", "prediction confidence (kind)"]
    assert (out["predicted label (kind)"] == "oak").mean() > 0.95
    assert out["HEIGHT"].tolist() == new["HEIGHT"].tolist()
    assert list(predict(out)) == list(out)


def test_categories_that_the_model_never_saw_are_named(predict, capsys):
    data, notes = prepare(read_table(TREES.to_csv(index=False).encode()), "kind"), []
    new = OAKS[:5].assign(soil=["peat", "CLAY", "", "peat", "sand"])
    for frame in (OAKS, new):
        data.preparation.transform(read_table(frame.to_csv(index=False).encode()), notes)
    [note] = notes
    assert "“soil”" in note and "3 of 5 rows" in note and note.endswith("“peat”, “(blank)”.")
    predict(new)
    assert note in capsys.readouterr().err


def test_confidence_is_lower_between_the_classes_and_a_formula_stays_text(predict):
    out = predict(OAKS[:3].assign(height=[18, 25, 32], girth=0))
    sure, between, also_sure = out["prediction confidence (kind)"]
    assert 0.5 <= between < min(sure, also_sure) <= 1
    assert out["predicted label (kind)"][0] == "'=elm"
    assert len(predict(OAKS[:1])) == 1


def test_mistakes_are_named_and_nothing_is_overwritten(predict):
    assert "in new.csv: There is no column “height”, “soil”" in predict(OAKS[["id", "girth"]])
    assert "is the input file" in predict(OAKS, "-o", "old.csv")
    assert "two or more classes" in predict(OAKS, labelled=TREES.assign(kind=TREES.kind[:1]))


@pytest.mark.parametrize("rows", [1, 4, 300])
@pytest.mark.parametrize("heading", ["review", "what they said"])
def test_one_column_of_sentences_is_one_column(heading, rows):
    marks = ["", "; so", ", and  then", "!", " a|b"]
    texts = [f"it was {'very ' * (n % 7)}good on day {n}{marks[n % 5]}" for n in range(rows)]
    table = read_table(pd.DataFrame({heading: texts}).to_csv(index=False).encode())
    assert (table.header, table[heading].to_pylist()) == ([heading], texts)


def test_a_pipeline_with_text_keeps_its_blocks_when_it_is_fitted_again():
    frame = TREES[["girth", "soil"]].assign(said=messages([["elm"], ["oak"]], list("abcdefgh")))[
        :60
    ]
    frame.loc[0, "soil"] = "peat"
    preparation = Preparation().fit(frame)
    pipeline = make_pipeline(preparation, Classifier(blocks=preparation.blocks))
    assert cross_val_score(pipeline, frame, KINDS[:60], cv=2, error_score="raise").min() > 0.9


SAID = messages([["prize", "cash"], ["lunch", "mum"]], ["a", "to", "you", "the", "is", "for"])


@pytest.mark.usefixtures("two_fold_ensemble")
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"height": [f"{value:.0f} cm" for value in OAKS.height * 100]}, "“height” is in “cm”"),
        ({"height": OAKS.height * 100}, "“height” has values around"),
        ({"height": OAKS.height / 1000}, "“height” has values around"),
        ({"girth": None}, "“girth” is empty"),
        ({"soil": None}, "“soil” is empty"),
        ({"said": "le repas était très bon ce soir"}, "“said” has only 0% known words"),
    ],
)
def test_a_column_unlike_the_learned_one_stops_the_prediction(predict, changes, message):
    labelled = TREES.assign(height=TREES.height.map("{} m".format), said=SAID)
    new = OAKS.assign(said=SAID[1::2]).assign(**changes)
    assert message in predict(new, labelled=labelled)
    assert len(predict(new, "--ignore", *changes, labelled=labelled)) == len(new)


def test_each_row_of_the_new_file_gets_a_prediction(predict):
    new = OAKS[:20].copy()
    new.iloc[7] = None
    assert predict(new)["id"].fillna("").tolist() == new["id"].fillna("").tolist()
    texts = pd.DataFrame({"said": [*SAID[:5], "", *SAID[5:9], ""]})
    assert len(predict(texts, labelled=pd.DataFrame({"said": SAID, "kind": KINDS}))) == 11


@pytest.mark.parametrize(("known", "new"), [(bool, int), (int, bool)])
def test_true_is_1_in_either_file(predict, known, new):
    flags = pd.DataFrame({"girth": TREES.girth, "lobed": KINDS == "oak"})
    labelled = flags.astype({"lobed": known}).assign(kind=KINDS)
    out = predict(flags.astype({"lobed": new}), labelled=labelled)
    assert (out["predicted label (kind)"] == "oak").tolist() == flags.lobed.tolist()


def test_a_column_that_only_labelled_rows_fill_is_no_feature(predict):
    labelled = TREES.assign(kind=TREES.kind[:40], seconds=TREES.girth[:40] + 9)
    assert len(predict(OAKS, labelled=labelled)) == len(OAKS)


def test_text_on_a_minority_of_rows_is_learned():
    table = read_table(write_csv(TREES[["girth", "kind"]].assign(said=SAID[:120] + [""] * 180)))
    assert "said" in prepare(table, "kind").preparation.sources


def test_each_file_has_its_own_reading_options(predict):
    assert len(predict(OAKS, "--new-last-line", "11")) == 10
    assert len(predict(OAKS, "--from-last-line", "41")) == len(OAKS)
    assert len(predict(OAKS, "--last-line", "41", "--new-last-line", "6")) == 5
