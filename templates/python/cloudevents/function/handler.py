"""Answers CloudEvents."""

from typing import Any, Protocol

from cloudevents.core.v1.event import CloudEvent


class Sender(Protocol):
    """The part of func-python's sender that this function uses."""

    async def binary(self, event: CloudEvent, status: int = 200) -> None:
        """Reply with the attributes in headers and the data as the body."""


class Function:
    """Holds what events share, such as a database connection."""

    async def handle(self, scope: dict[str, Any], _: object, send: Sender) -> None:
        """Reply with an event that carries the same data."""
        received: CloudEvent = scope["event"]
        attributes = {
            "type": "function.reply",
            "source": "/function",
            "datacontenttype": received.get_datacontenttype() or "application/json",
        }
        await send.binary(CloudEvent(attributes, received.get_data()))


def new() -> Function:
    """Called once, when the process starts."""
    return Function()
