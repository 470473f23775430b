"""A checkpoint is pinned, and only the files that are loaded are downloaded or hashed."""

import json
import shutil
from types import SimpleNamespace

import huggingface_hub
import pytest
from huggingface_hub.utils import filter_repo_objects

from subbench import Encoder, Recipe, Setup, SubbenchError, testing

TINY = "google/bert_uncased_L-2_H-128_A-2"
HUB_ID = "someone/model"
COMMIT = "a" * 40
SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]
INDEX = "model.safetensors.index.json"
NEEDED_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", INDEX, *SHARDS]
NEEDLESS_FILES = ["pytorch_model.bin", "tf_model.h5", "onnx/config.json", "onnx/model.safetensors", "custom.py"]


class FakeHub:
    """Stands in for the library's three calls that use the network. It fills a real cache."""

    def __init__(self, cache):
        self.folder = cache / "models--someone--model" / "snapshots" / COMMIT
        self.files = NEEDED_FILES + NEEDLESS_FILES
        self.is_reachable = True
        self.call_count = 0

    def put_in_cache(self, names):
        for name in names:
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps({"weight_map": dict(enumerate(SHARDS))} if name == INDEX else {}))

    def cached_files(self):
        return {path.relative_to(self.folder).as_posix() for path in self.folder.rglob("*")}

    def model_info(self, hub_id, revision, timeout):
        self.call_count += 1
        if not self.is_reachable:
            raise ConnectionError("no route")
        return SimpleNamespace(siblings=[SimpleNamespace(rfilename=name) for name in self.files])

    def snapshot_download(self, hub_id, revision, allow_patterns, ignore_patterns, tqdm_class):
        self.check_download(revision)
        self.put_in_cache(
            filter_repo_objects(self.files, allow_patterns=allow_patterns, ignore_patterns=ignore_patterns)
        )
        return str(self.folder)

    def hf_hub_download(self, hub_id, name, revision):
        self.check_download(revision)
        self.put_in_cache([name])
        return str(self.folder / name)

    def check_download(self, revision):
        self.call_count += 1
        if not self.is_reachable:
            pytest.fail("With no network, a download would keep trying for half a minute.")
        if revision != COMMIT:
            pytest.fail("Only the pinned commit may be downloaded.")


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    return tmp_path / "hub"


@pytest.fixture
def hub(empty_cache, monkeypatch):
    hub = FakeHub(empty_cache)
    for name in ("model_info", "snapshot_download", "hf_hub_download"):
        monkeypatch.setattr(huggingface_hub, name, getattr(hub, name))
    return hub


@pytest.fixture
def checkpoint(hub):
    pins = {f"hub:{HUB_ID}@main": {"commit": COMMIT, "fine_tuned": False}}
    return Encoder(HUB_ID).prepare(Setup(Recipe(), pins)).checkpoint


def test_only_the_files_that_are_loaded_are_downloaded(hub, checkpoint):
    assert checkpoint.download(weights=False) == hub.folder
    assert hub.cached_files() == set(NEEDED_FILES) - set(SHARDS)
    assert checkpoint.download() == hub.folder
    assert hub.cached_files() == set(NEEDED_FILES)


def test_a_checkpoint_with_no_pytorch_weights_is_refused(hub, checkpoint):
    hub.files = ["config.json", "tokenizer.json", "tf_model.h5"]
    with pytest.raises(SubbenchError, match="no PyTorch weights"):
        checkpoint.download()


@pytest.mark.parametrize(
    "cached",
    [
        NEEDED_FILES,
        ["config.json", "vocab.txt", "model.safetensors"],
        ["config.json", "vocab.json", "merges.txt", "pytorch_model.bin"],
        ["config.json", "spiece.model", "model.safetensors"],
    ],
)
def test_a_whole_copy_needs_no_hub(hub, checkpoint, cached):
    hub.put_in_cache(cached)
    hub.is_reachable = False
    assert checkpoint.folder() == hub.folder
    assert hub.call_count == 0
    assert checkpoint.download() == hub.folder


PARTIAL_COPIES = {
    "nothing": [],
    "no weights": ["config.json", "tokenizer.json"],
    "one shard of two": ["config.json", "tokenizer.json", INDEX, SHARDS[0]],
    "shards without their index": ["config.json", "tokenizer.json", *SHARDS],
    "an index that hides whole weights": ["config.json", "tokenizer.json", INDEX, "pytorch_model.bin"],
    "no tokenizer": ["config.json", INDEX, *SHARDS],
    "only the tokenizer's settings": ["config.json", "tokenizer_config.json", INDEX, *SHARDS],
    "half a tokenizer": ["config.json", "vocab.json", INDEX, *SHARDS],
}


@pytest.mark.parametrize("cached", PARTIAL_COPIES.values(), ids=PARTIAL_COPIES)
def test_a_partial_copy_is_refused_offline_and_completed_online(hub, checkpoint, cached):
    hub.put_in_cache(cached)
    hub.is_reachable = False
    with pytest.raises(SubbenchError, match=r"Can't download the model 'someone/model'.*no route.*Check your network"):
        checkpoint.folder()
    hub.is_reachable = True
    assert checkpoint.folder() == hub.folder
    assert hub.cached_files() >= set(NEEDED_FILES)


def test_a_real_download_pins_its_commit_and_draws_no_bar_in_a_log(empty_cache, capfd):
    pins = {}
    folder = Encoder(TINY).prepare(Setup(Recipe(), pins)).checkpoint.download(weights=False)
    assert folder.is_relative_to(empty_cache.resolve())
    assert folder.name == pins[f"hub:{TINY}@main"]["commit"]
    assert {path.name for path in folder.iterdir()} == {"config.json", "vocab.txt"}
    assert "%|" not in capfd.readouterr().err


def test_a_folders_fingerprint_follows_the_files_that_are_loaded(tmp_path):
    def fingerprint(folder):
        return Encoder(str(folder)).prepare(Setup(Recipe(), {})).fingerprint()

    folder = tmp_path / "model"
    folder.mkdir()
    for name in ("config.json", "vocab.txt", "model.safetensors"):
        (folder / name).write_text("{}")
    before = fingerprint(folder)
    assert fingerprint(shutil.copytree(folder, tmp_path / "copy")) == before
    (folder / "optimizer.pt").write_text("state")
    assert fingerprint(folder) == before
    (folder / "vocab.txt").write_text("subdomain")
    assert fingerprint(folder) != before


CUSTOM_CODE = """
import os, pathlib
from transformers import BertConfig, BertForQuestionAnswering

pathlib.Path(os.environ["RAN"]).touch()

class Config(BertConfig):
    model_type = "custom"

class Model(BertForQuestionAnswering):
    config_class = Config
"""


@pytest.mark.integration
def test_a_checkpoints_own_code_runs_only_when_it_is_trusted(tmp_path, cli):
    folder = testing.tiny_checkpoint(tmp_path / "custom")
    (folder / "custom.py").write_text(CUSTOM_CODE)
    changes = {
        "model_type": "custom",
        "auto_map": {"AutoConfig": "custom.Config", "AutoModelForQuestionAnswering": "custom.Model"},
    }
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | changes))
    study = ("run", "--suite", "demo", "--model", folder, "--sizes", "4", "--eval-size", "10")
    environment = {"RAN": str(tmp_path / "ran"), "HF_MODULES_CACHE": str(tmp_path / "modules")}
    assert "--trust-remote-code" in cli(*study, **environment).stderr
    assert not (tmp_path / "ran").exists()
    assert cli(*study, "--trust-remote-code", **environment).returncode == 0
    assert (tmp_path / "ran").exists()
