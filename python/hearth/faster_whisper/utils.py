import logging
import os
import re
import shutil
import subprocess
from pathlib import Path

from _hearth_installation import PROGRAM
from hearth._errors import FileError, OptionError

_SIZES = ["tiny", "base", "small", "medium"]
_MODELS = [
    *(size + suffix for size in _SIZES for suffix in (".en", "")),
    *("large-v1", "large-v2", "large-v3", "large", "large-v3-turbo", "turbo"),
    *("distil-small.en", "distil-medium.en", "distil-large-v2", "distil-large-v3", "distil-large-v3.5"),
]
# The hub's well-known conversions to CTranslate2's format. Hearth reads the checkpoints that they were made from.
_CONVERSION = re.compile(
    r"(?:Systran|guillaumekln|mobiuslabsgmbh|dropbox-dash|deepdml|rhasspy)/faster-(distil-)?whisper-(.+?)(?:-int8|-ct2)?"
    r"|distil-whisper/(distil-)(.+)-ct2"
)


def available_models() -> list[str]:
    return list(_MODELS)


def get_logger() -> logging.Logger:
    return logging.getLogger("faster_whisper")


def original_name(size_or_id: str) -> str:
    if conversion := _CONVERSION.fullmatch(size_or_id):
        name = "".join(conversion.groups(""))
        if name in _MODELS:
            return name
    return size_or_id


def download_model(
    size_or_id: str,
    output_dir: str | os.PathLike[str] | None = None,
    local_files_only: bool = False,
    cache_dir: str | os.PathLike[str] | None = None,
    revision: str | None = None,
    use_auth_token: str | bool | None = None,
) -> str:
    """Gives the model's folder."""
    if revision not in (None, "main"):
        raise OptionError("Hearth downloads only revision='main': download another yourself, and pass its folder")
    # The library takes these from the environment, which the threads of this process share.
    variables = dict(os.environ)
    if cache_dir is not None:
        variables["HF_HUB_CACHE"] = os.fspath(cache_dir)
    if local_files_only:
        variables["HF_HUB_OFFLINE"] = "1"
    if isinstance(use_auth_token, str):
        variables["HF_TOKEN"] = use_auth_token
    elif use_auth_token is False:
        variables |= {"HF_TOKEN": "", "HF_TOKEN_PATH": os.devnull}
    pull = subprocess.run([PROGRAM, "pull", "--", original_name(size_or_id)], env=variables, capture_output=True)
    if pull.returncode != 0:
        message = pull.stderr.decode(errors="replace").strip().rpartition("hearth: ")[2]
        raise (OptionError if pull.returncode == 2 else FileError)(message)
    path = os.fsdecode(pull.stdout.removesuffix(b"\n"))
    if output_dir is None:
        return path
    if Path(path).is_dir():
        shutil.copytree(path, output_dir, dirs_exist_ok=True)
        return os.fspath(output_dir)
    os.makedirs(output_dir, exist_ok=True)
    return shutil.copy(path, os.fspath(output_dir))


def format_timestamp(seconds: float, always_include_hours: bool = False, decimal_marker: str = ".") -> str:
    if seconds < 0:
        raise ValueError(f"a time cannot be negative: {seconds}")
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    hours = f"{whole // 3600:02}:" if always_include_hours or whole >= 3600 else ""
    return f"{hours}{whole // 60 % 60:02}:{whole % 60:02}{decimal_marker}{milliseconds:03}"
