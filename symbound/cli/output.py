"""Where results go. A file is either whole or untouched."""

import sys
from pathlib import Path

from symbound.errors import InputError


def check_targets(*targets: Path | None, source: Path | None = None) -> None:
    """Refuse before the work what could not be written after it, or would destroy something."""
    seen = {source.resolve(): "the input"} if source else {}
    for target in filter(None, targets):
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {target}: it is a folder or a device")
        if not target.parent.is_dir():
            raise InputError(f"cannot write {target}: there is no folder {target.parent}")
        if target.resolve() in seen:
            raise InputError(f"cannot write {target}: it is also {seen[target.resolve()]}")
        seen[target.resolve()] = "another output"


def emit(text: str, target: Path | None) -> None:
    if target is None:
        sys.stdout.write(text)
        sys.stdout.flush()
    else:
        from symbound.certificates.files import write_atomically

        write_atomically(target, text)
