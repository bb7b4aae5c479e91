"""A checkout service that loses its database. The sockets are real, and the clock is sped up."""

import logging
import random
import socket
import sys
import time

REQUESTS = 3000
FAILOVER_AT = 2100
log = logging.getLogger("checkout")


class FastClock(logging.Formatter):
    """Half an hour passes, and ends about now."""

    now = time.time() - 1800

    def formatTime(self, record, datefmt=None):
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.now))


def query(address, database):
    with socket.create_connection(address, timeout=0.05):
        database.accept()[0].close()


def fail_over(primary):
    """The old port stays reserved, with nobody listening on it."""
    address, standby = primary.getsockname(), socket.create_server(("127.0.0.1", 0))
    primary.close()
    reserved = socket.socket()
    reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reserved.bind(address)
    logging.getLogger("orders-db").warning(
        "failover: the primary moved from port %d to port %d", address[1], standby.getsockname()[1]
    )
    return standby, reserved


def serve(number, address, database):
    route = random.choice(["/cart", "/cart", "/products", "/products", "/products", "/checkout"])
    try:
        if route == "/checkout":
            query(address, database)
    except OSError:
        log.exception("cannot reach orders-db at %s:%d for request %d", *address, number)
        return False
    log.info("GET %s 200 in %d ms request=%08x", route, random.randint(2, 40), number * 7919)
    if number % 170 == 0:
        log.error("avatar service timed out for user=%s", random.choice(["ana", "li", "omar"]))
    return True


def main(healthy):
    random.seed(7)
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(FastClock("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    database = socket.create_server(("127.0.0.1", 0))
    address, failures = database.getsockname(), 0
    log.info("starting, with orders-db at %s:%d (read once, at start-up)", *address)
    for number in range(1, REQUESTS + 1):
        FastClock.now += 1800 / REQUESTS
        if number == FAILOVER_AT and not healthy:
            database, _reserved = fail_over(database)
        failures += not serve(number, address, database)
    log.info("stopping after %d requests", REQUESTS)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(healthy="--healthy" in sys.argv))
