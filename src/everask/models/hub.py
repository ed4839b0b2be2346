"""A model's files, from a folder or from the Hugging Face hub by way of the user's cache."""

import json
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from everask.errors import EveraskError
from everask.progress import Progress, silent

TOKENIZER, CONFIG, WEIGHTS = "tokenizer.json", "config.json", "model.safetensors"
QUANTIZED = "onnx/model_quantized.onnx"
_UNQUANTIZED = ("onnx/model.onnx", "model.onnx")
_CONVERSION = 1  # changes with the conversion, so that old files are made again


class ModelFiles(NamedTuple):
    tokenizer: Path
    network: Path
    config: dict[str, Any]


def cache_folder(name: str) -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("everask") / "models" / name


def download(name: str, files: Sequence[str], folder: Path, optional: bool = False) -> bool:
    """Whether the folder has the files now. Those that it has need neither the network nor the hub's client."""
    if all((folder / file).exists() for file in files):
        return True
    from huggingface_hub import hf_hub_download

    try:
        for file in files:
            hf_hub_download(name, file, local_dir=folder)
    except Exception as error:  # the hub's client raises several unrelated types
        responses = (getattr(cause, "response", None) for cause in (error, error.__cause__))
        if optional and any(getattr(response, "status_code", 0) in (403, 404) for response in responses):
            return False
        raise EveraskError(
            f"Could not download the model {name} ({str(error).strip().splitlines()[0]}). Check its name and "
            f"connect to the internet once, or copy its files {' and '.join(files)} into {folder}."
        ) from error
    return True


def model_files(name: str, progress: Progress = silent, adapter: Path | None = None) -> ModelFiles:
    """`name` is a hub name or a folder. Its quantized ONNX file is used as it is; else one is made, once.

    An `adapter` holds low-rank additions to the model's weights, which are merged into that file.
    """
    from filelock import FileLock

    is_local = Path(name).is_dir()
    if not is_local and (not name or name.startswith((".", "/", "~")) or name.count("/") > 1 or "\\" in name):
        raise EveraskError(
            f"There is no model folder {name}. Give a folder, or a hub name such as owner/model."
        )
    source = Path(name) if is_local else cache_folder(name)
    if not is_local:
        download(name, (TOKENIZER, CONFIG), source)
    elif missing := [file for file in (TOKENIZER, CONFIG) if not (source / file).exists()]:
        raise EveraskError(
            f"The model folder {name} lacks {' and '.join(missing)}. Copy the whole model there."
        )
    config = json.loads((source / CONFIG).read_text(encoding="utf-8"))
    cache = cache_folder(f"local/{_fingerprint(source)}") if is_local else source
    variant = f"-{sha256(adapter.read_bytes()).hexdigest()[:12]}" if adapter else ""
    converted = cache / f"converted-{_CONVERSION}{variant}.onnx"
    if not adapter and (source / QUANTIZED).exists():
        converted = source / QUANTIZED
    elif not converted.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "preparing.lock"):
            progress(f"Preparing the model {name}, once", None)
            converted = _prepared(name, source, converted, config, adapter)
    return ModelFiles(source / TOKENIZER, converted, config)


def _fingerprint(folder: Path) -> str:
    """Changes when the folder's weights do."""
    stamps = [(path.stat().st_size, path.stat().st_mtime_ns) for path in folder.glob(WEIGHTS)]
    return sha256(repr((str(folder.resolve()), stamps)).encode()).hexdigest()[:16]


def _prepared(name: str, source: Path, converted: Path, config: dict[str, Any], adapter: Path | None) -> Path:
    on_hub, has_weights = source == converted.parent, (source / WEIGHTS).exists()

    def has(file: str, folder: Path = source) -> bool:
        return (folder / file).exists() or (on_hub and download(name, [file], folder, optional=True))

    own = [] if adapter or has_weights else [source / file for file in _UNQUANTIZED]
    if ready := next((path for path in (converted, *own) if path.exists()), None):
        return ready
    if not (adapter or has_weights) and has(QUANTIZED):
        return source / QUANTIZED

    from everask.models.architectures import ARCHITECTURES
    from everask.models.conversion import convert

    with TemporaryDirectory(dir=converted.parent) as scratch:  # downloaded weights are not needed again
        folder, draft = source if has_weights else Path(scratch), Path(scratch) / converted.name
        if config.get("model_type") in ARCHITECTURES and has(WEIGHTS, folder):
            draft.write_bytes(convert(name, folder / WEIGHTS, source / TOKENIZER, config, adapter))
            return draft.replace(converted)
    if not adapter and (file := next(filter(has, _UNQUANTIZED), None)):
        return source / file
    raise EveraskError(
        f"The model {name} has no ONNX file, and no {WEIGHTS} of a kind that can be converted "
        f"({', '.join(ARCHITECTURES)}; it is {config.get('model_type')}). Export it with "
        f"`optimum-cli export onnx --model {name} FOLDER`, and give that folder."
    )
