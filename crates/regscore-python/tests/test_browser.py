import os
import shutil

import pytest

from support import HOUSES, TEST, TRAIN, command_report, run_command

pytestmark = pytest.mark.browser

# Chromium's own calls home are not the page's.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
DRAWN_MARKS = """plot => [...plot.querySelectorAll("svg > path")].filter(mark => {
    const box = mark.getBoundingClientRect();
    return box.width + box.height > 0 && mark.checkVisibility();
}).length"""
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
REPORT = ["--train", TRAIN, "--test", TEST, "--by", "bins(y_pred, 1000, 5000)", "--worst", "5", "--explain"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert chromium, "there is no chromium on PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=QUIET, chromium_sandbox=os.geteuid() != 0
        )
        yield browser
        browser.close()


@pytest.fixture
def opened(browser, tmp_path):
    """Opens the page of a command. It must raise no error and make no request."""
    path, complaints, requests = tmp_path / "page.html", [], []

    def open_page(*arguments, **device):
        assert run_command(*arguments, "--html", path).returncode == 0
        page = browser.new_context(offline=True, **device).new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    assert complaints == []
    assert requests == [path.as_uri()]


def centre(element):
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_page_draws_its_plots(opened):
    page = opened(*REPORT)
    plots = page.locator("svg.plot").all()
    assert len(plots) >= 4
    for plot in plots:
        assert plot.bounding_box()["width"] > 200
        assert plot.evaluate(DRAWN_MARKS) > 0
    assert "Overfitting" in page.inner_text(".verdict")


def test_on_a_phone_a_tap_shows_a_value_and_a_table_keeps_its_row_names(opened):
    page = opened(*REPORT, **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.touchscreen.tap(*centre(page.locator(".marks .probe").first))
    assert "predicted" in page.locator(".marks text:visible").text_content()

    table = page.locator(".scroll", has_text="± SD")
    assert table.evaluate("table => (table.scrollLeft = 999, table.scrollLeft)") > 0
    assert table.locator("td").first.bounding_box()["x"] == table.bounding_box()["x"]


def test_in_print_no_column_is_lost(opened):
    page = opened(*REPORT, "-m", "smape,rmsle,poisson", viewport={"width": 700, "height": 1000})
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == 700


def sandbox_mae(page, tmp_path):
    """Holds every figure against the command's for the same points."""
    points = page.locator("#points circle").all()
    lines = [
        f"{point.get_attribute('data-actual')},{point.get_attribute('aria-valuenow')}" for point in points
    ]
    (tmp_path / "points.csv").write_text("\n".join(["y_true,y_pred", *lines]))
    metrics = command_report(tmp_path / "points.csv")["results"][0]["metrics"]
    for key in ["mae", "mse", "rmse", "r2"]:
        assert float(page.get_attribute(f"#{key}", "data-value")) == pytest.approx(metrics[key], rel=1e-12)
        assert float(page.inner_text(f"#{key}").replace(",", "")) == pytest.approx(metrics[key], rel=1e-3)
    return metrics["mae"]


def test_the_sandbox_follows_the_mouse_and_the_keys(opened, tmp_path):
    page = opened("sandbox", HOUSES)
    assert sandbox_mae(page, tmp_path) == 15
    x, y = centre(page.locator("#points circle").nth(2))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x, y - 80, steps=3)
    page.mouse.up()
    dragged = sandbox_mae(page, tmp_path)
    page.keyboard.press("ArrowDown")
    assert 15 < sandbox_mae(page, tmp_path) < dragged

    page.click("#as-squares")
    box = page.locator("#errors path").nth(2).bounding_box()
    assert box["width"] == pytest.approx(box["height"], abs=0.5)
    readings = {"good fit": "explain", "outlier": "One point", "A bias": "too high", "Worse than": "below 0"}
    for preset, reading in readings.items():
        page.get_by_role("button", name=preset).click()
        assert sandbox_mae(page, tmp_path) > 0 and reading in page.inner_text("#reading")


def test_the_sandbox_follows_a_finger(opened, tmp_path):
    page = opened("sandbox", **PHONE)
    before, (x, y) = sandbox_mae(page, tmp_path), centre(page.locator("#points circle").nth(4))
    touch = page.context.new_cdp_session(page)
    for kind, rise in [("touchStart", 0), ("touchMove", 40), ("touchMove", 90)]:
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y - rise}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert sandbox_mae(page, tmp_path) > before + 2
