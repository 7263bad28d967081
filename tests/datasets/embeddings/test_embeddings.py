"""Embedding and its cache, with miniature backbones that the tests build."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from beyond_iid._support import extras
from beyond_iid.datasets import Split, stand_ins
from beyond_iid.datasets.embeddings import shards
from beyond_iid.datasets.embeddings.backbones import load_encoder
from beyond_iid.datasets.embeddings.features import balanced_subset, embedded
from beyond_iid.datasets.embeddings.shards import SHARD_SIZE, CachedBackbone

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

IMAGES = np.random.default_rng(0).integers(256, size=(2 * SHARD_SIZE + 7, 16, 16, 3), dtype=np.uint8)
TEXTS = np.array(["w1 " * 40, "", "w2 w3 w4", "W5, and an unknown word"], dtype=object)
PINNED = "a/b@" + "0" * 40
STORED = Path(__file__).parents[2] / "stored" / "features-format-1.json"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = stand_ins.write_backbones(tmp_path_factory.mktemp("stand-ins"))
    stand_ins.write_files(folder / "cifar10", stand_ins.cifar10())
    stand_ins.write_files(folder / "news20", stand_ins.news20())
    return folder


@pytest.fixture
def encoded(monkeypatch):
    """The size of each batch given to a backbone that returns mean colours."""
    sizes = []

    def encode(images):
        sizes.append(len(images))
        return images.mean(axis=(1, 2), dtype=np.float32)

    monkeypatch.setattr(shards, "load_encoder", lambda *_, **__: encode)
    return sizes


def assert_same_features(found, expected):
    """bfloat16 keeps eight bits, and a layer has a few dozen roundings."""
    assert found.dtype == np.float32
    assert np.linalg.norm(found - expected) < 0.03 * np.linalg.norm(expected)


def test_an_image_becomes_its_class_token(folder):
    pixels = (IMAGES[:20] / 255 - [0.4, 0.5, 0.6]) / [0.2, 0.3, 0.4]
    model = transformers.AutoModel.from_pretrained(folder / "image-backbone")
    expected = model(torch.tensor(pixels).float().permute(0, 3, 1, 2)).last_hidden_state[:, 0].detach()
    encode = load_encoder(str(folder / "image-backbone"), 16, text=False)
    assert_same_features(encode(IMAGES[:20]), expected.numpy())


@pytest.mark.parametrize("case", ["image-backbone 16", "image-backbone 24", "text-backbone 8"])
def test_the_encoders_give_the_features_of_the_first_release(folder, case):
    backbone, size = case.split()
    text = backbone == "text-backbone"
    found = load_encoder(str(folder / backbone), int(size), text=text)(TEXTS if text else IMAGES[:4])
    assert_allclose(found, json.loads(STORED.read_bytes())[case], atol=1e-4)


def test_a_transformer_takes_a_size_that_it_was_not_trained_at(folder):
    assert load_encoder(str(folder / "image-backbone"), 24, text=False)(IMAGES[:2]).shape == (2, 32)


def test_a_text_becomes_the_mean_of_its_own_first_tokens(folder):
    texts = ["w1 " * 40, "", "w2 w3 w4", "w5"]
    model = transformers.AutoModel.from_pretrained(folder / "text-backbone")
    ids = [[2, *[6] * 6, 3], [2, 3], [2, 7, 8, 9, 3], [2, 10, 3]]
    expected = [model(torch.tensor([row])).last_hidden_state[0].mean(0).detach().numpy() for row in ids]
    encode = load_encoder(str(folder / "text-backbone"), 8, text=True)
    assert_same_features(encode(np.array(texts, dtype=object)), np.array(expected))


@pytest.mark.parametrize(
    ("name", "size", "text", "cause"),
    [
        ("image-backbone", 16, True, "does not take text"),
        ("text-backbone", 16, False, "does not take images"),
        ("image-backbone", 3, False, "4-pixel patches"),
        ("text-backbone", 65, True, "at most 64 tokens"),
        ("cifar10", 16, False, "a folder that holds one"),
    ],
)
def test_an_unsuitable_backbone_is_named(folder, tmp_path, name, size, text, cause):
    with pytest.raises(ValueError, match=f"^cannot load the backbone .*{name}: .*{cause}"):
        CachedBackbone(str(folder / name), size, tmp_path).embed(TEXTS if text else IMAGES)


@pytest.mark.parametrize(("name", "backbone"), [("cifar10", "image-backbone"), ("news20", "text-backbone")])
def test_features_keep_their_labels_and_are_computed_once(folder, tmp_path, monkeypatch, name, backbone):
    arguments = (name, folder, str(folder / backbone), 16, 3, 2)
    data = embedded(*arguments, cache_folder=tmp_path)
    distances = np.linalg.norm(data.test.features[:, None] - data.train.features, axis=2)
    assert_array_equal(data.train.labels[distances.argmin(axis=1)], data.test.labels)
    assert f"a subset of {3 * len(data.classes)} for training" in data.shortfall
    monkeypatch.delattr(shards, "load_encoder")
    assert_array_equal(embedded(*arguments, cache_folder=tmp_path).test.features, data.test.features)
    monkeypatch.setattr(extras, "find_spec", lambda package: None)
    with pytest.raises(ValueError, match=r"needs torch and transformers\. .*pip install.*\[deep\]"):
        embedded(*arguments, cache_folder=tmp_path / "empty")


def test_an_interruption_loses_one_shard_at_most(tmp_path, encoded, monkeypatch):
    write = shards._write

    def interrupt_the_second(path, features):
        if len(encoded) == 2:
            raise KeyboardInterrupt
        write(path, features)

    monkeypatch.setattr(shards, "_write", interrupt_the_second)
    with pytest.raises(KeyboardInterrupt):
        CachedBackbone(PINNED, 16, tmp_path).embed(IMAGES)
    assert_allclose(CachedBackbone(PINNED, 16, tmp_path).embed(IMAGES), IMAGES.mean(axis=(1, 2)))
    assert encoded == [SHARD_SIZE, SHARD_SIZE, SHARD_SIZE, 7]


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-30], lambda data: data[:400] + b"\xff" * 4 + data[404:]]
)
def test_a_damaged_shard_is_made_again(tmp_path, encoded, damage):
    first = CachedBackbone(PINNED, 16, tmp_path).embed(IMAGES[:100])
    (path,) = tmp_path.rglob("*.npz")
    path.write_bytes(damage(path.read_bytes()))
    assert_array_equal(CachedBackbone(PINNED, 16, tmp_path).embed(IMAGES[:100]), first)
    assert encoded == [100, 100]


def test_the_cache_tells_items_sizes_and_weights_apart_but_not_folders(folder, tmp_path, encoded):
    def is_new(backbone, size=16, items=IMAGES[:5]):
        before = len(encoded)
        CachedBackbone(str(backbone), size, tmp_path / "cache").embed(items)
        return len(encoded) > before

    assert is_new(PINNED) and not is_new(PINNED)
    assert (
        is_new(PINNED.replace("a/b", "a/c"))
        and is_new(PINNED[:-1] + "1")
        and is_new(PINNED, size=32)
        and is_new(PINNED, items=IMAGES[1:6])
    )
    copy = shutil.copytree(folder / "image-backbone", tmp_path / "copy")
    assert is_new(folder / "image-backbone") and not is_new(copy)
    (copy / "model.safetensors").write_bytes(b"other weights")
    assert is_new(copy)


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("digest", lambda file: "other code"),
        ("version", lambda library: library),
        ("uses_bfloat16", lambda: not extras.uses_bfloat16()),
    ],
)
def test_other_code_libraries_or_precision_embed_again(tmp_path, encoded, monkeypatch, name, other):
    CachedBackbone(PINNED, 16, tmp_path).embed(IMAGES[:5])
    monkeypatch.setattr(shards, name, other)
    CachedBackbone(PINNED, 16, tmp_path).embed(IMAGES[:5])
    assert encoded == [5, 5]


def test_a_name_alone_is_keyed_by_its_commit_and_the_hub_is_asked_once(tmp_path, encoded, monkeypatch):
    asked = []

    def download(name, file, revision):
        asked.append((name, revision))
        return f"snapshots/{'0' * 40}/{file}"

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    for backbone in ("a/b", "a/b", PINNED):
        CachedBackbone(backbone, 16, tmp_path).embed(IMAGES[:5])
    assert (asked, encoded) == ([("a/b", "main")], [5])


def test_subsets_are_balanced_and_nest():
    labels = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [20, 9, 4]))
    split = Split(np.arange(len(labels)), labels)
    small, large, whole = (balanced_subset(split, count) for count in (3, 6, None))
    assert np.bincount(large.labels).tolist() == [6, 6, 4]
    assert_array_equal(large.features[:9], small.features)
    assert_array_equal(whole.features[:16], large.features)
    assert sorted(whole.features) == list(split.features)
    assert_array_equal(labels[whole.features], whole.labels)
