"""What every kind of stream offers, and how it fails."""

import ssl
from typing import Protocol

from cv2.typing import MatLike

from gaussianface.door.tls import why_untrusted

OPEN_SECONDS, READ_SECONDS = 8, 5


class Stream(Protocol):
    """One connection to a camera. Its methods may raise `CameraError`."""

    def grab(self) -> bool:
        """Wait for the next frame. Returns False at the end."""

    @property
    def stamp(self) -> float | None:
        """When that frame was taken, in seconds by the camera's clock. MJPEG does not say."""

    def pixels(self) -> MatLike | None: ...

    def close(self) -> None: ...


class CameraError(Exception):
    """Its text says what to fix, and holds no secret."""


class LoginError(CameraError):
    def __init__(self) -> None:
        super().__init__("The camera refuses the user or the password. Check `camera_password`.")


def unreachable(error: BaseException) -> CameraError:
    """Names the cause of a failed connection. The error's own text could quote the password."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return CameraError(f"The camera's {why_untrusted(cause, 'camera_ca')}")
        cause = cause.__cause__ or cause.__context__
    return CameraError(
        f"The camera cannot be reached ({type(error).__name__}). Check the host and port in "
        "`camera`, and whether the port expects TLS."
    )


def require_success(status: int) -> None:
    """HTTP and RTSP share their status codes."""
    if status in (401, 403):
        raise LoginError
    if status >= 400:
        raise CameraError(f"The camera answered {status}. Check the path in `camera`.")
