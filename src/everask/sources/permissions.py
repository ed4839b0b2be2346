"""Keeping what is made from files as private as those files are."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class _Gate(NamedTuple):
    """A file that must be read, or a folder that must be entered on the way to it."""

    group: int
    admits_group: bool
    admits_others: bool

    @classmethod
    def of(cls, status: os.stat_result) -> "_Gate":
        group, others = (
            (stat.S_IXGRP, stat.S_IXOTH) if stat.S_ISDIR(status.st_mode) else (stat.S_IRGRP, stat.S_IROTH)
        )
        return cls(status.st_gid, bool(status.st_mode & group), bool(status.st_mode & others))

    def barred_bits(self, group: int) -> int:
        """Of a file that belongs to `group`. The members of another group may be on either side of this one."""
        if group != self.group and not (self.admits_group and self.admits_others):
            return stat.S_IRWXG | stat.S_IRWXO
        return (0 if self.admits_group else stat.S_IRWXG) | (0 if self.admits_others else stat.S_IRWXO)


class Readers:
    """Those who may read every one of some files, going by their mode bits."""

    def __init__(self, files: Iterable[Path], workspace: Path) -> None:
        # The folders above the workspace guard it as they guard the files.
        shared = set(workspace.resolve().parents)
        paths = {path for file in map(Path.resolve, files) for path in (file, *file.parents)} - shared
        self._gates = {_Gate.of(path.stat()) for path in paths if path.exists()}

    def restrict(self, path: Path, most: int = 0o7777) -> None:
        """Shut everyone else out, and clear the bits beyond `most`. No permission is ever added."""
        if os.name != "posix":
            return
        with suppress(OSError):  # it belongs to someone else, is gone, or its disk has no modes
            status = path.lstat()
            mode = stat.S_IMODE(status.st_mode) & most
            for gate in self._gates:
                mode &= ~gate.barred_bits(status.st_gid)
            if mode != stat.S_IMODE(status.st_mode) and not stat.S_ISLNK(status.st_mode):
                path.chmod(mode)


def restrict_like(new: Path, old: Path) -> None:
    """Before `new` takes the place of `old`, which the user may have made private."""
    if old.exists():
        Readers([old], old).restrict(new, most=old.stat().st_mode | stat.S_IRWXU | stat.S_ISGID)
