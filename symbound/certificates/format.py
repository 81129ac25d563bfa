"""The envelope of a certificate: a format number, a type, a body and a digest."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from symbound.certificates.files import write_atomically
from symbound.display import Displayed
from symbound.errors import InputError, NotCertified
from symbound.proofs import checker
from symbound.proofs.verdict import Verdict
from symbound.symbolic.timelimit import time_limit

FORMAT = 1
MAX_BYTES = 1 << 30


@dataclass(frozen=True)
class Checked(Displayed):
    """What a certificate establishes, and what that rests on."""

    statement: str
    assumptions: tuple[str, ...] = ()


def save(result: Any, path: str | os.PathLike[str]) -> None:
    """Write the certificate of a decided verdict, a risk bound or a guaranteed confidence set."""
    if isinstance(result, Verdict):
        name, body = "verdict", checker.to_json(result)
    else:
        from symbound.certificates.bounds import encode

        name, body = encode(result)
    content = {"format": FORMAT, "type": name, "body": body}
    write_atomically(path, json.dumps(content | {"sha256": digest(content)}, indent=1) + "\n")


def check(path: str | os.PathLike[str], timeout: float | None = 600) -> Checked:
    """Verify a certificate: NotCertified if it is altered or wrong, InputError if malformed."""
    content = _read(path)
    if content.pop("sha256") != digest(content):
        raise NotCertified(f"{path} was altered after it was written: its digest does not match")
    with time_limit(timeout, "the check"):
        if content["type"] == "verdict":
            return Checked(checker.verify(checker.from_json(content["body"])))
        from symbound.certificates.bounds import verify

        statement, assumptions = verify(content["type"], content["body"])
        return Checked(statement, tuple(assumptions))


def digest(content: dict[str, Any]) -> str:
    """Catches a change that would still replay, as of one true claim to another."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _read(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES} bytes")
        content = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a certificate: {error}") from error
    match content:
        case {"format": int(number)} if number > FORMAT:
            raise InputError(f"{path} has format {number}, which needs a newer symbound")
        case {"format": 1, "type": str(), "body": _, "sha256": str(), **rest} if not rest:
            return content
    raise InputError(f"{path} is not a certificate: it needs a format, a type, a body and a digest")
