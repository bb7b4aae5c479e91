import pytest

from truncation.dumps.stacks.activity import activity_of
from truncation.dumps.stacks.frames import NATIVE, new_frame

PARK = "jdk.internal.misc.Unsafe.park java.util.concurrent.locks.LockSupport.park"
READ = "java.net.SocketInputStream.socketRead0 java.net.SocketInputStream.read"
HANDLER = "shop.Dao.find shop.Service.place shop.Api.post org.apache.catalina.Valve.invoke"
NET_READ = "internal/poll.runtime_pollWait net.(*conn).Read"

# The expected activity, the state, the number of threads, and the functions from the innermost.
CASES = [
    ("idle", "WAITING", 900, f"{PARK} org.apache.tomcat.TaskQueue.take java.util.Pool.getTask"),
    ("idle", "RUNNABLE", 1, "sun.nio.ch.Net.accept org.apache.tomcat.Acceptor.run"),
    ("idle", "RUNNABLE", 16, "io.netty.channel.epoll.Native.epollWait io.netty.Loop.run"),
    ("idle", "WAITING", 50, f"{PARK} app.Queue.get app.ThreadPoolManager.getConnection app.W.run"),
    ("idle", "IO wait", 5000, f"{NET_READ} net/http.(*conn).readRequest net/http.(*conn).serve"),
    ("idle", "", 16, "epoll_wait poll_once process_events run_loop worker main_loop start_thread"),
    (
        "blocked",
        "TIMED_WAITING",
        90,
        f"{PARK} com.zaxxer.hikari.HikariPool.getConnection {HANDLER}",
    ),
    ("blocked", "WAITING", 90, "java.lang.Object.wait shop.ConnectionPool.borrow shop.Api.post"),
    ("blocked", "select", 90, "database/sql.(*DB).conn database/sql.(*DB).Query main.find"),
    ("waiting", "RUNNABLE", 90, f"{READ} shop.TaskDao.getTask shop.A$$Lambda$3.accept {HANDLER}"),
    ("waiting", "RUNNABLE", 90, f"{READ} com.zaxxer.hikari.HikariPool.getConnection {HANDLER}"),
    ("waiting", "TIMED_WAITING", 90, f"java.lang.Thread.sleep shop.Retry.backOff {HANDLER}"),
    ("waiting", "WAITING", 90, f"{PARK} java.util.concurrent.FutureTask.get shop.Api.post"),
    ("waiting", "select", 90, "net/http.(*persistConn).roundTrip net/http.Get main.fetch"),
    ("waiting", "select", 9000, "net/http.(*persistConn).writeLoop"),
    ("waiting", "chan send", 2, "main.publish"),
    ("running", "RUNNABLE", 1, f"java.util.zip.Deflater.deflateBytes {HANDLER}"),
]


@pytest.mark.parametrize(("expected", "state", "count", "functions"), CASES)
def test_what_a_thread_is_doing(expected, state, count, functions):
    innermost, *callers = functions.split()
    frames = [new_frame(innermost, NATIVE), *map(new_frame, callers)]
    assert activity_of(state, frames, count) == expected
