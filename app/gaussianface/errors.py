"""The errors that callers can act on. Each `code` is part of the public contract."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class GaussianFaceError(Exception):
    """`detail` says what to do; `field` names the input to blame, if one is."""

    code = "internal"
    retry_after: int | None = None
    """Seconds after which the same call may succeed."""

    def __init__(self, detail: str, field: str | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.field = field

    def __str__(self) -> str:
        return f"{self.field}: {self.detail}" if self.field else self.detail

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets errors be pickled, whatever their constructors take."""
        return Exception.__new__, (type(self), *self.args), self.__dict__

    def extras(self) -> dict[str, float]:
        """Further facts for programs, beside the code."""
        return {}


class InvalidRequestError(GaussianFaceError):
    code = "invalid_request"


class UnreadableImageError(GaussianFaceError):
    code = "unreadable_image"


class TooLargeError(GaussianFaceError):
    code = "too_large"


class NoFaceError(GaussianFaceError):
    code = "no_face"


class MultipleFacesError(GaussianFaceError):
    code = "multiple_faces"


class FmrUnsupportedError(GaussianFaceError):
    code = "fmr_unsupported"

    def __init__(self, min_fmr: float, scope: str = "") -> None:
        super().__init__(
            f"This model's calibration supports no lower false-match rate than {min_fmr:g}{scope}. "
            f"Ask for {min_fmr:g} or more, or train a bundle on more people.",
            "fmr",
        )
        self.min_fmr = min_fmr

    def extras(self) -> dict[str, float]:
        return {"min_fmr": self.min_fmr}


class PoorQualityError(GaussianFaceError):
    code = "poor_quality"


class UnlikeOtherFacesError(GaussianFaceError):
    code = "unlike_other_faces"

    def __init__(self, *, compared: bool) -> None:
        reason = (
            "This face does not match those that the subject has."
            if compared
            else "This face could not be compared with those that the subject has."
        )
        super().__init__(
            f"{reason} Check the id. If it is the same "
            "person, add it with force. If the id is now somebody else's, use replace.",
            "image",
        )


class NotFoundError(GaussianFaceError):
    code = "not_found"


class ForbiddenError(GaussianFaceError):
    """The caller's key does not allow this."""

    code = "forbidden"


class AlreadyExistsError(GaussianFaceError):
    code = "already_exists"


class ConflictError(GaussianFaceError):
    """What the caller said must hold, for their change to be made, does not hold."""

    code = "conflict"


class LimitReachedError(GaussianFaceError):
    """A key or a collection already has as many of something as it may."""

    code = "limit_reached"


class ConsentRequiredError(GaussianFaceError):
    code = "consent_required"


class ModelMismatchError(GaussianFaceError):
    code = "model_mismatch"


class LivenessUnavailableError(GaussianFaceError):
    code = "liveness_unavailable"

    def __init__(self) -> None:
        super().__init__(
            "This needs a liveness check, and no liveness model is loaded. "
            "Name one in GAUSSIANFACE_LIVENESS_MODEL.",
            "liveness",
        )


class LockedError(GaussianFaceError):
    code = "locked"

    def __init__(self, reason: str, seconds: float) -> None:
        self.retry_after = max(1, math.ceil(seconds))
        super().__init__(f"{reason} Try again in {self.retry_after} seconds.")


class DisabledError(LockedError):
    """A lock that no wait lifts."""

    def __init__(self, reason: str, seconds: float) -> None:
        self.retry_after = math.ceil(seconds)  # Callers of `locked` count on it.
        GaussianFaceError.__init__(self, f"{reason} An admin must unlock this subject.")


class InactiveError(GaussianFaceError):
    """The subject is suspended, or outside their validity dates."""

    code = "inactive"


class BusyError(GaussianFaceError):
    """The request was not begun, so it is safe to send again."""

    code = "busy"
    retry_after = 1


class UnavailableError(GaussianFaceError):
    code = "unavailable"
    retry_after = 2


class ModelsChangedError(UnavailableError):
    """Subjects moved to another bundle while a photo was being read. The service reads it again."""

    def __init__(self) -> None:
        super().__init__("The subjects keep moving between bundles just now. Try again.")


class UnreadableTemplateError(UnavailableError):
    """One subject cannot be verified, though the service works."""

    def __init__(self) -> None:
        super().__init__(
            "This subject's templates are damaged, or are encrypted with a key that "
            "GAUSSIANFACE_ENCRYPTION_KEY lacks. Add that key, or enrol the subject again.",
            "subject_id",
        )


class SettingsError(GaussianFaceError):
    code = "bad_settings"


class BundleError(GaussianFaceError):
    """A model bundle is missing, damaged or of an unknown format."""

    code = "bad_bundle"


class DatasetError(GaussianFaceError):
    """A data folder or a list file cannot be used as it is."""

    code = "bad_dataset"


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """Name `field` in any of our errors that does not name an input yet."""
    try:
        yield
    except GaussianFaceError as error:
        error.field = error.field or field
        raise
