"""Short forms for what scripted models do most, and a log for them to read."""

from tests.support.steps import Call

ERROR = "ERROR could not connect to db-2:5432: connection refused"


def run(command, **arguments):
    return Call("run_shell_command", command=command, **arguments)


def look_up(cache_id, **arguments):
    return Call("get_cached_output", cache_id=cache_id, **arguments)


def write_log(path, lines=50_000):
    """A service's log with one error, on its middle line."""
    rows = [
        f"2027-01-02T03:{n // 1000:02}:{n % 1000 // 17:02}Z INFO request {n} served in {n % 97} ms"
        for n in range(1, lines + 1)
    ]
    rows[lines // 2 - 1] = f"2027-01-02T03:25:00Z {ERROR}"
    path.write_text("\n".join(rows) + "\n")
    return rows
