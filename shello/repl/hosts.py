"""Keeps the user's shell on the same host as the model's commands, and says when that changes."""

from typing import TYPE_CHECKING

from shello.agent.workspace import Workspace
from shello.conversation.events import HostAddress
from shello.errors import ShelloError
from shello.remote.host import RemoteHost
from shello.repl.routing import Router
from shello.ui import Screen

if TYPE_CHECKING:
    from shello.remote.shell import RemoteShell


class HostSwitch:
    """Moves a session between hosts. `shell` is None on this machine."""

    def __init__(self, workspace: Workspace, router: Router, screen: Screen, *, interactive: bool):
        self.shell: RemoteShell | None = None
        self._workspace = workspace
        self._router = router
        self._screen = screen
        self._interactive = interactive

    def go_to(self, address: HostAddress) -> None:
        """Logs in, and then moves there."""
        if self.shell and self.shell.host.address == address:
            self.connect()
            self._screen.say(f"You are on {address}.")
            return
        host = RemoteHost.at(address, self._workspace.state)
        shell = self._shell_on(host)
        try:
            self._log_in(shell)
        except BaseException as error:
            host.connection.close()
            if not isinstance(error, ShelloError):
                raise
            here = self.shell.host.name if self.shell else "this machine"
            raise ShelloError(f"{error} You are still on {here}.") from error
        self._move(shell)
        self._screen.done(f"On {address}: your commands and the model's run there. /on comes back.")

    def come_back(self) -> bool:
        """Returns to this machine, and says whether the session was elsewhere."""
        if not self.shell:
            return False
        name = self.shell.host.name
        self._move(None)
        self._screen.done(f"Left {name}. You are on this machine.")
        return True

    def follow_workspace(self) -> None:
        """Goes where a resumed conversation was. If it cannot connect, it is there all the same."""
        host, was_away = self._workspace.host, bool(self.shell)
        if host is (self.shell.host if self.shell else None):
            return
        self._use(self._shell_on(host) if host else None)
        if host:
            self._screen.warn(f"This conversation is on {host.name}. /on comes back.")
            try:
                self.connect()
            except ShelloError as error:
                self._screen.error(str(error))
        elif was_away:
            self._screen.warn("This conversation is on this machine.")

    def connect(self) -> None:
        """Logs in again if the connection has ended. Raises ShelloError if that fails."""
        self.report_loss()
        if not self.shell or self.shell.is_connected:
            return
        name, was_connected = self.shell.host.name, bool(self.shell.host.env)
        try:
            self._log_in(self.shell)
        except ShelloError as error:
            raise ShelloError(f"{error} Nothing was run. /on comes back from {name}.") from error
        if was_connected:
            self._screen.note(f"Connected to {name} again, with the same directory and exports.")

    @property
    def has_unreported_loss(self) -> bool:
        return bool(self.shell and self.shell.has_dropped)

    def report_loss(self) -> None:
        if self.shell and (notice := self.shell.check_connection()):
            self._screen.warn(notice)

    def close(self) -> None:
        self._use(None)

    def _shell_on(self, host: RemoteHost) -> "RemoteShell":
        from shello.remote.shell import RemoteShell

        return RemoteShell(host, interactive=self._interactive)

    def _log_in(self, shell: "RemoteShell") -> None:
        if notice := shell.connect():
            self._screen.warn(notice)
        self._workspace.masker.learn(shell.host.env)

    def _move(self, shell: "RemoteShell | None") -> None:
        self._use(shell)
        self._workspace.move_to(shell.host if shell else None)

    def _use(self, shell: "RemoteShell | None") -> None:
        if self.shell:
            self.shell.close()
        self.shell = shell
        self._router.host = shell.host if shell else None
