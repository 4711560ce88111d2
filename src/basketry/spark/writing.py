"""Write a folder of Parquet files, so that a failure leaves whatever was there before."""

import re
import shutil
import uuid
from pathlib import Path

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame

from basketry.errors import BasketryError
from basketry.spark.files import is_remote

_PART_OF_A_RESULT = re.compile(r"\.?(part-\d+-.+\.parquet|_SUCCESS)(\.crc)?")


def check_target(path: str, source: str) -> None:
    """Before any work, refuse a path whose replacement would lose more than an earlier result."""
    if not path.rstrip("/").lower().endswith(".parquet"):
        raise BasketryError(f"Spark writes Parquet, so `output=` must end in .parquet; got {path}.")
    if is_remote(path):
        return
    target, read = (Path(each).expanduser().resolve() for each in (path, source))
    if read.is_relative_to(target) or target.is_relative_to(read):
        raise BasketryError(f"{path} overlaps the input. Give `output=` another name.")
    if target.is_dir() and not all(_PART_OF_A_RESULT.fullmatch(p.name) for p in target.iterdir()):
        raise BasketryError(f"The folder {path} holds other files. Give `output=` another name.")


def write_folder(result: DataFrame, path: str) -> None:
    """Replace a local `path` once the new result is whole. A remote one must not exist yet."""
    if is_remote(path):
        try:
            result.write.parquet(path, mode="errorifexists")
        except AnalysisException as error:
            raise BasketryError(f"Cannot write {path}: {error} Give another name.") from None
        return
    target = Path(path).expanduser().resolve()
    drafts = target.with_name(f".basketry-{uuid.uuid4().hex}.tmp")
    new, old = drafts / "new", drafts / "old"
    try:
        drafts.mkdir()
        try:
            result.write.parquet(f"file:{new.as_posix()}")
            _swap(new, target, old)
        finally:
            if target.exists() or not old.exists():
                shutil.rmtree(drafts, ignore_errors=True)
    except OSError as error:
        fix = "Check that the folder exists, is writable and has room."
        raise BasketryError(f"Cannot write {path}: {error.strerror or error}. {fix}") from None


def _swap(new: Path, target: Path, old: Path) -> None:
    """One rename cannot replace a folder, so the earlier result steps aside first."""
    try:
        if target.exists():
            target.rename(old)
        new.rename(target)
    except BaseException:
        if old.exists() and not target.exists():
            old.rename(target)
        raise
