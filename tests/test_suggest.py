import csv
import io

import numpy as np
import pytest

from dtrust_core import ActiveLearner
from dtrust_core.tables import prepare, read_table
from dtrust_ui.cli import main


def make_csv(label_count=6, row_count=30):
    sizes = np.random.default_rng(0).normal(size=(row_count, 2)).round(2)
    rows = (
        f"plant-{index},{x + 3 * (index % 2):.2f},{y},"
        f"{['oak', 'elm'][index % 2] * (index < label_count)}\n"
        for index, (x, y) in enumerate(sizes)
    )
    return "name,height,width,kind\n" + "".join(rows)


@pytest.fixture
def run_suggest(tmp_path, monkeypatch, capsys):
    def run_command(text, *options):
        path = tmp_path / "plants.csv"
        path.write_bytes(text.encode())
        monkeypatch.setattr("sys.argv", ["dtrust", "suggest", str(path), *options])
        with pytest.raises(SystemExit) as exit_info:
            main()
        assert path.read_bytes() == text.encode()
        stdout, stderr = capsys.readouterr()
        return stdout, stderr, exit_info.value.code

    return run_command


def parse_rows(stdout):
    return [line.split() for line in stdout.splitlines()[1:]]


def test_output_is_the_learners_batch_with_names_and_predictions(run_suggest):
    stdout, _, exit_status = run_suggest(
        make_csv(), "--label", "kind", "-n", "4", "--strategy", "margin"
    )
    data = prepare(read_table(make_csv().encode()), "kind")
    learner = ActiveLearner(data.X, "margin")
    learner.teach(range(6), data.labels[:6])
    predictions = learner.predict()
    assert parse_rows(stdout) == [
        [str(index + 2), f"plant-{index}", predictions[index]] for index in learner.query(4)
    ]
    assert exit_status == 0


def test_row_numbers_match_a_spreadsheet(run_suggest):
    text = "Plants of the valley\n\n" + make_csv().replace("plant-1,", '\n"plant\none",')
    sheet = list(csv.reader(io.StringIO(text)))
    rows = parse_rows(run_suggest(text, "--label", "kind")[0])
    assert len(rows) == 10
    assert all(sheet[int(number) - 1][0] == name for number, name, _ in rows)


def test_report_lists_every_column_and_marks_a_guessed_label(run_suggest):
    stderr = run_suggest(make_csv(), "--column", "width=ignored", "--unlabelled", "elm")[1]
    kinds = [line.split()[:2] for line in stderr.splitlines()[1:5]]
    assert kinds == [["name", "id"], ["height", "number"], ["width", "ignored"], ["kind", "label"]]
    assert "“kind”, which is a guess. Its classes: “oak” (3)." in stderr
    assert "is a guess" not in run_suggest(make_csv(), "--column", "kind=label")[1]
    assert "“NA” (3)" in run_suggest(make_csv().replace("elm", "NA"), "--class", "NA")[1]


def test_file_without_labels_is_accepted(run_suggest):
    stdout, stderr, _ = run_suggest(make_csv(label_count=0), "--label", "kind")
    assert len({name for _, name in parse_rows(stdout)}) == 10
    assert "nothing is labelled yet" in stderr


def test_exhausted_pool_is_reported(run_suggest):
    stdout, stderr, _ = run_suggest(make_csv(label_count=28), "--label", "kind")
    assert {name for _, name, _ in parse_rows(stdout)} == {"plant-28", "plant-29"}
    assert "Only 2 of the 10" in stderr
    stdout, _, exit_status = run_suggest(make_csv(label_count=30), "--label", "kind")
    assert "nothing left to label" in stdout
    assert exit_status == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--label", "colour"], "no column “colour”"),
        (["--label", "height"], "looks like a measurement"),
        (["--column", "height"], "takes NAME=KIND"),
        (["--column", "height=tall"], "no kind 'tall'"),
        (["--strategy", "psychic"], "unknown strategy 'psychic'"),
    ],
)
def test_invalid_options_fail_with_their_cause(run_suggest, options, message):
    _, stderr, exit_status = run_suggest(make_csv(), *options)
    assert exit_status == 1
    assert message in stderr


@pytest.mark.parametrize("label", ["kind", "missing"])
def test_control_characters_are_escaped(run_suggest, label):
    text = make_csv()
    for word in ("name", "plant-", "oak", "elm"):
        text = text.replace(word, f"\x1b]0;title\x9c\u202e{word}")
    output = "".join(map(str, run_suggest(text, "--label", label)))
    assert r"\x1b]0;title" in output
    assert output.replace("\n", "").isprintable()


def test_complete_guessed_label_column_prints_a_hint(run_suggest):
    labelled_csv = make_csv(label_count=30).replace("kind", "site")
    assert "If “site” is not the label column" in run_suggest(labelled_csv)[0]
    assert "is not the label" not in run_suggest(labelled_csv, "--label", "site")[0]
    stdout, stderr, _ = run_suggest(
        labelled_csv.replace("\n", ",\n").replace("site,", "site,label")
    )
    assert len(parse_rows(stdout)) == 10 and "The label column is “label”" in stderr
