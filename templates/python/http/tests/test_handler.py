import asyncio

from function.handler import Message, new


def call(*parts: bytes) -> tuple[int, bytes]:
    """Send a request whose body arrives in these parts; return status and body."""
    pending = list(parts)
    sent: list[Message] = []

    async def receive() -> Message:
        part = pending.pop(0)
        return {"type": "http.request", "body": part, "more_body": bool(pending)}

    async def send(message: Message) -> None:
        sent.append(message)

    scope = {"type": "http", "method": "POST", "path": "/", "headers": []}
    asyncio.run(new().handle(scope, receive, send))
    start, end = sent
    return start["status"], end["body"]


def test_greets_without_body() -> None:
    status, body = call(b"")
    assert status == 200
    assert body.startswith(b"Hello")


def test_echoes_body() -> None:
    assert call(b"berth ", b"7") == (200, b"berth 7")
