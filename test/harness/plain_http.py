"""Just enough HTTP/1.1 for stand-ins that answer thousands of bodiless requests a second, or answer them badly."""

from dataclasses import dataclass
from http import HTTPStatus

END_OF_HEAD = b"\r\n\r\n"


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: dict[str, str]  # By lower-case name.

    @staticmethod
    def parse(head: bytes) -> "Request":
        first, *lines = head.decode("latin-1").strip().split("\r\n")
        method, target, _ = first.split(" ")
        pairs = (line.partition(":") for line in lines)
        return Request(method, target, {name.lower(): value.strip() for name, _, value in pairs})


def response(status: int, body: bytes = b"", content_type: str = "text/plain") -> bytes:
    head = f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nContent-Type: {content_type}\r\n"
    return f"{head}Content-Length: {len(body)}".encode() + END_OF_HEAD + body
