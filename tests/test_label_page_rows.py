"""The Label page's Answers list and download, without a browser."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from streamlit.runtime import backend_operation_handler
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

from dtrust_core.labelling.store import JobStore
from dtrust_core.tables import prepare, read_table
from dtrust_ui.labelling.tabs.answers import _format_row_summary
from dtrust_ui.shell.internals.server import filter_download_errors


@pytest.mark.parametrize("has_id", [True, False])
def test_row_summary_shows_the_text_once(has_id):
    lines = [f"{f'r{row},' * has_id}the film number {row} was a long one,ab" for row in range(40)]
    table = read_table("\n".join(["id," * has_id + "text,label", *lines]).encode())
    view = SimpleNamespace(
        table=table,
        prepared=prepare(table, "label"),
        state=SimpleNamespace(get_label=lambda row: None),
        format_row_title=str,
    )
    expected = f"7 · no label · {'r7 · ' * has_id}the film number 7 was a long one"
    assert _format_row_summary(view, 7, None) == expected


def test_download_logs_a_bug_but_not_a_deleted_job(tmp_path, caplog, monkeypatch):
    logger = logging.getLogger(backend_operation_handler.__name__)
    monkeypatch.setattr(logger, "handlers", [caplog.handler])
    monkeypatch.setattr(logger, "filters", [])
    filter_download_errors()
    manager = MediaFileManager(MemoryMediaFileStorage("/media"))
    handler = backend_operation_handler.DeferredFileHandler(lambda: manager)
    for build_data in (lambda: JobStore(tmp_path).load_table_data("ann", "deleted"), lambda: 1 / 0):
        file_id = manager.add_deferred(build_data, "text/csv", "coordinates")
        request = SimpleNamespace(request_id="1", deferred_file=SimpleNamespace(file_id=file_id))
        with ThreadPoolExecutor(1) as executor:  # Playwright may own this thread's loop
            assert executor.submit(asyncio.run, handler.handle(request, "")).result().error_msg
    errors = {type(record.exc_info[1].__cause__) for record in caplog.records if record.exc_info}
    assert errors == {ZeroDivisionError}
