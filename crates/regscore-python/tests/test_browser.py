import os
import shutil

import pytest

from support import TEST, TRAIN, run_command

pytestmark = pytest.mark.browser

# Chromium's own calls home are not the page's.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
DRAWN_MARKS = """plot => [...plot.querySelectorAll("svg > path")].filter(mark => {
    const box = mark.getBoundingClientRect();
    return box.width + box.height > 0 && mark.checkVisibility();
}).length"""


def test_the_page_draws_its_plots_with_no_error_and_no_request(tmp_path):
    from playwright.sync_api import sync_playwright

    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert chromium, "there is no chromium on PATH"
    path = tmp_path / "report.html"
    ran = run_command("--train", TRAIN, "--test", TEST, "--by", "cut", "--worst", "5", "--html", path)
    assert ran.returncode == 0

    complaints, requests = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=QUIET, chromium_sandbox=os.geteuid() != 0
        )
        page = browser.new_context(offline=True).new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri(), wait_until="networkidle")

        plots = page.locator("svg.plot").all()
        assert len(plots) >= 4
        for plot in plots:
            assert plot.bounding_box()["width"] > 200
            assert plot.evaluate(DRAWN_MARKS) > 0
        assert "Overfitting" in page.inner_text(".verdict")
        browser.close()
    assert complaints == []
    assert requests == [path.as_uri()]
