"""Answers HTTP requests, as an ASGI application."""

from collections.abc import Awaitable, Callable
from typing import Any

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


class Function:
    """Holds what requests share, such as a database connection."""

    async def handle(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        """Echo the request's body, or greet if there is none."""
        if body := await read_body(receive):
            headers = dict(scope["headers"])
            content_type = headers.get(b"content-type", b"application/octet-stream")
            await respond(send, body, content_type)
        else:
            await respond(send, b"Hello from python\n", b"text/plain; charset=utf-8")


def new() -> Function:
    """Called once, when the process starts."""
    return Function()


async def read_body(receive: Receive) -> bytes:
    """Collect the body, which may arrive in several messages."""
    body = bytearray()
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ConnectionError("the client left before it had sent the whole body")
        body += message.get("body", b"")
        if not message.get("more_body"):
            return bytes(body)


async def respond(send: Send, body: bytes, content_type: bytes) -> None:
    """Send a whole response, with status 200."""
    headers = [(b"content-type", content_type), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": body})
