"""How a request can fail."""


class HttpError(Exception):
    """Answer the caller with this status. The message is for engineers, not for customers."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Refusal(HttpError):
    """A no that the customer should read, such as a declined card. Callers pass it on unchanged."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(status, message)
        self.code = code


class UpstreamError(HttpError):
    """A service that we called failed, or could not be reached."""

    def __init__(self, peer: str, message: str, upstream_status: int | None = None) -> None:
        super().__init__(502, f"{peer}: {message}")
        self.upstream_status = upstream_status
