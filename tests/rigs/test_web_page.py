"""The live page in Chromium. Screenshots are left in each test's folder."""

import re
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support.http_service import HttpService
from tests.support.incident import HOSTILE
from tests.support.outage import CAUSE, FIX, work_the_outage
from tests.support.scripts import run
from tests.support.service_logs import START, service_log
from tests.support.web import WebProcess, chromium

pytestmark = pytest.mark.rig

LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 380, "height": 760}
LOG = [  # of a day before the conversation, so that its onset is on the timeline
    line.replace(f"{START:%F}", f"{datetime.now(UTC) - timedelta(days=1):%F}")
    for line in service_log("errors on a route", count=20_000)
]
ONSET = next(n for n, line in enumerate(LOG, 1) if "pool exhausted" in line)
CITATION = f"[cmd_002:{ONSET}]"


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect


@pytest.fixture
def incident(shello, model, tmp_path):
    (tmp_path / "loans.log").write_text("\n".join(LOG) + "\n")
    (tmp_path / "odd.log").write_text(f"ERROR {HOSTILE}\n")
    model.script(run("cat loans.log"), f"The pool is exhausted {CITATION}. {HOSTILE}")
    shello.run(stdin="cat odd.log\n? why are loans failing?\ntouch restarted\n")


@pytest.fixture
def open_page():
    """Opens a page. At the end, no script has failed, and nothing else has been asked for."""
    faults = []

    def open_page(link, viewport=LAPTOP, **options):
        page = browser.new_context(viewport=viewport, **options).new_page()
        origin = f"http://{urlsplit(link).netloc}/"
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security" in said.text and faults.append(said))
        page.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
        page.goto(link)
        return page

    with chromium() as browser:
        yield open_page
    assert faults == []


def state_of(page):
    return dict(parse_qsl(urlsplit(page.evaluate("location.href")).fragment))


def row(page, number):
    return page.locator(f'#viewer [data-line="{number}"]')


