"""Records which Shello shows each background job's notices, and how far it has got."""

from shello.conversation.database import ConversationDatabase
from shello.processes import is_alive, this_process


class Followers:
    """A job has one follower, so that a notice is shown once, and even after a restart."""

    def __init__(self, database: ConversationDatabase) -> None:
        self._database = database

    def follow(self, job: str, first: int) -> None:
        """Makes this process the follower. A job that had none is followed from event `first`."""
        with self._database.writing() as db:
            db.execute(
                """INSERT INTO followers VALUES (?, ?, ?, ?) ON CONFLICT (conversation)
                DO UPDATE SET pid = excluded.pid, born = excluded.born""",
                (job, first, *this_process()),
            )

    def jobs(self, *, with_orphans: bool) -> dict[str, int]:
        """Returns the first event not yet shown of each job that this process follows.

        Orphans are the jobs whose follower has gone.
        """
        with self._database.reading() as db:
            rows = db.execute("SELECT conversation, shown, pid, born FROM followers").fetchall()
        return {
            job: shown
            for job, shown, pid, born in rows
            if (pid, born) == this_process() or (with_orphans and not is_alive(pid, born))
        }

    def advance(self, job: str, shown: int, upto: int | None) -> bool:
        """Takes the events from `shown` up to `upto`, or with None all that are left for good.

        Returns False if another Shello has taken them first.
        """
        where = "WHERE conversation = ? AND shown = ?"
        with self._database.writing() as db:
            if upto is None:
                return bool(db.execute(f"DELETE FROM followers {where}", (job, shown)).rowcount)
            query = f"UPDATE followers SET shown = ?, pid = ?, born = ? {where}"
            return bool(db.execute(query, (upto, *this_process(), job, shown)).rowcount)
