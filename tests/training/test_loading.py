"""A checkpoint folder is loaded, or refused with the reason."""

import json
import shutil

import pytest
import torch
import transformers

from subbench import SubbenchError
from subbench.training.loading import load_config, load_model, load_tokenizer


@pytest.fixture
def folder(random_checkpoint, tmp_path):
    return shutil.copytree(random_checkpoint(), tmp_path / "model")


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_missing_head_is_named_and_loading_is_silent(tiny_bert, capfd):
    verbosity = transformers.logging.get_verbosity()
    assert load_model(tiny_bert, 512)[1] == {"qa_outputs.weight", "qa_outputs.bias"}
    assert capfd.readouterr() == ("", "")
    assert transformers.logging.get_verbosity() == verbosity


def test_half_precision_weights_are_loaded_in_fp32(folder):
    load_model(folder, 64)[0].half().save_pretrained(folder)
    assert {weight.dtype for weight in load_model(folder, 64)[0].parameters()} == {torch.float32}


def test_a_classifier_gets_a_span_head(random_checkpoint):
    folder = random_checkpoint("modernbert", "AutoModelForSequenceClassification", num_labels=5)
    model, new_parameters = load_model(folder, 64)
    assert model.classifier.out_features == 2
    assert new_parameters == {"classifier.weight", "classifier.bias"}


@pytest.mark.parametrize(("architecture", "limit"), [("bert", 130), ("distilbert", 130), ("roberta", 128)])
def test_windows_longer_than_the_model_reads_are_refused(random_checkpoint, architecture, limit):
    folder = random_checkpoint(architecture)
    model, _ = load_model(folder, limit)
    assert model(torch.full((1, limit), 5)).start_logits.shape == (1, limit)
    with pytest.raises(SubbenchError, match=f"at most {limit} tokens.*Give --max-length {limit}"):
        load_model(folder, limit + 1)


@pytest.mark.parametrize("model_type", ["t5", "vit"])
def test_a_model_of_another_kind_is_refused(tmp_path, model_type):
    transformers.AutoConfig.for_model(model_type).save_pretrained(tmp_path)
    with pytest.raises(SubbenchError, match=f"'{model_type}' is no encoder for extractive QA"):
        load_config(tmp_path)


@pytest.mark.parametrize("change", [{"num_hidden_layers": 3}, {"intermediate_size": 64}])
def test_weights_that_do_not_fit_the_config_are_refused(folder, change):
    edit_config(folder, **change)
    with pytest.raises(SubbenchError, match=r"don't fit its config\.json.*such as bert\.encoder\.layer"):
        load_model(folder, 64)


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_text("{")])
@pytest.mark.parametrize(("name", "part"), [("config.json", "config.json"), ("model.safetensors", "weights")])
def test_a_missing_or_damaged_file_is_named_in_one_line(folder, name, part, damage):
    damage(folder / name)
    with pytest.raises(SubbenchError, match=f"Can't load its {part} from") as raised:
        load_model(folder, 64)
    assert str(folder) in str(raised.value)
    assert "\n" not in str(raised.value)


def test_a_folder_without_a_tokenizer_is_refused(folder):
    for path in [*folder.glob("tokenizer*"), *folder.glob("vocab*")]:
        path.unlink()
    with pytest.raises(SubbenchError, match=r"has no tokenizer files.*save_pretrained"):
        load_tokenizer(folder)


def test_a_tokenizer_without_offsets_is_refused(tmp_path):
    transformers.ByT5Tokenizer().save_pretrained(tmp_path)
    with pytest.raises(SubbenchError, match="no character offsets"):
        load_tokenizer(tmp_path)


def test_code_that_comes_with_a_checkpoint_is_not_run(folder, tmp_path):
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    edit_config(folder, model_type="custom", auto_map={"AutoConfig": "custom.Config"})
    with pytest.raises(SubbenchError, match="--trust-remote-code"):
        load_config(folder)
    assert not (tmp_path / "ran").exists()


def test_no_kernel_is_fetched_from_the_hub(random_checkpoint):
    model, _ = load_model(random_checkpoint(), 64)
    assert not model.train().use_kernels
