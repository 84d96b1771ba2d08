"""What a door tells the outside: events, prompts and its status."""

import hashlib
import sys
import threading
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal, Protocol, Self, TypeAlias

from pydantic import Field

from gaussianface.results.base import Result
from gaussianface.results.doors import MOST_WARNINGS, DoorVisit

Advice: TypeAlias = Literal["prompt", "hint"]


class Event(Result):
    """The end of one visit."""

    open: bool = False
    """Act on this field."""
    subject_id: str | None = None
    """The badge's holder, or the badge if the service named none. Without badges, who got in."""
    badge: str | None = None
    reason: str
    door: str
    others: int = 0
    """The most faces that were in view at once besides the nearest. They were not judged."""
    warnings: list[str] = Field(default_factory=list)
    time: datetime = Field(default_factory=lambda: datetime.now(UTC))
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    signature: str | None = None

    def refused(self, reason: str) -> Self:
        """The same visit, if the door could not open after all."""
        subject_id = self.badge and self.subject_id
        return self.model_copy(update={"open": False, "reason": reason, "subject_id": subject_id})

    def as_visit(
        self,
        seconds: float | None = None,
        face_warnings: Iterable[str] = (),
        challenge_id: str | None = None,
    ) -> DoorVisit:
        """As the door reports it to the service."""
        return DoorVisit(
            **self.model_dump(include={"id", "reason", "time", "open", "badge"}),
            seconds=seconds,
            warnings=[*dict.fromkeys([*self.warnings, *face_warnings])][:MOST_WARNINGS],
            challenge_id=challenge_id,
        )

    def signed(self, secret: str) -> Self:
        """The signature is H(secret + H(secret + text)), where H is SHA-256 in hexadecimal.

        That nests the hash as HMAC does. Home Assistant's templates can compute it, but not HMAC.
        """
        fields = self.model_dump(mode="json")
        lines = [fields[name] or "" for name in ("door", "id", "time", "subject_id", "badge")]
        signature = "\n".join(["open" if self.open else "shut", *lines])
        for _ in range(2):
            signature = hashlib.sha256((secret + signature).encode()).hexdigest()
        return self.model_copy(update={"signature": signature})


class Publisher(Protocol):
    """One door's. A message that cannot be sent now is dropped."""

    @property
    def connected(self) -> bool: ...

    @property
    def problem(self) -> str | None:
        """Why it is not connected."""

    def start(self) -> None: ...

    def close(self) -> None: ...

    def event(self, event: Event, deadline: float) -> bool:
        """Returns whether it was sent before `deadline`, a time by `time.monotonic`."""

    def tell(self, kind: Advice, code: str) -> None: ...

    def status(self, status: str) -> None: ...


class StandardOutput:
    """Prints each event as a line of JSON. Prompts and the status appear only in the log."""

    connected, problem = True, None
    _printing = threading.Lock()

    def start(self) -> None:
        pass

    def close(self) -> None:
        pass

    def event(self, event: Event, deadline: float) -> bool:
        with self._printing:
            sys.stdout.buffer.write(event.model_dump_json().encode() + b"\n")
            sys.stdout.buffer.flush()
        return True

    def tell(self, kind: Advice, code: str) -> None:
        pass

    def status(self, status: str) -> None:
        pass
