"""The Label page in a real browser."""

import csv
import io
import re
import secrets
from urllib.parse import urljoin

import numpy as np
import pandas as pd
from playwright.sync_api import expect
from test_downloads import create_job, export_download

from benchmarks.browser import click_button, follow_link
from dtrust_core.labelling.store import JobStore
from dtrust_core.tables import prepare, read_table
from dtrust_ui.labelling.answer_controls import assign_shortcuts

ROW_SELECTOR = "[data-testid=dtrust-row]"
NEW_JOB_PATH = "Label?job=new"
MARKUP_LABELS = [
    "<img src=//a.example/x>",
    "![x](//a.example/x) **b**",
    "$x^2$ :red[a] `c`",
    ":smile: :100: :+1:",
    "www.1a.com a@1b.org",
    "http://1.2.3.4/ &amp;",
    ":material/home: :streamlit:",
    "a -> b -- c <= d",
    "=1+1",
    "-1",
    "+1",
    "1. x",
]


def build_csv(labels, heading="kind", blank_count=30):
    file = io.StringIO()
    values = np.random.default_rng(0).normal(size=(len(labels) + blank_count, 2)).round(2)
    rows = zip(values, [*labels, *[""] * blank_count], strict=True)
    csv.writer(file).writerows(
        [["id", "<i>x</i>", "y", heading]]
        + [[f"<u>{n}</u>", x, y, label] for n, ((x, y), label) in enumerate(rows)]
    )
    return file.getvalue().encode()


def upload_file(page, data):
    file = {"name": "*mine*.csv", "mimeType": "text/csv", "buffer": data}
    page.set_input_files("input[type=file]", file)


def start_job(page, data=None):
    """Start a job on the file `data`, or on the digits. Return the first row index."""
    if data is None:
        page.get_by_role("button", name="Label handwritten digits").click()
    else:
        upload_file(page, data)
        page.get_by_role("button", name="Start labelling").click()
    return wait_for_row(page, 0)


def open_job(open_page, data):
    """Store a job on the file `data`, and return its page. This is cheaper than `start_job`."""
    token, page = secrets.token_hex(32), open_page("_stcore/health")
    create_job(JobStore(), data, "label", user=token)
    url = urljoin(page.url, "/Label")
    page.context.add_cookies([{"name": "dtrust_visitor", "value": token, "url": url}])
    page.goto(url)
    wait_for_row(page, 0)
    return page


def wait_for_row(page, answer_count):
    """Wait for the row card and buttons after `answer_count` answers. Return the row index."""
    row = page.wait_for_selector(f'{ROW_SELECTOR}[data-answers="{answer_count}"]').get_attribute(
        "data-row"
    )
    page.wait_for_selector(f'[class*="st-key-undo-"][class*="-{answer_count}-{row}"]')
    page.wait_for_function("window.dtrustFiltersPresses")  # the shortcuts' script can load last
    return int(row)


def download_labels(page):
    with page.expect_download() as download_info:
        page.get_by_role("button", name="Labels and predictions").click()
    return download_info.value.path().read_bytes()


def parse_labels(data):
    """Return the labels of the download `data` by row index."""
    table = read_table(data)
    labels = prepare(table, table.columns[-2]).labels
    return {row: label for row, label in enumerate(labels) if label}


def test_class_named_after_a_shortcut_is_assigned_it():
    assert assign_shortcuts(["-1", "1", "10", "0"]) == {"1": "1", "0": "0", "-1": "2", "10": "3"}


