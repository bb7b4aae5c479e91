"""A small shop on real parts: nginx before an application that writes to PostgreSQL."""

import contextlib
import re
import threading
from collections import Counter
from urllib.request import urlopen

from tests.support.http_service import HttpService
from tests.support.monitoring import serving
from tests.support.sshd import free_port

NGINX = """\
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    access_log access.log;
    server {{
        listen 127.0.0.1:{port};
        location / {{ proxy_pass {application}; }}
    }}
}}
"""
CUSTOMERS = 3


@contextlib.contextmanager
def running_shop(folder, run_sql):
    """Keeps orders coming, and gives the address of metrics that count nginx's answers."""

    def take_order(_):
        # An error closes the connection with no answer, as a worker that dies does.
        run_sql("set lock_timeout = '100ms'; insert into orders values (now())").check_returncode()
        return b"ordered"

    def metrics(_):
        statuses = Counter(re.findall(r'" (\d{3}) ', (folder / "access.log").read_text()))
        lines = (f'http_requests_total{{code="{one}"}} {statuses[one]}\n' for one in ("200", "502"))
        return 200, "".join(lines).encode(), {"content-type": "text/plain; version=0.0.4"}

    run_sql("create table orders (made timestamptz)").check_returncode()
    with HttpService(take_order) as application, HttpService(metrics) as exporter:
        port = free_port()
        (folder / "nginx.conf").write_text(NGINX.format(port=port, application=application.url))
        argv = ["nginx", "-p", folder, "-c", "nginx.conf", "-e", "error.log"]
        url = f"http://127.0.0.1:{port}/checkout"
        with serving(argv, folder, url), _ordering(url):
            yield exporter.url


@contextlib.contextmanager
def _ordering(url):
    def order():
        while not closed.wait(0.1):
            with contextlib.suppress(OSError), urlopen(url, timeout=10):
                pass

    closed = threading.Event()
    customers = [threading.Thread(target=order) for _ in range(CUSTOMERS)]
    for one in customers:
        one.start()
    try:
        yield
    finally:
        closed.set()
        for one in customers:
            one.join()
