import shutil

import pytest

from support.browser import Report


@pytest.fixture(scope="module")
def browser():
    """For one module only, as Playwright keeps an event loop running."""
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def open_report(browser):
    """Pages share one storage. A test fails on any error or request for another file."""
    contexts, problems = {}, []

    def opened(path, scripts=True, before=None):
        if scripts not in contexts:
            contexts[scripts] = browser.new_context(java_script_enabled=scripts, offline=True)
            contexts[scripts].set_default_timeout(20_000)
        page, own = contexts[scripts].new_page(), (path.as_uri(), "data:", "blob:")
        page.on("console", lambda message: message.type == "error" and problems.append(message))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith(own) or problems.append(request))
        if before:
            page.add_init_script(before)
        page.goto(path.as_uri())
        return Report(page)

    yield opened
    for context in contexts.values():
        context.close()
    assert not problems
