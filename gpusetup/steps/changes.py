"""The kinds of change that gpusetup makes. Each is plain data that can undo itself.

A change is written down before it is made, so `undo` must cope with one that was made in part
or not at all, and with being run twice.
"""

import os
import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar

from gpusetup.system.files import (
    delete,
    delete_file,
    delete_if_empty,
    long_path,
    merge,
)

# Our corner of an environment. While it is there, the folder is still the one that we changed.
OWN_FOLDER = ".gpusetup"
_UV_LEFTOVER = re.compile(r"\.tmp\w{6}")


class Change(ABC):
    kind: ClassVar[str]
    kinds: ClassVar[dict[str, type["Change"]]] = {}

    def __init_subclass__(cls, kind: str) -> None:
        cls.kind = kind
        Change.kinds[kind] = cls

    @abstractmethod
    def undo(self) -> None: ...

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, **vars(self)}

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Change":
        return Change.kinds[fields.pop("kind")](**fields)


@dataclass(frozen=True)
class MadeFolder(Change, kind="folder"):
    """Goes only when it is empty again."""

    path: str

    def undo(self) -> None:
        delete_if_empty(Path(self.path))


@dataclass(frozen=True)
class MadeTree(Change, kind="tree"):
    """A folder that holds nothing but our own working files."""

    path: str
    scratch: bool = False  # it also goes when the install succeeds

    def undo(self) -> None:
        delete(Path(self.path))


@dataclass(frozen=True)
class AddedFiles(Change, kind="files"):
    """Paths are relative to the root."""

    root: str
    files: list[str]
    folders: list[str]  # those that did not exist before
    dist_info: str = ""  # the distribution that they make up, if they are one

    @staticmethod
    def planned(root: Path, files: Iterable[str], dist_info: str = "") -> "AddedFiles":
        """A name that ends in a slash is a folder, which may stay empty."""
        names = sorted(set(files))
        parents = {parent for name in _parents(names) for parent in _lineage(name)}
        new = sorted(name for name in parents if not os.path.exists(long_path(root / name)))
        return AddedFiles(str(root), [n for n in names if not n.endswith("/")], new, dist_info)

    def undo(self) -> None:
        root = Path(self.root)
        if not is_still_ours(root):
            return
        for name in self.files:
            # Where a link to a folder was, the user may since have put a real one.
            if not name.startswith(f"{self.dist_info}/"):
                delete_file(root / name)
        for folder in _parents(name for name in self.files if name.endswith(".py")):
            _delete_orphaned_bytecode(root / folder)
        if self.dist_info:
            delete(root / self.dist_info)  # last: while it is there, the package counts as ours
        self.delete_emptied_folders()

    def delete_emptied_folders(self) -> None:
        for folder in sorted(self.folders, reverse=True):
            path = Path(self.root, folder)
            with suppress(OSError):
                for name in filter(_UV_LEFTOVER.fullmatch, os.listdir(long_path(path))):
                    delete(path / name)
            delete_if_empty(path)


@dataclass(frozen=True)
class SetAside(Change, kind="set-aside"):
    """Files were moved from the root to the same places under the store."""

    root: str
    store: str
    dist_infos: list[str]  # the distributions among them

    def undo(self) -> None:
        if os.path.isdir(self.store):
            merge(Path(self.store), Path(self.root))

    def discard(self) -> None:
        delete(Path(self.store))


def is_still_ours(root: Path) -> bool:
    return os.path.isdir(root / OWN_FOLDER)


def _parents(names: Iterable[str]) -> set[str]:
    return {name.rpartition("/")[0] for name in names} - {""}


def _lineage(folder: str) -> Iterator[str]:
    return accumulate(PurePosixPath(folder).parts, posixpath.join)


def _delete_orphaned_bytecode(folder: Path) -> None:
    cache = long_path(folder / "__pycache__")
    with suppress(FileNotFoundError, NotADirectoryError):
        for name in os.listdir(cache):
            source = re.split(r"\.cpython-\d", name)[0] + ".py"
            if ".pyc" in name and not os.path.exists(cache.parent / source):
                delete(cache / name)
        delete_if_empty(cache)
