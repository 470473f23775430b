"""`seq2seq:` and `fewshot:` agree with the stock models."""

import pytest
import torch

import subbench
from subbench import Answer, Example, testing
from subbench_generative.models import FewShot, Seq2Seq
from subbench_generative.seq2seq import DecoderObjective


def load_runner(model, **recipe):
    return model.prepare(subbench.Setup(subbench.Recipe(precision="fp32", **recipe), {})).load()


@pytest.mark.integration
def test_it_keeps_the_contract():
    results = {(outcome.name, outcome.result) for outcome in testing.check_plugin("generative")}
    assert results == {("seq2seq:", "ok"), ("fewshot:", "ok"), ("openai:", "not checked")}


@pytest.mark.integration
def test_seq2seq_learns_and_finds_an_answer_in_a_late_window(tmp_path):
    model = Seq2Seq("t5", source=str(testing.tiny_checkpoint(tmp_path, "t5")))
    runner = load_runner(model, epochs=70, batch_size=9, learning_rate=5e-3, max_length=24, stride=2)
    filler = "The town is a small town. " * 3
    sample = [Example("", filler + good, "What?", (Answer(good, len(filler)),)) for good in ("wool", "salt", "coal")]
    assert runner.run(sample * 4, [example.blind() for example in sample], 1) == [example.answer for example in sample]


def test_the_seq2seq_loss_is_the_stock_models(tmp_path):
    runner = load_runner(Seq2Seq("t5", source=str(testing.tiny_checkpoint(tmp_path, "t5"))))
    windows = runner.cut_windows(testing.examples(count=8)[::3])
    network = runner.trainer.network.eval()
    stock = []
    for window in windows:
        labels = torch.tensor([runner.tokenizer(window.example.answer.text)["input_ids"]])
        stock.append(runner.model(torch.tensor(window.ids[None]).long(), labels=labels).loss.item())
    assert DecoderObjective(runner).loss(network(windows)).tolist() == pytest.approx(stock, rel=1e-4)


def test_reading_the_demonstrations_once_changes_no_reply(tmp_path):
    model = FewShot("chat", source=str(testing.tiny_checkpoint(tmp_path, "llama")), shots=2, max_tokens=5)
    runner = load_runner(model)
    sample = testing.examples(count=9)
    test = testing.examples("test", 12)
    stock = []
    for conversation in model.build_conversations(sample, test):
        prompt = runner._tokenizer.apply_chat_template(conversation, add_generation_prompt=True, return_tensors="pt")
        written = runner._model.generate(prompt["input_ids"])[0, prompt["input_ids"].shape[1] :]
        stock.append(runner._tokenizer.decode(written, skip_special_tokens=True))
    assert [answer.text for answer in runner.run(sample, test, 1)] == stock
    assert len(set(stock)) > 1


def test_a_prompt_that_is_too_long_is_refused_not_cut(tmp_path):
    runner = load_runner(FewShot("chat", source=str(testing.tiny_checkpoint(tmp_path, "llama")), shots=100))
    with pytest.raises(subbench.SubbenchError, match="Lower shots="):
        runner.run(testing.examples(), testing.examples("test", 1), 1)


def test_the_results_say_how_many_examples_a_chat_model_was_shown(tmp_path):
    model = f"fewshot:{testing.tiny_checkpoint(tmp_path / 'chat', 'llama')}:shots=2,max_tokens=2,label=chat"
    settings = {"dataset": "demo", "sizes": [410], "seeds": 1, "eval_size": 6, "control": False}
    results = subbench.run(axis="answer_length", model=model, out=tmp_path / "store", **settings)
    (note,) = [note for note in results.notes if "prompt" in note]
    assert "410" in note
    assert "2 of the sample's examples went into its prompt, and it was trained on none." in note
