import bz2
import gzip
import io
import re

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from oracles import to_dataframe

from dtrust_core import InputError
from dtrust_core.tables import guess_label, limits, prepare, read_table

HEADER = "name,x,y,kind\n"
BODY = "a,1.5,10,café\nb,2.5,30,none\nc,1.5,30,\nd,2.5,10,café\n"
CLEAN = HEADER + BODY


def saved(method):
    file = io.BytesIO()
    frame = pd.read_csv(io.StringIO(CLEAN), keep_default_na=False)
    getattr(frame, method)(file, **({"index": False} if method == "to_excel" else {}))
    return file.getvalue()


def load(data, **options):
    table = read_table(data.encode() if isinstance(data, str) else data, **options)
    return prepare(table, guess_label(table))


FORMS = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "windows": CLEAN.replace(",", ";").replace(".", ",").encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "bom": "\ufeff" + CLEAN,
    "title": "My plants\n\n" + CLEAN + ",,,\n",
    "units": HEADER + ",(cm),(g),\n" + BODY + "Total,8,80,\n",
    "spaces": CLEAN.replace(",", " , "),
    "no header": BODY,
    "code fence": f"```csv\n{CLEAN}```\n",
    "bare units": HEADER + ",cm,g,\n" + BODY,
    "units in cells": CLEAN.replace(".5,", ".5 cm,"),
    "joined files": CLEAN + HEADER,
    "footnote": CLEAN + "\nSource: my notebook\n",
    "padded footnote": CLEAN + "Source: my notebook,,,\n",
    "summaries": CLEAN + "Mean,2,20,\nSD,0.5,10,\nMax,2.5,30,\n",
    "unknown summaries": CLEAN + "\nMean,2,20,\nCV%,25,50,\n",
    "rounded means": CLEAN + "\n,2.0,20.0,\n",
    "footnote with a year": CLEAN + "Source: my notebook, 2021\n",
    "two rows of units": HEADER + ",cm,g,\n,Avg,Smp,\n" + BODY,
    "joined with marks": CLEAN + "\ufeff" + HEADER,
    "prices": CLEAN.replace(",10,", ",-$10,").replace(",30,", ",$30*,"),
    "tight units": CLEAN.replace("0,", "0m2,"),
    "bare sums": CLEAN + ",8,80,\n",
    "single quotes": re.sub(r"([^,\n]+)", r"'\1'", CLEAN),
    "no last separator": CLEAN.replace(",\n", "\n"),
    "row names": CLEAN.removeprefix("name,"),
    "aligned": "".join("{:5}{:>5}{:>5}  {}\n".format(*line.split(",")) for line in CLEAN.split()),
    "arff": "% trees\n@RELATION 'my trees'\n@attribute name string\n@attribute\tx integer\n"
    "@attribute 'y' real\n@attribute kind {café, none} % a comment\n@data\n"
    + BODY.replace(",\n", ",?\n"),
    "arff with extras": "@relation r\n@attribute name string\n@attribute x real\n"
    "@attribute y real\n@attribute kind {café,none}\n@data\na,1.5,10,café % so\n"
    "b,2.5,30,none,{2}\nc\t1.5\t30\t?\nd,2.5,10,café\n",
    "orange": (HEADER + "s,c,continuous,café none\nmeta,,,class\n" + BODY).replace(",", "\t"),
    "orange, no roles": (HEADER + "s,c,c,d\n,,,\n" + BODY).replace(",", "\t"),
    "orange, one line": "mS#name,C#x,y,cD#kind\n" + BODY,
    "excel": saved("to_excel"),
    "parquet": saved("to_parquet"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_like_the_clean_file(form):
    data = load(FORMS[form])
    assert data.X.tolist() == [[-1, -1], [1, 1], [-1, 1], [1, -1]]
    assert data.labels == ["café", "none", None, "café"]
    assert data.row_names == list("abcd")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        (CLEAN + "e,1\n", "Line 6 has 2 cells"),
        (CLEAN + 'e,1,2,"open\nf,1,2,b\n', "Line 6 opens a quote"),
        (CLEAN + "e,2,café\n", "Line 6 has 3 cells"),
        (CLEAN.replace("a,", '"a,').replace("c,", 'c",'), "Line 2 opens a quote that swallows"),
        ("height,label\n10,1,oak\n10,5,elm\n", "header on line 1 has 2 cells"),
        ("gold,flaky,\n" + "red,rough,oak\nred,smooth,\n" * 5, "Line 1 could be the header or"),
        ("rent;kind\n1.838;a\n938;b\n", "decimals or thousands"),
        ("1,2 1:2\n2 1:3\n", "multi-label"),
        (FORMS["arff"] + "e,1,2,ash\n", "Line 12 has the value “ash”"),
        (FORMS["arff"].replace("@data", "@inputs x\n@data"), "KEEL"),
        (FORMS["arff"].replace("real", "relational"), "multi-instance"),
        ('<?xml version="1.0"?><dataset name="trees">', "XRFF"),
        ("oak, elm.\n\nheight: continuous.\nwidth: continuous.\n", "C4.5"),
        ("a=1, b=2.5, oak\nb=3, elm\n", "basket"),
        ("1 |f a:1 b:2\n-1 |f a:3\n", "Vowpal Wabbit"),
        ('[{"x": 1}, {"x": 2}]', "JSON"),
        (saved("to_stata"), "Stata"),
        (saved("to_feather"), "Feather"),
        (saved("to_pickle"), "pickle"),
        (bz2.compress(CLEAN.encode()), "bzip2"),
        ('x,label\n"1,234",a\n"2,500",b\n', "decimals or thousands"),
        ("1 1:2\n2 1:x\n1 2:1\n", "row 2"),
        ("1 1:2\n2 2000000000:1\n", "limit of 100,000"),
        ("1 1:2\n2 99999999999999:1\n", "limit of 100,000"),
        (FORMS["gzip"][:-12], "damaged"),
        (FORMS["excel"][:200], "Excel"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) and value.isascii() else "",
)
def test_bad_input_names_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        load(data)


