"""What a triage needs of each source of evidence: a cluster, hosts, or an input."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence

from shello.agent.progress import Progress
from shello.agent.workspace import Workspace
from shello.triage.request import TriageRequest
from truncation.triage.analysers import TriageAnalysis
from truncation.triage.evidence import Quote
from trust import Verdict


class Source(ABC):
    """Gives files to an analysis. It is approved first, and gathers only after that."""

    place: str  # what is looked at, for the title
    is_live = True  # whether its evidence is of this moment

    @abstractmethod
    def authorize(self, request: TriageRequest) -> Generator[Progress, None, Verdict]:
        """Returns the verdict on all that it will read. Raises if that is not approved."""

    @abstractmethod
    def gather(
        self, analysis: TriageAnalysis, branch: Workspace
    ) -> Generator[Progress, None, None]:
        """Has `analysis` read the evidence. What it runs is logged in `branch`."""

    def looked_at(self) -> list[str]:
        """Returns what it has to add to the analysis's own account."""
        return []

    @abstractmethod
    def not_looked_at(self) -> list[str]: ...

    @abstractmethod
    def outputs(self) -> list[tuple[str, str]]:
        """Returns the cache id of each output that it has made, with what that is."""

    def cache_cited(self, quotes: Sequence[Quote], branch: Workspace) -> dict[str, str]:
        """Caches the quoted files that have no cache id yet, and returns their ids by name."""
        return {}
