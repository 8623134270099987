"""No line of a text file or a sheet is dropped, moved or split without evidence."""

import csv
import io
import re
import tracemalloc
from datetime import timedelta

import numpy as np
import pytest
from openpyxl import Workbook
from oracles import to_dataframe

from dtrust_core import InputError
from dtrust_core.tables import guess_label, prepare, read_table
from dtrust_core.tables.reading import list_sheets
from dtrust_ui.shell.markdown import remove_command_flags

WORDS = ["soup", "bread", "was", "very", "cold", "tasty", "again", "our", "kind", "slow", "the"]
ODD_TEXTS = ["#1 fan of it", "Re: lunch today", "Total", "a | b", "so, so", 'a "b" c', "x,\ny", "*"]
NUMBERS = [[n % 7 + 0.5, n % 5 * 1.25 + 3, ["oak", "elm"][n % 2]] for n in range(30)]


def make_sentence(rng):
    return " ".join(rng.choice(WORDS, rng.integers(4, 10)))


def write_rows(rows, **dialect):
    csv.writer(file := io.StringIO(), **dialect).writerows(rows)
    return file.getvalue().encode()


def write_workbook(merges=(), cells=(), **sheets):
    workbook = Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for reference in merges:
        sheet.merge_cells(reference)
    for reference in cells:
        sheet[reference] = "stray"
    workbook.save(file := io.BytesIO())
    return file.getvalue()


def read_rows(data, **options):
    return to_dataframe(read_table(data, **options)).to_numpy().tolist()


@pytest.mark.parametrize("seed", range(60))
def test_valid_csv_of_texts_is_read_as_the_csv_module_wrote_it(seed):
    rng = np.random.default_rng(seed)
    texts = [make_sentence(rng) for _ in range(40)]
    for index in [*rng.integers(5, 40, 4), 39]:
        texts[index] = str(rng.choice(ODD_TEXTS))
    texts[rng.integers(25, 38)] = ""
    labels = [str(rng.choice([["0", "1"], ["good", "bad"]][seed % 2])) for _ in range(15)]
    labels = [""] * 3 + labels + [""] * 22
    header, rows = {
        0: (["text", "label"], list(zip(texts, labels, strict=True))),
        1: (["label", "text"], list(zip(labels, texts, strict=True))),
        2: (["review"], [(text,) for text in texts]),
    }[seed % 3]
    has_header = seed % 5 > 0
    data = write_rows([header] * has_header + rows, delimiter=",;\t"[seed % 4 % 3])
    assert read_rows(data) == list(map(list, rows))


@pytest.mark.parametrize("comma_period", [1000, 4, 2])
def test_lines_of_prose_are_one_column(comma_period):
    rng = np.random.default_rng(0)
    lines = [make_sentence(rng) + ", really" * (n % comma_period == 0) for n in range(30)]
    lines[7] = '"Never" is what she said'
    assert read_rows("\n".join(lines).encode()) == [[line] for line in lines]


def test_texts_of_equal_length_are_not_split_at_spaces():
    lines = [" ".join(np.roll(WORDS, n)[:6]) for n in range(11)]
    assert read_rows("\n".join(["text", *lines]).encode()) == [[line] for line in lines]


def test_backslashes_may_escape_quotes():
    data = b'text,label\n"so \\"fine\\", really",good\n"C:\\\\ is full",bad\nplain,good\n'
    assert [row[0] for row in read_rows(data)] == ['so "fine", really', "C:\\ is full", "plain"]


@pytest.mark.parametrize("heading", ["FEA1", "ORC", "ARROW1", "PAR1"])
def test_a_heading_may_begin_like_a_binary_signature(heading):
    assert len(read_table(write_rows([[heading, "b", "kind"], *NUMBERS], delimiter="\t"))) == 30


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("вкусный хлеб и хороший сервис сегодня", "cp1251"),
        ("今天的米饭很好吃，下次还会再点一份", "gbk"),
        ("今日のご飯はとても美味しかったです", "cp932"),
        ("zażółć gęślą jaźń, bardzo świeży chleb", "cp1250"),
        ("la crème brûlée était très réussie", "cp1252"),
    ],
)
def test_windows_code_pages_are_detected_and_reported(text, encoding):
    content = write_rows([["text", "label"], *[[text, n % 2] for n in range(9)]]).decode()
    table = read_table(content.encode(encoding))
    assert table.get_text("text", 0) == text
    assert "(--encoding)" in table.notes[0]
    assert re.fullmatch(r"Read as [\w-]+\.", remove_command_flags(table.notes[0]))


