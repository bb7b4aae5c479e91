"""The HTML report in Chromium."""

import json
import re
import subprocess

import pytest

from tests.support.incident import investigate

pytestmark = pytest.mark.rig

# The page may run no script, so a second page frames it and says what it finds.
PROBE = """<!doctype html><body><iframe src="report.html" width="%d" height="800"></iframe><script>
onload = () => {
  const page = frames[0].document, fold = page.querySelector("#digests");
  const folded = fold.offsetHeight;
  fold.querySelectorAll("summary").forEach(one => one.click());
  const script = page.createElement("script");
  script.textContent = "document.title = 'ran'";
  page.body.append(script);
  script.remove();
  document.body.textContent = JSON.stringify({
    title: page.title,
    active: page.querySelectorAll("script, img, iframe, link, form, [onerror]").length,
    outward: page.querySelectorAll("a:not([href^='#'])").length,
    fetched: frames[0].performance.getEntriesByType("resource").length,
    quoted: page.body.innerText.includes("onerror=alert(1)"),
    charted: page.querySelector(".plot .line").getBoundingClientRect().height > 50,
    unfolds: fold.offsetHeight > folded + 100,
    overflows: page.documentElement.scrollWidth > frames[0].innerWidth,
    paper: frames[0].getComputedStyle(page.body).backgroundColor,
  });
};
</script>"""


@pytest.mark.parametrize(("dark", "width"), [(False, 1200), (True, 380)])
def test_the_page_draws_unfolds_and_runs_nothing(shello, model, tmp_path, dark, width):
    investigate(shello, model)
    shello.run("report", "latest", "--output", "report.html")
    (tmp_path / "probe.html").write_text(PROBE % width)
    browser = [
        *("chromium", "--headless", "--no-sandbox", "--allow-file-access-from-files"),
        *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
        f"--user-data-dir={tmp_path / 'profile'}",
        f"--blink-settings=preferredColorScheme={int(not dark)}",
        *("--dump-dom", (tmp_path / "probe.html").as_uri()),
    ]
    dom = subprocess.run(browser, capture_output=True, text=True, timeout=90, check=True).stdout
    found = json.loads(re.search(r"<body>(\{.*\})", dom)[1])
    assert "cannot reach orders-db" in found.pop("title")
    assert found == {
        "active": 0,
        "outward": 0,
        "fetched": 0,
        "quoted": True,
        "charted": True,
        "unfolds": True,
        "overflows": False,
        "paper": "rgb(17, 20, 24)" if dark else "rgb(255, 255, 255)",
    }
