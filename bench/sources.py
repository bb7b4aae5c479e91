"""`shello source` beside curl, which only fetches the same reply, from a real Prometheus."""

import json
import time
from collections.abc import Iterator

from bench.harness import Row, best_times, command, print_rows, sandbox
from tests.support.monitoring import running_prometheus

SERIES = 20, 2_000


def measure() -> Iterator[Row]:
    history = {
        f'latency_{count}{{pod="shop-{pod}"}}': lambda ago, pod=pod: 40 + (ago * 7 + pod) % 11
        for count in SERIES
        for pod in range(count)
    }
    with sandbox() as (home, env), running_prometheus(home, history) as url:
        (home / ".shello_cli").mkdir(mode=0o700)
        settings = {"sources": {"metrics": {"type": "prometheus", "url": url}}}
        (home / ".shello_cli/user-settings.yml").write_text(json.dumps(settings))
        for count in SERIES:
            query, end = f"latency_{count}", int(time.time())
            address = f"{url}/api/v1/query_range?query={query}&start={end - 3600}&end={end}&step=15"
            ours = f"shello source metrics {query} --until {end}"
            fetched, digested, curl = best_times(
                command(f"{ours} --format raw >raw.json", env),
                command(f"{ours} 2>/dev/null", env),
                command(f"curl -fsS --compressed '{address}' >curl.json", env),
            )
            raw, same = (
                json.loads((home / name).read_text()) for name in ("raw.json", "curl.json")
            )
            assert raw == same and len(raw["data"]["result"]) == count
            case = f"An hour of {count:,} series"
            yield Row(f"{case}: fetched and cached", fetched, "curl", curl)
            yield Row(f"{case}: with its digest and findings", digested, "curl", curl)


if __name__ == "__main__":
    print_rows(measure())
