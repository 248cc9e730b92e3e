"""Gives back the memory in which the system keeps a file that we will not read again."""

import os
import sys
import threading
from contextlib import suppress
from pathlib import Path


def release_from_memory(path: Path, *, but_the_last: int) -> None:
    """Returns at once: on a slow disk the writing that must come first can take a minute."""
    threading.Thread(target=_release, args=(path, but_the_last), daemon=True).start()


def _release(path: Path, kept_bytes: int) -> None:
    if sys.platform == "linux":
        with suppress(OSError), path.open("rb") as file:
            length = os.fstat(file.fileno()).st_size - kept_bytes
            if length > 0:
                os.fdatasync(file)  # only pages that are on the disk can go
                os.posix_fadvise(file.fileno(), 0, length, os.POSIX_FADV_DONTNEED)
