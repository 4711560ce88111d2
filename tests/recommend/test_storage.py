import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest

import basketry as bk

# Never regenerate this file: it stands for the models that users have saved. It was fitted with
# penalty=1, dropout=0.1, size_discount=0.5, pairs=3 and popularity=0.1 on made-up baskets:
# {tea, scones, jam} x6, {tea, milk} x3, {coffee, milk} x5 and {scones} x1.
VERSION_1 = Path(__file__).with_name("version-1.basketry")
SCORE = 0.7216121


def rewritten(member, change):
    """The saved model with one member changed, in an archive that is itself sound."""
    data = io.BytesIO()
    with zipfile.ZipFile(VERSION_1) as old, zipfile.ZipFile(data, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return data.getvalue()


def with_manifest(**fields):
    return rewritten("model.json", lambda text: json.dumps(json.loads(text) | fields))


def test_a_model_of_version_1_opens():
    best = bk.load(VERSION_1).recommend(["tea", "scones"], k=1, reasons=None)[0]
    assert (best.item, best.score) == ("jam", pytest.approx(SCORE))
    reasons = {tuple(rule.antecedent): (rule.count, rule.confidence) for rule in best.because}
    assert reasons == {
        ("scones",): (6, 6 / 7),
        ("tea",): (6, 6 / 9),
        ("scones", "tea"): (6, 1),
        (): (6, 6 / 15),
    }


def test_a_newer_file_asks_for_an_upgrade():
    with pytest.raises(bk.BasketryError, match="newer basketry"):
        bk.Recommender.from_bytes(with_manifest(version=2))


def test_a_changed_byte_is_noticed_or_harmless():
    data = VERSION_1.read_bytes()
    noticed = 0
    for position in range(0, len(data), 3):
        damaged = bytearray(data)
        damaged[position] ^= 0x55
        try:
            model = bk.Recommender.from_bytes(bytes(damaged))
        except bk.BasketryError:
            noticed += 1
        else:
            assert model.recommend(["tea", "scones"], k=1)[0].score == pytest.approx(SCORE)
    assert noticed > len(data) / 6


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"tea,jam\n",
        VERSION_1.read_bytes()[:-30],
        with_manifest(method="other"),
        with_manifest(labels=["one"]),
        with_manifest(labels=[]),
        with_manifest(version="1"),
        rewritten("items.parquet", lambda data: data[:50]),
        rewritten("weights", lambda data: data[4:]),
        rewritten("weights", lambda data: np.float32("nan").tobytes() + data[4:]),
        rewritten("consequents", lambda data: np.int32(5).tobytes() + data[4:]),
        rewritten("antecedents.codes", lambda data: np.int32(-1).tobytes() + data[4:]),
        rewritten("starts", lambda data: data[:8] + np.int64(10**6).tobytes() + data[16:]),
    ],
    ids=range(13),
)
def test_a_damaged_file_gets_one_clear_error(data, tmp_path):
    (tmp_path / "bad.basketry").write_bytes(data)
    with pytest.raises(bk.BasketryError, match=r"bad\.basketry is damaged"):
        bk.load(tmp_path / "bad.basketry")


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.basketry"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(bk.BasketryError, match="No space"):
        bk.load(VERSION_1).save(path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]
