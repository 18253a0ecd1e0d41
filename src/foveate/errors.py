"""What foveate raises and warns about. Every message names the cause and, where there is one, the fix."""

import warnings


class FoveateError(Exception):
    """Something that the user can put right."""


class InputError(FoveateError, ValueError):
    """A folder, list, array or model file that cannot be used."""


class UnreadablePhotoError(InputError):
    """One photo cannot be decoded. Commands skip it; the library raises."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name, self.cause = name, cause

    def __str__(self) -> str:
        return f"cannot read {self.name}: {self.cause}"


class UnreachablePhotoError(UnreadablePhotoError):
    """The file is missing or denied, or its drive failed. The photo may be whole, so try it again later."""


class SettingError(FoveateError, ValueError):
    """An unknown or impossible setting."""


class FoveateWarning(UserWarning):
    """The work goes on, but the user should know."""


def warn(message: str) -> None:
    warnings.warn(message, FoveateWarning, stacklevel=3)
