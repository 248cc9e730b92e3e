import os
import shutil
import subprocess

import pytest

from gpusetup.system.page_cache import release_from_memory
from tests.download.helpers import wait_until

MIB = 1 << 20


def bytes_in_memory(path):
    return int(subprocess.check_output(["fincore", "--bytes", "--noheadings", "-o", "RES", path]))


@pytest.mark.skipif(not shutil.which("fincore"), reason="needs Linux's fincore")
def test_a_released_file_leaves_the_memory_and_stays_whole(tmp_path):
    path, content = tmp_path / "large.whl", os.urandom(32 * MIB)
    with path.open("wb", buffering=0) as file:
        file.write(content)
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    if bytes_in_memory(path):
        pytest.skip("this file system lives in memory")
    with path.open("r+b") as file:
        file.write(content)

    release_from_memory(path, but_the_last=4 * MIB)

    wait_until(lambda: bytes_in_memory(path) <= 8 * MIB)
    assert path.read_bytes() == content
