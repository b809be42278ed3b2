"""Writing a file so that a failure never leaves half of one in the place of a good one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from search.errors import InputError, SearchbotError
from search.vertical import Vertical


@contextmanager
def replacing(path: Path, vertical: Vertical) -> Iterator[Path]:
    """Gives an empty file beside `path`, which takes its place once the block has ended well."""
    target = path.resolve()
    if target.is_dir():
        raise InputError(f"{path}: this is a folder. Name a file in it.")
    if target.exists() and target.is_relative_to(vertical.data.resolve()):
        raise InputError(f"{path}: this file belongs to the vertical's data. Name a file outside {vertical.data}.")
    if target == vertical.path.resolve():
        raise InputError(f"{path}: this is the vertical file. Name another.")
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}. Check its folder.") from None
    try:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise SearchbotError(f"{path}: cannot be written: {error.strerror}. An earlier file is untouched.") from None
    finally:
        draft.unlink(missing_ok=True)
