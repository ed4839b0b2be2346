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
_CONVERTED = "converted-1.onnx"  # the number changes with the conversion, so that old files are made again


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


def model_files(name: str, progress: Progress = silent) -> ModelFiles:
    """`name` is a hub name or a folder. A quantized ONNX file is used as it is; else one is made, once."""
    from filelock import FileLock

    is_local = Path(name).is_dir()
    if not is_local and (name.startswith((".", "/", "~")) or name.count("/") > 1 or "\\" in name):
        raise EveraskError(
            f"There is no model folder {name}. Give a folder, or a hub name such as owner/model."
        )
    source = Path(name) if is_local else cache_folder(name)
    cache = cache_folder(f"local/{_fingerprint(source)}") if is_local else source
    if not is_local:
        download(name, (TOKENIZER, CONFIG), source)
    elif missing := [file for file in (TOKENIZER, CONFIG) if not (source / file).exists()]:
        raise EveraskError(
            f"The model folder {name} lacks {' and '.join(missing)}. Copy the whole model there."
        )
    config = json.loads((source / CONFIG).read_text(encoding="utf-8"))
    network = next((path for path in (source / QUANTIZED, cache / _CONVERTED) if path.exists()), None)
    if network is None:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "preparing.lock"):
            network = _prepared(name, source, cache, config, progress)
    return ModelFiles(source / TOKENIZER, network, config)


def _fingerprint(folder: Path) -> str:
    """Changes when the folder's weights do."""
    stamps = [(path.stat().st_size, path.stat().st_mtime_ns) for path in folder.glob(WEIGHTS)]
    return sha256(repr((str(folder.resolve()), stamps)).encode()).hexdigest()[:16]


def _prepared(name: str, source: Path, cache: Path, config: dict[str, Any], progress: Progress) -> Path:
    from everask.models.architectures import ARCHITECTURES
    from everask.models.conversion import convert

    def has(file: str, folder: Path = source) -> bool:
        return (folder / file).exists() or (source == cache and download(name, [file], folder, optional=True))

    ready = [cache / _CONVERTED, *([] if source != cache else [source / file for file in _UNQUANTIZED])]
    if found := next((path for path in ready if path.exists()), None):
        return found
    progress(f"Preparing the model {name}, once", None)
    if not (source / WEIGHTS).exists() and has(QUANTIZED):
        return source / QUANTIZED
    if config.get("model_type") in ARCHITECTURES:
        with TemporaryDirectory(dir=cache) as scratch:  # the source weights are large, and not needed again
            folder = Path(scratch) if source == cache and not (source / WEIGHTS).exists() else source
            if has(WEIGHTS, folder):
                network = convert(name, folder / WEIGHTS, source / TOKENIZER, config)
                (Path(scratch) / _CONVERTED).write_bytes(network)
                return (Path(scratch) / _CONVERTED).replace(cache / _CONVERTED)
    if file := next(filter(has, _UNQUANTIZED), None):
        return source / file
    raise EveraskError(
        f"The model {name} has no ONNX file, and no {WEIGHTS} of a kind that can be converted "
        f"({', '.join(ARCHITECTURES)}; it is {config.get('model_type')}). Export it with "
        f"`optimum-cli export onnx --model {name} FOLDER`, and give that folder."
    )