def test_digits_are_labelled_by_shortcuts_and_download_from_a_corrupt_store(open_page):
    page = open_page(NEW_JOB_PATH)
    first = start_job(page)
    expect(page.get_by_role("img", name="The row as an image")).to_be_in_viewport(ratio=1)
    page.keyboard.press("7")
    second = wait_for_row(page, 1)
    page.keyboard.press("s")
    third = wait_for_row(page, 2)
    page.keyboard.press("3")
    wait_for_row(page, 3)
    expect(page.locator(ROW_SELECTOR)).to_contain_text("The model guesses")
    page.keyboard.press("z")
    assert wait_for_row(page, 2) == third != second

    page.get_by_placeholder("Name a new class").press_sequentially("1 or 7s\n")
    page.get_by_role("button", name="1 or 7s").click()
    wait_for_row(page, 3)
    expect(page.locator(".st-key-status")).to_contain_text("2 of 1,797 rows labelled, 1 skipped")
    for selector in (ROW_SELECTOR, ".st-key-answers", ".st-key-new-class"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=0.99)
    assert parse_labels(download_labels(page)) == {first: "7", third: "1 or 7s"}
    open_tab(page, "Measure")
    expect(page.locator(".st-key-true-curve .scatterlayer .trace")).to_have_count(2)

    JobStore().path.write_bytes(b"damaged" * 1000)
    page.reload()
    expect(page.get_by_text("Cannot use the job store")).to_be_visible()
    assert parse_labels(download_labels(page)) == {first: "7", third: "1 or 7s"}


def test_key_repeat_and_double_click_answer_one_row(open_page):
    page = open_job(open_page, build_csv("0123456" * 2, "label"))
    first = wait_for_row(page, 0)
    page.keyboard.down("4")
    second = wait_for_row(page, 1)
    page.keyboard.down("4")  # auto-repeat
    page.keyboard.up("4")
    page.locator(".st-key-classes button").nth(5).hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        third = wait_for_row(page, 2)
    page.keyboard.press("Shift+Numpad6")  # Playwright's way to type 6 on the number pad
    wait_for_row(page, 3)
    assert parse_labels(download_labels(page)).items() >= {
        (first, "4"),
        (second, "5"),
        (third, "6"),
    }


def test_markup_in_labels_is_escaped_and_the_download_resumes_the_job_with_its_skips(open_page):
    page = open_page(NEW_JOB_PATH)
    data = build_csv(MARKUP_LABELS, "label", blank_count=3)
    row = start_job(page, data)
    buttons = page.locator(".st-key-classes button p")
    expect(buttons).to_have_count(len(MARKUP_LABELS))
    assert buttons.all_inner_texts() == sorted(MARKUP_LABELS)
    assert not buttons.locator(":not(span:empty)").count()
    expect(page.locator(ROW_SELECTOR)).to_contain_text(f"Row {row + 2} · <u>{row}</u>")
    expect(page.locator(f"{ROW_SELECTOR} dt")).to_have_text(["id", "<i>x</i>", "y"])
    buttons.nth(sorted(MARKUP_LABELS).index("=1+1")).click()
    skipped_row = wait_for_row(page, 1)
    page.keyboard.press("s")
    remaining_row = wait_for_row(page, 2)
    assert re.search(r"/Label\?job=[0-9a-f]+$", page.url)

    download = download_labels(page)
    assert b",=1+1" not in download
    assert parse_labels(download) == dict(enumerate(MARKUP_LABELS)) | {row: "=1+1"}
    other_user_page = open_page(NEW_JOB_PATH)
    upload_file(other_user_page, download)
    expect(other_user_page.get_by_text("job settings", exact=True)).to_have_count(2)
    click_button(other_user_page, "Start labelling")
    assert wait_for_row(other_user_page, 1) == remaining_row
    expect(other_user_page.locator(".st-key-status")).to_have_text(
        "13 of 15 rows labelled, 1 skipped"
    )
    other_user_page.keyboard.press("2")
    expect(other_user_page.get_by_text("Skipped rows are under Answers")).to_be_visible()
    open_tab(other_user_page, "Answers")
    other_user_page.get_by_text("Skipped", exact=True).click()
    rows = other_user_page.locator(".st-key-listed button")
    expect(rows).to_have_text([re.compile(f"^Row {skipped_row + 2} · no label")])


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def test_stale_tab_overwrites_no_answer(open_page, server):
    page = open_page(NEW_JOB_PATH)
    row = start_job(page, build_csv(["a", "b", "a"]))
    stale_page = page.context.new_page()
    stale_page.goto(f"{server}/Label")
    assert wait_for_row(stale_page, 0) == row
    page.keyboard.press("2")
    wait_for_row(page, 1)
    stale_page.keyboard.press("1")
    expect(stale_page.get_by_text("Another tab has labelled that row")).to_be_visible()
    wait_for_row(stale_page, 1)
    assert parse_labels(download_labels(page))[row] == "b"

    click_button(page, "Delete this job")
    click_button(page, "Delete for good")
    expect(page.locator("input[type=file]")).to_be_attached()  # the upload is closed too
    stale_page.keyboard.press("1")
    expect(stale_page.get_by_text("There is no such job")).to_be_visible()
    expect(stale_page.get_by_role("button", name="Label handwritten digits")).to_be_visible()


