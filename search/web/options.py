"""How a server was started. Each of its worker processes gets a copy."""

from dataclasses import dataclass
from pathlib import Path

from search.submissions.intake import Fetch

# The server's own paths lie in these, so one of several verticals cannot have such a name.
RESERVED_FOLDERS = ("advanced", "api", "owner", "search", "static", "websub")


@dataclass(frozen=True, slots=True)
class ServerOptions:
    files: tuple[Path, ...]  # Of the verticals.
    fetch: Fetch  # The crawler's own, for checking a suggested URL.
    token: str  # The owner's.
    scratch: Path  # A folder that the workers share for as long as the server runs.
    hosts: frozenset[str] | None = None  # The names it answers to, besides the public one; None is any.
    public_url: str | None = None  # Ends with a slash.

    @property
    def is_public(self) -> bool:
        return self.hosts is None or self.public_url is not None

    def folder_of(self, name: str) -> str:
        """Where a vertical's pages are. One of several has a folder, and the top level searches them all."""
        return f"{name}/" if len(self.files) > 1 else ""
