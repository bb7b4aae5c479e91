import json

from tests.support import metrics as m


def test_a_reply_of_prometheus_opens_with_the_pod_that_moved(shello):
    series = m.pods(lambda n: m.stepping(n) if n == 2 else m.steady(n), 20)
    done = shello.run("digest", "--format", "json", stdin=m.matrix(*series, indent=2))
    made = json.loads(done.stdout)
    [finding] = made["findings"]
    assert finding["text"].startswith("queue_depth{pod=till-2} rose from")
    assert finding["time"] == m.moment(m.ONSET).isoformat()
    assert finding["text"] in made["text"].split("\n")[1]


def test_a_spreadsheet_from_windows_is_read_in_the_users_zone(shello):
    text = m.csv(m.stepping(), "Zeit;Last", "{time:%d#%m#%Y %H:%M};{value}")
    text = text.replace(".", ",").replace("#", ".").replace("\n", "\r\n")
    (shello.cwd / "last.csv").write_bytes(text.encode("utf-16"))
    shello.env["TZ"] = "CET-1"
    [finding] = json.loads(shello.run("digest", "--format", "json", "last.csv").stdout)["findings"]
    assert finding["text"].startswith("Last rose from")
    assert finding["time"] == f"{m.moment(m.ONSET):%Y-%m-%dT%H:%M:%S}+01:00"