def test_typing_a_class_name_triggers_no_shortcut_and_every_undo_applies(open_page):
    page = open_job(open_page, build_csv([f"k{n}" for n in range(9)] * 2, "label"))
    field, buttons = (
        page.get_by_placeholder("Name a new class"),
        page.locator(".st-key-classes button"),
    )
    field.click()
    for name, count in (("good", 10), ("spruce 1", 11), ("Good", 11)):
        page.keyboard.type(f"{name}\n")
        expect(buttons).to_have_count(count)
    expect(page.get_by_text("is another, add it again")).to_be_visible()
    page.keyboard.type("Good\n")
    expect(buttons).to_have_count(12)
    page.keyboard.press("Escape")
    rows = []
    for count, key in enumerate("qw121212"):
        rows.append(wait_for_row(page, count))
        page.keyboard.press(key)
    wait_for_row(page, 8)
    for _ in range(6):
        page.keyboard.press("z")
    wait_for_row(page, 2)
    assert {row: x for row, x in parse_labels(download_labels(page)).items() if row >= 18} == dict(
        zip(rows, ["spruce 1", "Good"], strict=False)
    )


def test_job_is_corrected_measured_and_used(open_page, tmp_path):
    true_labels = ["elm", "oak"] * 40
    lines = [f"tree-{n},{9 * (n % 2) + n / 99:.2f},{n * 7 % 5}" for n in range(80)]
    labels = [*true_labels[:6], "oak", *true_labels[7:16], *[""] * 64]
    text = "Trees\n\nname,size,age,kind\n" + "".join(
        f"{a},{b}\n" for a, b in zip(lines, labels, strict=True)
    )
    page = open_page(NEW_JOB_PATH)
    start_job(page, text.encode())

    open_tab(page, "Answers")
    page.get_by_role("button", name="Row 8 · oak · looks like elm").click()
    expect(page.locator(ROW_SELECTOR)).to_contain_text(
        "Row 8 of the download, 10 of your file · tree-6"
    )
    wait_for_row(page, 0)
    page.keyboard.press("1")
    wait_for_row(page, 1)
    page.get_by_label("Search").fill("TREE-79")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Row 81 · no label").click()
    page.locator('[class*="st-key-answer-1-"][class*="-1-79"] button').click()
    wait_for_row(page, 2)

    open_tab(page, "Measure")
    click_button(page, "Start a blind check")
    expect(page.locator(ROW_SELECTOR)).to_contain_text("guess is hidden")
    for count in range(2, 5):
        row = wait_for_row(page, count)
        expect(page.locator(ROW_SELECTOR)).not_to_contain_text("guesses")
        page.locator(".st-key-classes button").nth((row + (count == 4)) % 2).click()
    expect(page.get_by_text("right on 2 of 3 random rows")).not_to_contain_text("since")
    row = wait_for_row(page, 5)
    open_tab(page, "Answers")
    page.get_by_label("Search").fill(f"row {row + 2}")
    page.keyboard.press("Enter")
    page.get_by_role("button", name=f"Row {row + 2} · no label").click()
    expect(page.locator(f"{ROW_SELECTOR}[data-way=opened]")).to_contain_text("guess is hidden")
    click_button(page, "Leave this row as it is")
    open_tab(page, "Measure")
    click_button(page, "End the check")
    expect(page.get_by_text("It has learned 3 labels since")).to_be_visible()

    open_tab(page, "Classes")
    click_button(page, "Change")
    page.get_by_label("New name").fill("ash")
    click_button(page, "Rename")
    expect(page.locator(".own-bars th")).to_have_text(["ash", "oak"])
    click_button(page, "Find more")
    expect(page.locator(ROW_SELECTOR)).to_contain_text("scores higher for ash")

    open_tab(page, "Model")
    expect(page.locator(".own-bars th")).to_have_count(2)
    open_tab(page, "Use")
    with pd.ExcelWriter(tmp_path / "new.xlsx") as workbook:
        for sheet, column in (("girths", "girth"), ("sizes", "size")):
            # Age 1 would nearly duplicate tree-43, which the check mislabelled on purpose.
            dataframe = pd.DataFrame({"age": [4, 3], column: [9.5, 0.5]})
            dataframe.to_excel(workbook, sheet_name=sheet, index=False)
    page.set_input_files("input[type=file]", tmp_path / "new.xlsx")
    expect(page.get_by_text("There is no column “size”")).to_be_visible()
    page.get_by_role("combobox", name="Excel sheet").click()
    page.get_by_role("option", name="sizes").click()
    with page.expect_download() as download_info:
        page.get_by_role("button", name="with predictions").click()
    assert read_table(download_info.value.path())["predicted label (kind)"].to_pylist() == [
        "oak",
        "ash",
    ]

    follow_link(page, "Your data")
    expect(page.get_by_text("Its 20 labelled rows")).to_be_visible()