@pytest.mark.parametrize("is_label_first", [False, True])
@pytest.mark.parametrize("name", ["average", "mean", "max", "median"])
def test_a_last_class_named_like_a_statistic_is_data(name, is_label_first):
    rows = [["a", "b", "grade"], *[[n % 5, n % 3, "xy"[n % 2]] for n in range(30)], [2, 1, name]]
    assert len(read_table(write_rows(row[::-1] if is_label_first else row for row in rows))) == 31


def test_a_total_that_is_not_the_sum_is_a_question():
    rows = [["name", "x", "y", "kind"], *[[f"t{n}", *row] for n, row in enumerate(NUMBERS)]]
    sums = np.sum([row[:2] for row in NUMBERS], axis=0)
    table = read_table(write_rows([*rows, ["Total", *sums, ""]]))
    assert (len(table), table.notes[0][:16]) == (30, "Skipped line 32:")
    stale = write_rows([*rows, ["Total", *sums - 9, ""]])
    with pytest.raises(InputError, match=r"Line 32 begins with “Total”.*to 31 .* to 32"):
        read_table(stale)
    assert [len(read_table(stale, last_line=line)) for line in (31, 32)] == [30, 31]


def test_blank_rows_of_a_wide_table_are_spacing_unless_they_are_asked_for():
    data = write_rows([["x", "y", "kind"], *NUMBERS[:9], [""] * 3, *NUMBERS[9:], [""] * 3])
    assert (len(read_table(data)), len(read_table(data, keep_blank_rows=True))) == (30, 31)


def test_an_index_column_without_a_heading_does_not_hide_the_header():
    rng = np.random.default_rng(0)
    table = read_table(write_rows([["", "review"], *[[n, make_sentence(rng)] for n in range(20)]]))
    assert (table.header, len(table)) == (["", "review"], 20)


def test_descriptions_under_the_header_are_reported_and_no_classes():
    questions = ["Response ID", "How often do you travel?", "Would you renew your ticket?"]
    rows = [[f"R{n}", ["often", "rarely"][n % 2], ["Yes", "No", ""][n % 3]] for n in range(30)]
    table = read_table(write_rows([["id", "Q1", "Q2"], questions, *rows]))
    assert prepare(table, "Q2").classes == ("No", "Yes")
    assert table.notes == ("Skipped line 2: units or descriptions under the header.",)


@pytest.mark.parametrize(
    "header",
    [
        [["c#kind", "D#bay", "m#tag", "x"]],
        [["kind", "bay", "tag", "x"], ["cD", "D", "mS", "C"]],
        [["kind", "bay", "tag", "x"], ["d", "d", "s", "c"], ["class", "", "meta", ""]],
    ],
    ids=["one line", "two lines", "three lines"],
)
def test_orange_headers_declare_kinds(header):
    rows = [[n % 2, n % 3, f"t{n % 4}", n / 7] for n in range(20)]
    table = read_table(write_rows(header + rows, delimiter="\t"))
    kinds = {name: kind for name, kind, _ in prepare(table, guess_label(table)).columns}
    assert (len(table), kinds) == (
        20,
        {"kind": "label", "bay": "category", "tag": "id", "x": "number"},
    )


@pytest.mark.parametrize(("roles", "kind"), [("meta", "id"), ("meta include=True", "text")])
def test_orange_text_is_learned_if_it_is_included(roles, kind):
    rng = np.random.default_rng(0)
    header = [["text", "x", "y"], ["string", "continuous", "discrete"], [roles, "", "class"]]
    rows = [[make_sentence(rng), n / 7, n % 2] for n in range(40)]
    assert (
        prepare(read_table(write_rows(header + rows, delimiter="\t")), "y").columns[0].kind == kind
    )


