"""Keeps a channel's messages on disk until they are delivered: a file each, in order of name."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from shello import atomic
from shello.notify.channel import Channel
from shello.notify.message import ChannelMessage
from shello.paths import data_dir, private_dir

FOLDER = "outbox"


class OutboxTrouble(Struct, frozen=True):
    """Why the first message has not been delivered."""

    channel: str
    reason: str
    failures: int = 1
    not_before: float = 0  # the service has asked for no try until then
    is_refusal: bool = False


class Outbox:
    """The messages for one address of one channel.

    Two jobs may have different values for a channel's variable, and each must reach its own.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lock_file = folder / "sender.lock"
        self._trouble_file = folder / "trouble"

    @classmethod
    def of(cls, channel: Channel) -> "Outbox":
        name = _digest((channel.project, channel.name))
        return cls(data_dir() / FOLDER / f"{name}-{_digest(channel.config)}")

    @property
    def channel_key(self) -> str:
        """What the outboxes of one channel have in common, whatever its address."""
        return self.folder.name.partition("-")[0]

    def add(self, message: ChannelMessage) -> Path:
        """Stores a message so that it survives a power cut, and returns its file."""
        private_dir(FOLDER, self.folder.name)
        last = max((int(path.name.partition("-")[0]) for path in self.waiting()), default=0)
        place = max(time.time_ns(), last + 1)  # a clock may be set back
        path = self.folder / f"{place:020}-{message.id}.json"
        atomic.replace(path, msgspec.json.encode(message))
        return path

    def waiting(self) -> list[Path]:
        """Returns the files of the messages, oldest first."""
        return sorted(self.folder.glob("[0-9]*.json"))

    def first(self) -> tuple[Path, ChannelMessage] | None:
        for path in self.waiting():
            try:
                return path, msgspec.json.decode(path.read_bytes(), type=ChannelMessage)
            except FileNotFoundError:  # it has just been cleared
                continue
            except msgspec.DecodeError:
                path.rename(path.with_suffix(".damaged"))
        return None

    def trouble(self) -> OutboxTrouble | None:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(self._trouble_file.read_bytes(), type=OutboxTrouble)
        return None

    def set_trouble(self, trouble: OutboxTrouble | None) -> None:
        if trouble:
            atomic.replace(self._trouble_file, msgspec.json.encode(trouble))
        else:
            self._trouble_file.unlink(missing_ok=True)

    def with_earlier_addresses(self) -> list["Outbox"]:
        """Returns this outbox, then those of the same channel whose address has failed."""
        others = (one for one in all_outboxes() if one.folder != self.folder)
        return [self, *(o for o in others if o.channel_key == self.channel_key and o.trouble())]

    def take_over(self) -> None:
        """Takes the messages that wait for an address that has failed, and has been changed."""
        for earlier in self.with_earlier_addresses()[1:]:
            private_dir(FOLDER, self.folder.name)
            for path in earlier.waiting():
                with suppress(FileNotFoundError):
                    path.rename(self.folder / path.name)
            earlier.set_trouble(None)

    def clear(self) -> int:
        """Deletes the messages, and returns how many there were."""
        paths = self.waiting()
        for path in paths:
            path.unlink(missing_ok=True)
        self.set_trouble(None)
        return len(paths)


def all_outboxes() -> Iterator[Outbox]:
    with suppress(OSError):
        for name in sorted(os.listdir(data_dir() / FOLDER)):
            yield Outbox(data_dir() / FOLDER / name)


def _digest(value: object) -> str:
    from hashlib import sha256

    return sha256(msgspec.json.encode(value)).hexdigest()[:16]