@pytest.mark.parametrize("form", ["clean", "gzip", "excel", "parquet", "arff"])
@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_BYTES"])
def test_limits(form, limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match="limit"):
        read_table(FORMS[form].encode() if form in ("clean", "arff") else FORMS[form])


def test_a_small_file_may_not_unpack_past_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="decompressed"):
        read_table(gzip.compress(b"1,2\n" * 1000))


def test_a_named_encoding_is_strict():
    assert load(CLEAN.encode("utf-8-sig"), encoding="utf-8").feature_names == ["x", "y"]
    with pytest.raises(InputError, match="Line 2 has a byte, 0xE9, that is not utf-8"):
        load(CLEAN.encode("cp1252"), encoding="utf-8")


MEASURED = "".join(f"{n % 7}.5,{n % 5}.25,{n % 3}.75,{'ab'[n % 2]}\n" for n in range(30))
WORDS = "".join(f"{['red', 'tan'][n % 2]},{['thorns', 'no'][n % 3 > 0]},oak\n" for n in range(30))


@pytest.mark.parametrize(
    ("first_line", "body", "is_header"),
    [
        ("400,410,425,variety", MEASURED, True),
        ("900,850,700,variety", MEASURED, True),
        ("0,1,2,variety", MEASURED, True),
        ("7,1,4,class", MEASURED, True),
        ("1990,1991,1992,1993", MEASURED.replace("a", "1").replace("b", "2"), True),
        ("0.5,1.25,2.75,rare", MEASURED, False),
        ("400,410,420,a", MEASURED, False),
        ("n.d.,a", "n.d.,a\n" + "1.5,b\n2.5,a\n3.5,b\n" * 5, False),
        ("leaf,bark,kind", WORDS, True),
        ("leaf,thorns,kind", WORDS, True),
        ("red,thorns,label", WORDS, True),
        ("gold,thorns,oak", WORDS, False),
        ("d,d,d", "c,d,c\nc,c,c\nd,c,d\n" * 9, False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_header_is_told_from_data(first_line, body, is_header):
    table = read_table(f"{first_line}\n{body}".encode())
    assert len(table) == body.count("\n") + (not is_header)
    assert (table.header == first_line.split(",")) == is_header


@pytest.mark.parametrize(
    "last",
    [
        "Max,1.5,10,",
        "e,,,café",
        "e,n.d.,,café",
        "e,2,20,",
        "e,1,2,total",
        "SE,1.5,10,",
        "e,absent,,",
        "e,<0.5,<1,",
        "e,,,",
    ],
)
def test_an_odd_last_row_is_still_a_row(last):
    assert len(read_table((CLEAN + last).encode())) == 5


def test_a_class_may_be_named_like_a_summary():
    assert len(read_table(b"x,kind\n1.5,good\n2.5,good\n3.5,average\n4.5,average\n")) == 4


@pytest.mark.parametrize("row", ["{kind},{n}.5,2", "{n}.5,2,{kind}"])
def test_the_class_column_may_lack_a_heading(row):
    body = "\n".join(row.format(n=n, kind="ab"[n % 2]) for n in range(8))
    data = load(f"x,y\n{body}")
    assert (data.feature_names, data.labels) == (["x", "y"], ["a", "b"] * 4)


def test_a_blank_in_an_aligned_file_stays_in_its_column():
    text = "   x     y  kind\n 1.5  20.5  oak\n      30.5  elm\n 2.5        oak\n 3.5  40.5\n"
    rows = to_dataframe(read_table(text.encode())).to_numpy().tolist()
    assert rows[1:] == [["", "30.5", "elm"], ["2.5", "", "oak"], ["3.5", "40.5", ""]]


@pytest.mark.parametrize("closer", ["", 'gap of 3"'])
def test_stray_quotes_among_tabs_are_text(closer):
    notes = ["a", '"bent', "b", closer, "c"]
    text = "x\tnote\tkind\n" + "".join(f"{n}.5\t{note}\toak\n" for n, note in enumerate(notes))
    assert read_table(text.encode())["note"].to_pylist() == notes


def test_a_quoted_cell_may_look_like_rows():
    table = read_table(b'text,label\n"Hello, world\nbye",yes\nfine,no\nwell,yes\n')
    assert table["text"].to_pylist() == ["Hello, world\nbye", "fine", "well"]


def test_arff_declares_its_kinds_and_may_be_sparse():
    data = load(
        "@relation r\n@attribute day date 'yyyy'\n@attribute bay {1,2}\n@attribute x numeric\n"
        "@attribute class {no,yes}\n@data\n{0 2020,2 2.0}\n{0 2021,1 2,3 yes}\n2022,1,?,no\n"
    )
    assert [column.kind for column in data.columns] == ["date", "category", "number", "label"]
    assert data.X.round(2).tolist() == [[1.22, 1, 0], [-1.22, 0, 1], [0, 1, 0]]
    assert data.labels == ["no", "yes", "no"]


def test_orange_names_the_class_wherever_it_is():
    data = load("n\tbay\tw\tsite\nd\td\tc\td\nclass\t\tweight\t\n" + "1\t5\t1\ta\n2\t6\t2\tb\n" * 2)
    assert [column.kind for column in data.columns] == ["label", "category", "ignored", "category"]


@pytest.mark.parametrize("odd", [[b"\xff\x00"] * 2, [b"\x00\x01"] * 2, [[1], [2]], [{"a": 1}] * 2])
def test_a_parquet_column_that_is_not_cells_is_left_out_by_name(odd):
    file = io.BytesIO()
    pq.write_table(pa.table({"x": [1.5, 2.5], "photo": odd, "label": [b"a", b"b"]}), file)
    data = load(file.getvalue())
    assert (data.feature_names, data.labels) == (["x"], ["a", "b"])
    assert data.columns[1][:2] == ("photo", "ignored")
    assert re.search("binary|lists", data.columns[1].why)


def test_a_header_may_be_a_comment():
    assert read_table(b"# x y label\n1.5 2.5 0\n2.5 3.5 1\n").header == ["x", "y", "label"]


def test_a_first_row_of_markers_is_not_units():
    assert len(read_table((HEADER + "e,n.d.,<0.5,control\n" + BODY).encode())) == 5


@pytest.mark.parametrize(
    ("end", "kept"),
    [
        ("Re: lunch today,\n", 1),
        ("#sunday was the longest day that I have had in a year,\n", 1),
        ('"two\nlines",\nand one more,\n', 2),
        ("\nSource: my inbox\n", 0),
    ],
)
def test_unlabelled_messages_at_the_end_are_no_footnotes(end, kept):
    rows = "".join(f"message number {i},{'ab'[i % 2] if i < 10 else ''}\n" for i in range(30))
    assert len(read_table(f"text,label\n{rows}{end}".encode())) == 30 + kept


def test_skipped_comment_lines_are_counted():
    table = read_table(f"{CLEAN}# checked\n{BODY}# twice\n".encode())
    assert len(table) == 8
    assert table.notes == ("Skipped lines 6, 11: comments.",)


def test_subtotals_are_no_classes():
    text = "kind,x\noak,1.5\noak,2.5\noak Total,4\nelm,3.5\nelm,1.5\nelm Total,5\nGrand Total,9\n"
    assert load(text).labels == ["oak", "oak", "elm", "elm"]


def test_the_classes_that_arff_declares_are_classes():
    data = load("@relation r\n@attribute x real\n@attribute class {NA,EU,AS}\n@data\n1,NA\n2,?\n")
    assert (data.labels, data.classes) == (["NA", None], ("NA", "EU", "AS"))
