"""A real server and a real browser, shared by the browser tests."""

import gc
import os
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager
from copy import deepcopy

import pytest
from launcher import LAUNCHER_COMMAND
from playwright.sync_api import Error, expect
from streamlit import config
from threadpoolctl import threadpool_limits

from benchmarks.browser import CHROMIUM_EXECUTABLES, launch_chromium
from benchmarks.server import capture_links
from dtrust_core.labelling.store import JobStore

# Without a GPU, spinners and fades cost processor time on every frame, and clicks wait for them.
# Only Streamlit's transitions are removed: the frontend detects a change of theme by its own.
SKIP_CSS_ANIMATIONS_SCRIPT = """{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`
    *, ::before, ::after { animation-duration: 0s !important }
    [class*=st-emotion-cache]:not([style*=transition]) { transition: none !important }`);
  document.adoptedStyleSheets = [sheet];
}"""
CHROMIUM_FLAGS = (
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--process-per-site",  # with the next flag, the tabs of a context share compiled scripts
    "--renderer-process-limit=1",
    # A test's page is too short-lived to repay optimising compilers and background threads.
    "--js-flags=--no-maglev --no-turbofan --no-script-streaming --no-flush-bytecode "
    "--single-threaded-gc --no-memory-reducer --min-semi-space-size=32",
)
DEFAULT_VIEWPORT = {"width": 1366, "height": 768}


def pytest_collection_modifyitems(items):
    """Run the files with the most browser tests first, so that the workers finish together."""
    browser_test_counts = Counter(item.path for item in items if "browser" in item.fixturenames)
    items.sort(key=lambda item: -browser_test_counts[item.path])


def pytest_collection_finish():
    gc.freeze()  # otherwise each full collection traverses the imported libraries


def skip_unless_ci(reason):
    """Skip the test for a missing dependency, or fail it if the variable CI is set."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def suspend_plotly_request(page):
    """Leave requests for Plotly's script pending. Its charts cost seconds of processor time.

    Unlike `page.route`, this does not disable the HTTP cache.
    """
    devtools = page.context.new_cdp_session(page)
    devtools.send("Fetch.enable", {"patterns": [{"urlPattern": "*/PlotlyChart.*"}]})


@pytest.fixture(scope="session", autouse=True)
def isolate_data_directory(tmp_path_factory):
    """Point tests, and the servers that they start, at a temporary job store."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DTRUST_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session", autouse=True)
def limit_threads():
    """Use one BLAS thread, as the dashboard does. Idle threads would also spin on other cores."""
    with pytest.MonkeyPatch.context() as patch, threadpool_limits(1):
        for library in ("OMP", "OPENBLAS", "MKL"):
            patch.setenv(f"{library}_NUM_THREADS", "1")
        yield


@pytest.fixture(scope="session", autouse=True)
def export_warning_filters(pytestconfig):
    """Apply `filterwarnings` from pyproject.toml to the servers and subprocesses of tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONWARNINGS", ",".join(pytestconfig.getini("filterwarnings")))
        yield


@pytest.fixture
def two_fold_ensemble(monkeypatch):
    """Cross-validate the ensemble on 2 folds, not 5, for tests that do not measure its accuracy."""
    monkeypatch.setattr("dtrust_core.ensemble.FOLD_COUNT", 2)


@pytest.fixture
def streamlit_options(monkeypatch):
    """Return a function that sets Streamlit's options in this process, for one test."""
    monkeypatch.setattr(config, "_config_options", deepcopy(config.get_config_options()))

    def set_options(options):
        for name, value in options.items():
            config.set_option(name, value)

    return set_options


@pytest.fixture(scope="session")
def browser():
    expect.set_options(timeout=60_000)  # a comparison's worker gets only idle processor time
    executables = (
        "chromium-headless-shell",
        *CHROMIUM_EXECUTABLES,
    )  # the fastest first
    with ExitStack() as stack:
        try:
            instance = stack.enter_context(
                launch_chromium(*CHROMIUM_FLAGS, executables=executables)
            )
        except Error:
            skip_unless_ci("no browser: install Chromium, or run `playwright install chromium`")
        yield instance


@pytest.fixture(scope="session")
def printed_links(browser):
    """The URLs that the shared dashboard prints: its base URL first, and the owner's link last."""
    with capture_links([*LAUNCHER_COMMAND, "streamlit", "run", "dashboard.py"]) as (_, links):
        yield links


@pytest.fixture(scope="session")
def server(printed_links):
    """The base URL of a dashboard that all tests share."""
    return printed_links[0]


class ContextPool:
    """Reuses browser contexts: a warm HTTP and script cache halves the cost of loading a page.

    The first tab of each context stays open, to keep its renderer process alive.
    """

    REUSABLE_OPTIONS = frozenset({"has_touch", "is_mobile"})

    def __init__(self, browser):
        self._browser, self._idle_contexts = browser, defaultdict(list)

    @contextmanager
    def acquire_context(self, url, **options):
        """Yield a context with `options` that has no cookies, and no storage for `url`."""
        if not (url.startswith("http://localhost:") and options.keys() <= self.REUSABLE_OPTIONS):
            with self._create_context(options) as context:
                yield context
            return
        idle_contexts = self._idle_contexts[frozenset(options.items())]
        if idle_contexts:
            context, devtools = idle_contexts.pop()
        else:
            context = self._create_context(options)
            first_tab = context.new_page()
            first_tab.goto(f"{url}/_stcore/health")
            devtools = context.new_cdp_session(first_tab)
        context.clear_cookies()
        devtools.send(
            "Storage.clearDataForOrigin", {"origin": url, "storageTypes": "local_storage"}
        )
        yield context
        for page in context.pages[1:]:
            page.close()
        idle_contexts.append((context, devtools))

    def _create_context(self, options):
        context = self._browser.new_context(viewport=DEFAULT_VIEWPORT, **options)
        context.add_init_script(SKIP_CSS_ANIMATIONS_SCRIPT)
        return context


@pytest.fixture(scope="session")
def context_pool(browser):
    return ContextPool(browser)


@pytest.fixture
def open_page(context_pool, server):
    """Return a function that opens `path` as a new user, with `options` for the browser context.

    A JavaScript error or a request to another host fails the test. Contexts are reused, so add
    routes, listeners and init scripts to the page, not to `page.context`.
    `loads_plotly=False` applies `suspend_plotly_request`.
    """
    errors = []

    def open_as_new_user(
        path="",
        url=server,
        viewport=None,
        color_scheme=None,
        reduced_motion=None,
        loads_plotly=True,
        **options,
    ):
        page = contexts.enter_context(context_pool.acquire_context(url, **options)).new_page()
        if viewport:
            page.set_viewport_size(viewport)
        page.emulate_media(color_scheme=color_scheme, reduced_motion=reduced_motion)
        if not loads_plotly:
            suspend_plotly_request(page)
        page.set_default_timeout(90_000)
        page.on("pageerror", errors.append)
        allowed_prefixes = (url, "data:", "blob:")
        page.on(
            "request",
            lambda request: request.url.startswith(allowed_prefixes) or errors.append(request.url),
        )
        page.goto(f"{url}/{path}")
        return page

    with ExitStack() as contexts:
        yield open_as_new_user
    JobStore().path.unlink(missing_ok=True)  # some tests count all jobs in the store
    assert not errors
