"""Unpacks the wheels that have arrived while the rest download, so that installing only links."""

import logging
import os
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from gpusetup.base.findings import Failure
from gpusetup.base.versions import dotted_text
from gpusetup.download.remote import RemoteFile
from gpusetup.steps.context import Context, Wheel
from gpusetup.steps.uv import install_offline
from gpusetup.system.page_cache import release_from_memory

log = logging.getLogger(__name__)

# Smaller wheels wait for each other, since each start of uv costs as much as unpacking 5 MB.
_BATCH_BYTES = 20_000_000
# Most of a CUDA wheel is one library, which keeps one core busy.
_WORKERS = min(max(os.cpu_count() or 1, 2), 8)

_BACKLOG_BYTES = _WORKERS * 400_000_000
# The end of a wheel holds its list of files and its metadata, which the install step reads.
_INDEX_BYTES = 8_000_000


class EarlyUnpacker:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._awaited = {w.file.name: w for w in context.wheels} if context.uv_python else {}
        self._batch: list[Wheel] = []
        self._batch_bytes = 0
        self._jobs: dict[Future[None], int] = {}  # with the bytes of their wheels
        self._pool = ThreadPoolExecutor(_WORKERS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        # Nothing may still be writing when a rollback begins.
        self._pool.shutdown(cancel_futures=True)

    def take(self, file: RemoteFile) -> None:
        if wheel := self._awaited.pop(file.name, None):
            self._batch.append(wheel)
            self._batch_bytes += self._context.downloaded[file.name].stat().st_size
            # The last few would gain nothing by it, unless larger ones are still to finish.
            if self._batch_bytes >= _BATCH_BYTES or (self._jobs and not self._awaited):
                self._jobs[self._pool.submit(self._unpack, self._batch)] = self._batch_bytes
                self._batch, self._batch_bytes = [], 0

    def keeps_up(self) -> bool:
        """If not, more wheels would only fill the memory, and take the unpackers' cores."""
        sizes = [size for job, size in self._jobs.items() if not job.done()]
        # Until a wheel waits for an unpacker, the link may be the slower, and must not stand idle.
        return len(sizes) <= _WORKERS or sum(sizes) < _BACKLOG_BYTES

    def finish(self) -> None:
        self._pool.shutdown()

    def _unpack(self, wheels: list[Wheel]) -> None:
        """Installing into a scratch folder leaves the wheels unpacked in uv's cache."""
        context = self._context
        assert context.uv_python
        try:
            install_offline(
                context,
                wheels,
                *("--python", context.uv_python, "--python-version"),
                dotted_text(context.plan.recipe.python),
                *("--target", context.work / "early" / wheels[0].name),
            )
        except Failure as problem:
            log.debug("not unpacked early, so the install step will do it: %s", problem)
            return
        if not context.plan.request.bundle:  # its copies are scratch, not worth writing out
            for wheel in wheels:
                release_from_memory(context.downloaded[wheel.file.name], but_the_last=_INDEX_BYTES)
