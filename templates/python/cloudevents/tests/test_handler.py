import asyncio

from cloudevents.core.v1.event import CloudEvent

from function import new


class Recorder:
    """A sender that keeps the replies."""

    def __init__(self) -> None:
        self.events: list[CloudEvent] = []

    async def binary(self, event: CloudEvent, status: int = 200) -> None:
        self.events.append(event)


def test_replies_with_same_data() -> None:
    sent = CloudEvent({"type": "ship.arrived", "source": "/harbor"}, {"berth": 7})
    recorder = Recorder()

    asyncio.run(new().handle({"event": sent}, None, recorder))

    [reply] = recorder.events
    assert reply.get_type() == "function.reply"
    assert reply.get_source() == "/function"
    assert reply.get_data() == {"berth": 7}