@pytest.mark.parametrize("line", ["1,2,3", "1", "{5 1}", "@attribute"])
def test_an_arff_error_names_its_line(line):
    lines = ["@relation r", "@attribute x real", "@attribute y {a, very b}", "@data", "1,very b"]
    assert read_rows("\n".join(lines).encode()) == [["1", "very b"]]
    lines.insert(index := 3 if line[0] == "@" else 5, line)
    with pytest.raises(InputError, match=f"Line {index + 1} "):
        read_table("\n".join(lines).encode())


def test_a_merged_cell_labels_each_of_its_rows():
    rows = [["x", "y", "label"], *[row[:2] for row in NUMBERS]]
    rows[1], rows[11] = [*rows[1], "oak"], [*rows[11], "elm"]
    table = read_table(write_workbook(["C2:C11", "C12:C21"], data=rows))
    assert prepare(table, "label").labels == ["oak"] * 10 + ["elm"] * 10 + [None] * 10


def test_group_headings_complete_the_header():
    header = [["leaf", None, "seed", None, "site"], ["length", "width", "length", "width"]]
    rows = [[*row[:2], *row] for row in NUMBERS]
    table = read_table(write_workbook(["A1:B1", "C1:D1", "E1:E2"], data=header + rows))
    assert table.columns == ["leaf length", "leaf width", "seed length", "seed width", "site"]
    assert (len(table), table.notes) == (30, ())


def test_a_title_above_texts_is_not_the_header():
    rng = np.random.default_rng(0)
    rows = [[make_sentence(rng), *["spam", "ham"][n % 2 : n % 2 + (n < 8)]] for n in range(60)]
    table = read_table(write_workbook(data=[["Messages"], [], ["message", "sort"], *rows]))
    assert (table.header, len(table)) == (["message", "sort"], 60)


def test_a_table_beside_the_data_gives_no_label():
    rows = [["x", "y", "tree", None, "Class", "Count"], *map(list, NUMBERS)]
    rows[1] += [None, "oak", 15]
    rows[2] += [None, "elm", 15]
    table = read_table(write_workbook(data=rows))
    assert prepare(table, guess_label(table)).feature_names == ["x", "y"]


def test_a_sheet_of_notes_is_passed_over_and_any_sheet_can_be_named():
    notes, rows = [["Column", "Meaning"], ["x", "height"]], [["x", "y", "kind"], *NUMBERS]
    data = write_workbook(notes=notes, short=rows[:11], long=rows * 3)
    assert list_sheets(data) == ["notes", "short", "long"]
    assert (len(read_table(data)), len(read_table(data, sheet="notes"))) == (10, 1)


@pytest.mark.parametrize("reference", ["ZZ100000", "XFD1", "B1048576"])
def test_a_remote_cell_is_reported_and_not_allocated(reference):
    rows = [["x", "y", "kind"], *NUMBERS]
    data = write_workbook(cells=[reference], first=rows, second=rows)
    tracemalloc.start()
    first, second = (read_table(data, sheet=name) for name in ("first", "second"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert to_dataframe(first).equals(to_dataframe(second)) and peak < 20e6
    assert reference in second.notes[-1] and len(first.notes) == 1


def test_excel_durations_are_seconds():
    seconds = np.arange(30) * 7001.0
    rows = [[timedelta(seconds=each), row[0]] for each, row in zip(seconds, NUMBERS, strict=True)]
    data = prepare(read_table(write_workbook(data=[["wait", "x"], *rows])), None)
    assert data.X[:, 0] == pytest.approx((seconds - seconds.mean()) / seconds.std())


def test_a_first_text_with_an_odd_label_is_no_row_of_units():
    rng = np.random.default_rng(0)
    rows = [[make_sentence(rng), str(n % 2) if n else "unsure"] for n in range(20)]
    assert read_rows(write_rows([["text", "label"], *rows])) == rows


def test_unquoted_texts_under_one_heading_are_not_split_at_their_commas():
    lines = [f"{make_sentence(np.random.default_rng(n))}, really" for n in range(20)]
    assert read_rows("\n".join(["text", *lines]).encode()) == [[line] for line in lines]


def test_removing_command_flags_keeps_quoted_text():
    message = "“a (--b)” is a class. Say which (--unlabelled, --class), or not (line 3)."
    assert remove_command_flags(message) == "“a (--b)” is a class. Say which, or not (line 3)."
