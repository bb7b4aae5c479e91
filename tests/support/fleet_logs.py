"""Made-up logs of one service, which differ from seed to seed as those of its replicas would."""

import random

ROUTES = ("orders", "cart", "users", "search", "stock", "prices")
POOL_ERROR = "ERROR pool exhausted: no connection to ledger-db after 5000 ms"


def service_log(seed, lines=2000, *, version="2.4.1", errors=0.002, slowness=1, odd=""):
    """`odd` is a message that stands once, two thirds of the way in."""
    chance = random.Random(seed)
    messages = [f"INFO starting shop version {version} pid={chance.randrange(9, 30000)}"]
    messages += (_message(chance, errors, slowness) for _ in range(lines - 1))
    if odd:
        messages[lines * 2 // 3] = odd
    return "".join(
        f"2027-01-02T03:{n // 1200 % 60:02}:{n // 20 % 60:02}.{n % 20 * 50 + seed % 50:03}Z"
        f" {text}\n"
        for n, text in enumerate(messages)
    ).encode()


def _message(chance, errors, slowness):
    trace, luck = f"trace={chance.getrandbits(64):016x}", chance.random()
    if luck < errors:
        return f"ERROR upstream timed out after {chance.randrange(1000, 3000)} ms {trace}"
    if luck > 0.995:
        return f"WARN cache miss for key item:{chance.randrange(10**6)} {trace}"
    path = f"/api/{chance.choice(ROUTES)}/{chance.randrange(10**5)}"
    status = 404 if 0.5 < luck < 0.52 else 200
    took = round(chance.lognormvariate(3, 0.6) * slowness)
    return f"INFO GET {path} status={status} took={took}ms {trace}"
