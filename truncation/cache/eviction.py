"""Evicts outputs when the cache is full. Call these inside a write transaction."""

import sqlite3

from truncation.cache.database import pragma
from truncation.child_process import is_running

_SPARE_PAGES = 4  # for the index pages that an insertion may split
_PAGE_OVERHEAD = 16


def make_room(db: sqlite3.Connection, size: int, limit: int) -> bool:
    """Evicts until `size` more bytes fit. The limit counts the file's pages, overheads and all."""
    page = pragma(db, "page_size")
    allowed = limit // page - size // (page - _PAGE_OVERHEAD)

    def fits() -> bool:
        return pragma(db, "page_count") - pragma(db, "freelist_count") + _SPARE_PAGES <= allowed

    if not fits():
        drop_dead_holds(db)
        for held in (False, True):
            while not fits() and _evict_oldest(db, held):
                pass
        while not fits():
            if not _shorten_largest(db):
                return False
    if pragma(db, "page_count") * page > limit:
        release_free_pages(db)
    return True


def drop_middle_frame(db: sqlite3.Connection, key: int) -> bool:
    """Drops the first frame after an output's head. Returns False if that is its last frame."""
    rows = db.execute(
        "SELECT rowid, length(data) FROM frames WHERE output = ? AND NOT head "
        "ORDER BY start LIMIT 2",
        (key,),
    ).fetchall()
    if len(rows) < 2:
        return False
    rowid, stored = rows[0]
    db.execute("DELETE FROM frames WHERE rowid = ?", (rowid,))
    db.execute("UPDATE outputs SET stored = stored - ? WHERE key = ?", (stored, key))
    return True


def release_free_pages(db: sqlite3.Connection) -> None:
    """Shrinks the file by the pages that deletions have freed."""
    # Python steps a statement that has no columns only once, and each step frees one page.
    for _ in range(pragma(db, "freelist_count")):
        db.execute("PRAGMA incremental_vacuum(1)").close()


def drop_dead_holds(db: sqlite3.Connection) -> None:
    """Forgets the holds on conversations whose processes have ended."""
    for (process,) in db.execute("SELECT DISTINCT process FROM holds").fetchall():
        if not is_running(process):
            db.execute("DELETE FROM holds WHERE process = ?", (process,))


def _evict_oldest(db: sqlite3.Connection, held: bool) -> bool:
    """Evicts the oldest finished output of a held, or else of an idle, conversation."""
    rows = db.execute(
        "SELECT key, writer FROM outputs "
        "WHERE (conversation IN (SELECT conversation FROM holds)) = ? ORDER BY used",
        (held,),
    )
    key = next((key for key, writer in rows if not is_running(writer)), None)
    rows.close()
    return db.execute("DELETE FROM outputs WHERE key = ?", (key,)).rowcount > 0


def _shorten_largest(db: sqlite3.Connection) -> bool:
    keys = db.execute("SELECT key FROM outputs ORDER BY stored DESC").fetchall()
    return any(drop_middle_frame(db, key) for (key,) in keys)
