"""Decides which of a check's failures and recoveries to announce, so that flapping is no flood."""

from collections import deque
from itertools import pairwise

from shello.conversation import Log
from shello.conversation.events import JobNotice
from shello.text import counted
from truncation.text.wording import span_of

FLAPPING_CHANGES, WINDOW_SECONDS = 5, 1_800
# A flapping check has settled once it has held for so many runs, and times its longest spell.
SETTLED_RUNS, SETTLED_SPELLS = 5, 3
MAX_SETTLING_SECONDS = 600


class Health:
    """Takes the result of each run. A check counts as passing until it first fails."""

    def __init__(self, *, is_failing: bool = False) -> None:
        self._failure = "failing" if is_failing else ""
        self._since: float | None = None  # when the present state began
        self._runs = 0  # in that state
        self._changes: deque[float] = deque(maxlen=100)
        self._untold: int | None = None  # changes since it was said to be flapping
        self._settling_seconds = 0.0

    @classmethod
    def resumed(cls, log: Log, since: float) -> "Health":
        """Goes on from what a job that was set at `since` has last announced."""
        kinds = (notice.kind for notice in log.of(JobNotice) if notice.at > since)
        last = next((kind for kind in kinds if kind in ("failure", "flapping", "recovery")), "")
        return cls(is_failing=last in ("failure", "flapping"))

    def observe(self, failure: str, now: float) -> JobNotice | None:
        """Returns what to announce of a run. `failure` is empty if it passed."""
        has_changed, self._failure = bool(failure) != bool(self._failure), failure
        held = None if self._since is None else now - self._since
        if not has_changed:
            self._runs += 1
            return self.settle_if_held(now)
        self._since, self._runs = now, 1
        self._changes.append(now)
        recent = [at for at in self._changes if at > now - WINDOW_SECONDS]
        longest = max((later - earlier for earlier, later in pairwise(recent)), default=0)
        self._settling_seconds = SETTLED_SPELLS * longest
        if self._untold is not None:
            self._untold += 1
            return None
        if len(recent) >= FLAPPING_CHANGES:
            self._untold = 0
            changes = f"{len(recent)} changes in {_span(now - recent[0])}"
            text = f"Flapping: {changes}, and now {self._state}. You will hear when it settles."
            return JobNotice("flapping", text)
        if failure:
            return JobNotice("failure", f"Failing: {failure}.")
        return JobNotice("recovery", f"Recovered{f', after {_span(held)}' if held else ''}.")

    def settle_if_held(self, now: float) -> JobNotice | None:
        held = now - (self._since or now)
        is_steady = self._runs >= SETTLED_RUNS and held >= self._settling_seconds
        return self.settle(now) if is_steady or held >= MAX_SETTLING_SECONDS else None

    def settle(self, now: float) -> JobNotice | None:
        """Returns the state of a check that was last said to be flapping."""
        untold, self._untold = self._untold, None
        if untold is None:
            return None
        held = f"{self._state} for {_span(now - (self._since or now))}"
        after = f", after {counted(untold, 'more change')}" if untold else ""
        if self._failure:
            return JobNotice("failure", f"Failing: it has been {held}{after}.")
        return JobNotice("recovery", f"Recovered: it has been {held}{after}.")

    @property
    def _state(self) -> str:
        return f"failing ({self._failure})" if self._failure else "passing"


def _span(seconds: float) -> str:
    return span_of(max(1, round(seconds)))