def test_open_file_stays_in_sync_with_its_job_across_pages(open_page):
    page = open_page("Your_data")
    upload_file(page, build_csv("ab" * 6, "label"))
    click_button(page, "Label the blank rows")
    click_button(page, "Start labelling")
    wait_for_row(page, 0)
    page.keyboard.press("1")
    wait_for_row(page, 1)
    first = page.url
    click_button(page, "New job")
    expect(page.locator("input[type=file]")).to_be_attached()
    expect(page.get_by_role("button", name="Start labelling")).to_have_count(0)

    follow_link(page, "Your data")
    click_button(page, "Label the blank rows")
    wait_for_row(page, 1)
    assert page.url == first
    follow_link(page, "Your data")
    page.get_by_label("Kind of y").select_option("ignored")
    expect(page.get_by_text("this starts a new job")).to_be_visible()
    click_button(page, "Label the blank rows")
    wait_for_row(page, 0)
    expect(page.locator(".st-key-status")).to_contain_text("13 of 42 rows labelled")
    assert prepare(read_table(download_labels(page)), "label").feature_names == ["<i>x</i>"]


def test_fully_labelled_download_opens_for_corrections_and_predictions(open_page, tmp_path):
    store = JobStore(tmp_path)
    job_id = create_job(store, build_csv("abab", "label", blank_count=1))
    store.add_answer("ann", job_id, 4, "a")
    resumed_page = open_page(NEW_JOB_PATH)
    upload_file(resumed_page, export_download(store, job_id))
    expect(resumed_page.get_by_text("start, to correct labels")).to_be_visible()
    click_button(resumed_page, "Start labelling")
    expect(resumed_page.locator(".st-key-status")).to_have_text("5 of 5 rows labelled")
    open_tab(resumed_page, "Answers")
    resumed_page.set_viewport_size({"width": 390, "height": 600})
    resumed_page.get_by_role("button", name="Row 6 · a").click()
    assert wait_for_row(resumed_page, 0) == 4
    expect(resumed_page.locator(ROW_SELECTOR)).to_be_in_viewport(ratio=0.99)
    resumed_page.set_viewport_size({"width": 1366, "height": 768})
    resumed_page.keyboard.press("2")
    expect(resumed_page.get_by_text("There is nothing left to label")).to_be_visible()
    assert parse_labels(download_labels(resumed_page)) == dict(enumerate("ababb"))
    open_tab(resumed_page, "Use")
    upload_file(resumed_page, build_csv("", blank_count=3))
    expect(resumed_page.get_by_role("button", name="with predictions")).to_be_visible()
