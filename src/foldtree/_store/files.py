"""Model files on disk."""

from __future__ import annotations

import errno
import os
import re
import shutil
from codecs import BOM_UTF8
from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Final, Never, TypeAlias, TypeVar, overload
from uuid import uuid4

from msgspec import DecodeError, json

from foldtree._core.display import show_name
from foldtree._core.errors import DataError, ModelError, describe, warn
from foldtree._core.public import public
from foldtree._core.samples import Row
from foldtree._core.tree import AnyTree, Node, RegressionTree, Tree
from foldtree._store.format import FORMAT, MAX_BYTES, Envelope
from foldtree._store.parsing import check_size
from foldtree._store.reading import as_classification, as_regression, tree_in
from foldtree._store.writing import to_json

if TYPE_CHECKING:
    from typing_extensions import TypeForm

X = TypeVar("X")
L = TypeVar("L")

FilePath: TypeAlias = str | os.PathLike[str]

# A folder's name ends in a slash. The surrogates that are left out stand for a name's raw bytes.
_NOT_A_FILE: Final = re.compile("[\0\n\ud800-\udc7f\udd00-\udfff]|/$")


@public
def save(tree: Node, path: FilePath) -> None:
    """Write `to_json(tree)` to a file. A reader sees the old file or the new, never part of one.

    >>> path = getfixture("tmp_path") / "golf.json"
    >>> ft.save(ft.build(ft.golf()), path)
    >>> path.read_text().splitlines()[1]
    '"format": "foldtree",'
    """
    content = to_json(tree).encode()
    try:
        replace_file(name := _checked(path), content)
    except OSError as error:
        raise ModelError(
            f"Can't write {show_name(name)}: {error.strerror or error}. Check the path and its"
            " permissions."
        ) from error


def replace_file(path: FilePath, content: bytes) -> None:
    """Write a file whole or not at all, keeping its owner, its permissions and symbolic links."""
    if os.path.exists(path) and not os.path.isfile(path):
        Path(path).write_bytes(content)  # A pipe or a device is there to be written to.
        return
    target = Path(os.path.realpath(path))
    # Renaming asks leave of the folder alone, and root may write to anything.
    if target.exists() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, "The file is read-only", os.fspath(path))
    draft = target.with_name(f".foldtree-{uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                _copy_owner(target, draft)
                shutil.copystat(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _copy_owner(target: Path, draft: Path) -> None:
    old, new = target.stat(), draft.stat()
    try:
        if old.st_gid != new.st_gid:
            os.chown(draft, -1, old.st_gid)
        if old.st_uid != new.st_uid:
            os.chown(draft, old.st_uid, -1)
    except OSError:  # Only root can give a file away.
        warn(f"{name_of(target)} can't keep its owner or its group. Set them again with chown.")


@overload
def load(
    path: FilePath, *, record: None = None, label_type: None = None
) -> Tree[Row, Hashable]: ...
@overload
def load(path: FilePath, *, record: type[X], label_type: None = None) -> Tree[X, Hashable]: ...
@overload
def load(path: FilePath, *, record: None = None, label_type: TypeForm[L]) -> Tree[Row, L]: ...
@overload
def load(path: FilePath, *, record: type[X], label_type: TypeForm[L]) -> Tree[X, L]: ...
@public
def load(
    path: FilePath, *, record: type[object] | None = None, label_type: object = None
) -> AnyTree:
    """Read a file that `save` wrote. `record` and `label_type` are as for `from_json`.

    >>> path = getfixture("tmp_path") / "golf.json"
    >>> ft.save(ft.build(ft.golf()), path)
    >>> ft.load(path, label_type=bool).label
    True
    """
    return as_classification(load_either(path, record, label_type), name_of(path), "load")


def load_either(path: FilePath, record: object = None, label_type: object = None) -> Node:
    """Read a tree of whichever task its file names."""
    name = name_of(path)
    try:
        with open(path, "rb") as file:
            check_size(size := os.fstat(file.fileno()).st_size, name)
            content = file.read(size or MAX_BYTES + 1)  # A pipe has no size, and may never end.
    except OSError as error:
        raise ModelError(
            f"Can't read {name}: {error.strerror or error}. Check the path."
        ) from error
    return tree_in(content, name, record, label_type)


def holds_only_a_model(path: FilePath) -> bool:
    """Say whether a file is blank or a model of any version, so that replacing it loses no more."""
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1).removeprefix(BOM_UTF8)
        return not content.strip() or json.decode(content, type=Envelope).format == FORMAT
    except (OSError, DecodeError, UnicodeError, RecursionError):
        return False


def name_of(path: FilePath) -> str:
    """Give what messages call a file."""
    return show_name(_checked(path))


def _checked(path: object) -> str:
    name = os.fsdecode(path) if isinstance(path, str | os.PathLike) else ""
    if not name or _NOT_A_FILE.search(name):
        raise DataError(
            f"Expected the path of a file, not {describe(path)}. For text, use to_json and"
            " from_json."
        )
    return name


@overload
def regression_load(path: FilePath, *, record: None = None) -> RegressionTree[Row]: ...
@overload
def regression_load(path: FilePath, *, record: type[X]) -> RegressionTree[X]: ...
@public
def regression_load(path: FilePath, *, record: type[object] | None = None) -> RegressionTree[Never]:
    """Read a regression tree that `save` wrote. `record` is as for `from_json`."""
    return as_regression(load_either(path, record), name_of(path), "load")