def drag(page, start, end):
    plot = page.locator(".plot").first
    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    page.mouse.move(box["x"] + start * box["width"], box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], box["y"] + 30, steps=5)
    page.mouse.up()


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("viewport", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_citation_opens_its_line_and_text_stays_text(
    shello, incident, open_page, expect, tmp_path, viewport, scheme
):
    def look(name):
        page.screenshot(path=tmp_path / f"{name}.png")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert page.locator("body :is(script, img, iframe, [onerror])").count() == 0

    with WebProcess(shello.env, "--no-open") as web:
        page = open_page(web.link, viewport, color_scheme=scheme)
        look("list")
        page.get_by_role("link", name="why are loans failing?").click()
        expect(page.locator("#questions")).to_contain_text("<img src=x onerror=alert(1)>")
        paper = "rgb(17, 20, 24)" if scheme == "dark" else "rgb(255, 255, 255)"
        expect(page.locator("body")).to_have_css("background-color", paper)
        look("page")
        page.locator("#summary .prose").get_by_role("link", name=CITATION).click()
        expect(page.locator("#viewer .cited code")).to_have_text(LOG[ONSET - 1])
        for number in ONSET - 2, ONSET, ONSET + 2:
            expect(row(page, number)).to_be_in_viewport()
        look("viewer")
        page.get_by_role("button", name="Close").click()
        page.locator("#outputs").get_by_role("link", name="odd.log").click()
        expect(row(page, 1)).to_contain_text(HOSTILE)
        look("odd")


def test_a_dragged_window_narrows_the_timeline_and_leads_to_its_lines(
    shello, incident, open_page, expect, tmp_path
):
    with WebProcess(shello.env, "latest", "--no-open") as web:
        page = open_page(web.link)
        steps = page.locator("#activity li:visible")
        before = steps.count()
        drag(page, 0.7, 0.5)
        expect(steps.first).to_contain_text("502s for /v2/loans")
        assert steps.count() < before
        page.screenshot(path=tmp_path / "window.png")
        since, until = (int(state_of(page)[end]) for end in ("since", "until"))
        assert until - since == pytest.approx(0.2 * 1800, abs=20)
        times = (datetime.fromisoformat(re.search(r"20\d\d-\S+Z", line)[0]) for line in LOG)
        inside = [n for n, at in enumerate(times, 1) if since <= int(at.timestamp()) <= until]

        page.get_by_role("link", name="Its lines in cmd_002").click()
        expect(page.locator("#viewer-rows a").first).to_have_text(str(inside[0]))
        page.get_by_role("button", name="End").click()
        expect(page.locator("#viewer-rows a").last).to_have_text(str(inside[-1]))
        expect(row(page, inside[-1])).to_be_in_viewport()
        page.reload()
        expect(row(page, inside[-1])).to_be_in_viewport()
        assert steps.count() < before
        page.get_by_role("button", name="Clear the window").click()
        expect(steps).to_have_count(before)


def test_all_of_it_works_by_keyboard(shello, incident, open_page, expect):
    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    with WebProcess(shello.env, "latest", "--no-open") as web:
        page = open_page(web.link)
        tab_to('[name="since"]')
        for key in *["PageUp"] * 5, "ArrowRight", "Tab", *["PageDown"] * 3:
            page.keyboard.press(key)
        window = state_of(page)
        assert int(window["until"]) - int(window["since"]) == pytest.approx(0.19 * 1800, abs=20)
        tab_to(".picker a")
        page.keyboard.press("Enter")
        expect(page.locator("#viewer-scroller")).to_be_focused()
        page.keyboard.type("/POOL ex\n")
        expect(page.locator("#viewer mark").first).to_have_text("pool ex")
        tab_to("#viewer-rows a")
        page.keyboard.press("Enter")
        expect(row(page, ONSET)).to_have_class("cited")
        expect(row(page, ONSET - 1)).to_be_in_viewport()
        page.keyboard.press("End")
        expect(row(page, len(LOG))).to_be_in_viewport()
        page.go_back()
        expect(page.get_by_role("searchbox")).to_have_value("POOL ex")
        page.keyboard.press("Escape")
        expect(page.locator(".picker a")).to_be_focused()
        assert state_of(page) == window


def test_scrolling_keeps_few_rows_and_a_reload_keeps_the_place(shello, incident, open_page, expect):
    with WebProcess(shello.env, "latest", "--no-open") as web:
        page = open_page(f"{web.link}#output=cmd_002&line=5000")
        for line in range(5099, 6500, 100):
            row(page, line).scroll_into_view_if_needed()
        for line in range(5600, 4500, -50):
            row(page, line).scroll_into_view_if_needed()
        numbers = list(map(int, page.locator("#viewer-rows a").all_text_contents()))
        assert numbers == list(range(numbers[0], numbers[0] + 1000))
        page.wait_for_url(re.compile(r"at=45[0-5]\d"))
        top = state_of(page)["at"]
        page.reload()
        expect(row(page, top)).to_be_in_viewport()
        expect(row(page, int(top) - 2)).not_to_be_in_viewport()


def test_an_open_page_follows_the_log_through_a_restart(shello, incident, open_page, expect):
    terminal = shello.repl("--resume", "latest")
    page = open_page(terminal.run("/web").split()[0])
    newest = page.locator("#activity")
    page.locator("#summary .prose a").click()
    page.get_by_role("searchbox").fill("half typed")
    terminal.run("echo first")
    expect(newest).to_contain_text("echo first")
    terminal.close()
    expect(page.locator("#connection")).to_contain_text("Not live since")

    port, token = urlsplit(page.url).port, page.url.split("/")[3]
    with HttpService(lambda _: (403, b"", {"Shello-Proof": "00" * 32}), port=port) as stranger:
        with page.expect_response(lambda reply: reply.status == 403):
            pass
        with page.expect_response(lambda reply: reply.status == 403):
            pass
        assert token not in repr(stranger.received)

    shello.run("--resume", "latest", stdin="echo meanwhile\n")
    with WebProcess(shello.env, "--no-open"):
        expect(newest).to_contain_text("echo meanwhile")
        expect(page.locator("#connection")).to_have_text("Live")
        expect(row(page, ONSET)).to_be_in_viewport()
        expect(page.get_by_role("searchbox")).to_have_value("half typed")
        expect(page.get_by_role("searchbox")).to_be_focused()


def test_an_outage_is_told_on_one_screen(shello, model, open_page, expect, tmp_path):
    """Its screenshot is docs/web.png."""
    terminal = work_the_outage(shello, model)
    page = open_page(terminal.run("/web").split()[0], {"width": 1440, "height": 1040})
    expect(page.locator("#connection")).to_have_text("Live")
    for words in "Recovered", "502s for /buy (100%", CAUSE, FIX, "after the last change":
        expect(page.locator("#summary").get_by_text(words)).to_be_in_viewport()
    expect(page.locator(".plot")).to_have_count(2)
    expect(page.locator(".plot").last).to_be_in_viewport(ratio=1)
    expect(page.locator("#activity .rollout")).to_be_in_viewport()
    page.screenshot(path=tmp_path / "web.png")
    page.locator("#suspects a.cite").first.click()
    expect(page.locator("#viewer .cited")).to_contain_text("reason: OOMKilled")
