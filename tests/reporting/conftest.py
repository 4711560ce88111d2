import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    if program is None:
        pytest.skip("these tests need chromium on the PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Open a file. The test fails if the page logs, throws, shows a dialog or asks for anything."""
    context, trouble = browser.new_context(offline=True, has_touch=True), []

    def open_page(path, width=1100):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda call: call.url == path.as_uri() or trouble.append(call.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert trouble == []
