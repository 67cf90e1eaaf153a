import json
from dataclasses import dataclass

import numpy as np
import pytest

from omicsnet.errors import InputError
from omicsnet.model.storage import load, save
from omicsnet.stats.arrays import Floats


@dataclass(frozen=True)
class Part:
    weights: Floats
    names: tuple[str, ...]


@dataclass(frozen=True)
class Whole:
    parts: dict[int, Part]
    limit: float | None = None


@pytest.fixture
def saved(tmp_path):
    part = Part(np.arange(6, dtype=np.float32).reshape(2, 3).T, ("$array", "β"))
    whole = Whole({7: part}, np.float64(0.1))
    save(whole, tmp_path)
    return whole


def test_a_value_comes_back_as_it_was(saved, tmp_path):
    loaded = load(Whole, tmp_path)

    np.testing.assert_array_equal(loaded.parts[7].weights, saved.parts[7].weights, strict=True)
    assert loaded.parts[7].names == saved.parts[7].names
    assert loaded.limit == 0.1


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("arrays.safetensors", lambda data: data[:-4] + b"\1\2\3\4", "checksum"),
        ("arrays.safetensors", lambda data: data[:50], "checksum"),
        ("model.json", lambda data: data.replace(b'"7"', b'"8"'), "checksum"),
        ("model.json", lambda data: data[:50], "does not describe"),
        ("model.json", lambda data: b"[]", "does not describe"),
        ("model.json", lambda data: b"\xff\xfe\x00", "does not describe"),
    ],
)
def test_damage_is_refused(saved, tmp_path, name, damage, message):
    (tmp_path / name).write_bytes(damage((tmp_path / name).read_bytes()))
    with pytest.raises(InputError, match=f"damaged.*{message}"):
        load(Whole, tmp_path)


def test_a_missing_file_a_wrong_type_and_a_newer_format_are_each_named(saved, tmp_path):
    with pytest.raises(InputError, match="unexpected entry at weights"):
        load(Part, tmp_path)
    (tmp_path / "arrays.safetensors").unlink()
    with pytest.raises(InputError, match=r"arrays\.safetensors is missing"):
        load(Whole, tmp_path)
    (tmp_path / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        load(Whole, tmp_path)


def test_saving_never_overwrites(saved, tmp_path):
    with pytest.raises(InputError, match="already holds"):
        save(saved, tmp_path)
