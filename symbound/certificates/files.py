"""Writing a file so that it is never left half written."""

import os
import shutil
import uuid
from pathlib import Path

from symbound.errors import InputError


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace the file in one step. If that fails, what was there is kept."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
        try:
            with draft.open("xb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
