"""A model as one NumPy archive: plain arrays, and a JSON header with the format's version."""

import json
import os
import zipfile
import zlib
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from scipy import sparse

from everask.errors import EveraskError
from everask.topics.description import Describer
from everask.topics.expansion import expander_of
from everask.topics.experts import Linear
from everask.topics.hierarchy import Tree
from everask.topics.method import Method
from everask.topics.model import Model
from everask.topics.space import Rows, Space

FORMAT = 1
"""Raise it with any change to the features, since the weights mean nothing without them."""
_LARGEST_MODEL = 2**30


def save_model(model: Model, concepts: str | Path | None, path: Path) -> None:
    """The store's path is kept relative to the model, so that the two can move together."""
    header = {
        "format": FORMAT,
        "method": asdict(model.describer.method),
        "concepts": concepts and os.path.relpath(Path(concepts).resolve(), path.resolve().parent),
        "leaves": model.tree.leaves,
        "classes": model.classes,
    }
    terms = model.prototypes.terms
    arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    arrays |= {f"space.{name}": array for name, array in vars(model.space).items()}
    arrays |= {f"linear.{name}": array for name, array in model.linear._asdict().items()}
    arrays |= {f"prototypes.{name}": getattr(terms, name) for name in ("data", "indices", "indptr")}
    arrays["prototypes.vectors"] = model.prototypes.vectors
    unfinished = path.parent / f".{uuid4().hex}.part"
    try:
        try:
            with unfinished.open("wb") as file:
                np.savez(file, **arrays)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
    except OSError as error:
        raise EveraskError(f"Cannot write {path}: {error.strerror}. Check the folder.") from error


def load_model(path: Path, concepts: str | Path | None) -> tuple[Model, Path | None]:
    """Also gives the concept store that the model uses; `concepts` is where that is now, if it has moved."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            if archive.zip and sum(item.file_size for item in archive.zip.infolist()) > _LARGEST_MODEL:
                raise EveraskError(f"{path} unpacks to over 1 GB, which no topic model does. Train it again.")
            header = json.loads(archive["header"].tobytes())
            if header["format"] != FORMAT:
                raise EveraskError(f"{path} was written by another version of everask. Train it again.")
            store = (
                Path(concepts or path.resolve().parent / header["concepts"]) if header["concepts"] else None
            )
            return _model(header, archive, store), store
    except OSError as error:
        raise EveraskError(
            f"Cannot read {path}: {error.strerror}. Make a model with: everask topics train"
        ) from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, MemoryError) as error:
        raise EveraskError(f"{path} is not a topic model, or is damaged. Train it again.") from error


def _model(header: dict[str, Any], arrays: Any, store: Path | None) -> Model:
    space = Space(*(arrays[f"space.{field.name}"] for field in fields(Space)))
    linear = Linear(*(arrays[f"linear.{name}"] for name in Linear._fields))
    tree, classes = Tree(map(tuple, header["leaves"])), list(map(tuple, header["classes"]))
    vectors = arrays["prototypes.vectors"]
    parts = tuple(arrays[f"prototypes.{name}"] for name in ("data", "indices", "indptr"))
    terms = sparse.csr_matrix(parts, (len(vectors), len(space.hashes)))
    terms.check_format()
    if linear.terms.shape != (len(space.hashes), len(classes)) or not set(classes) <= set(tree.nodes):
        raise ValueError("the parts do not fit")
    describer = Describer(Method(**header["method"]), expander_of(store))
    return Model(describer, space, tree, classes, linear, Rows(terms, vectors))
