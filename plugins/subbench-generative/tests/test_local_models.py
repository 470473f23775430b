import pytest
import torch

import subbench
from subbench import Answer, Example, testing
from subbench_generative.models import FewShot, Seq2Seq
from subbench_generative.prompts import Prompting


def loaded(model, **recipe):
    return model.prepare(subbench.Setup(subbench.Recipe(precision="fp32", **recipe), {})).load()


def test_it_keeps_the_contract():
    results = {(outcome.name, outcome.result) for outcome in testing.check_plugin("generative")}
    assert results == {("seq2seq:", "ok"), ("fewshot:", "ok"), ("openai:", "not checked")}


def test_seq2seq_learns_and_finds_an_answer_in_a_late_window(tmp_path):
    model = Seq2Seq("t5", source=str(testing.tiny_checkpoint(tmp_path, "t5")))
    runner = loaded(model, epochs=40, batch_size=9, learning_rate=1e-2, max_length=24, stride=2)
    filler = "The town is a small town. " * 3
    sample = [Example("", filler + good, "What?", (Answer(good, len(filler)),)) for good in ("wool", "salt", "coal")]
    assert runner.run(sample * 4, [e.blind() for e in sample], 1) == [example.answer for example in sample]


def test_the_seq2seq_loss_is_the_stock_models(tmp_path):
    from subbench_generative.seq2seq import Writing

    runner = loaded(Seq2Seq("t5", source=str(testing.tiny_checkpoint(tmp_path, "t5"))))
    windows, network = runner._windows(testing.examples(count=8)[::3]), runner.trainer.network.eval()
    labels = [torch.tensor([runner.tokenizer(window.example.answer.text)["input_ids"]]) for window in windows]
    stock = [
        runner.model(torch.tensor(w.ids[None]).long(), labels=one).loss.item()
        for w, one in zip(windows, labels, strict=True)
    ]
    assert Writing(runner).loss(network(windows)).tolist() == pytest.approx(stock, rel=1e-4)


def test_reading_the_demonstrations_once_changes_no_reply(tmp_path):
    model = FewShot("chat", source=str(testing.tiny_checkpoint(tmp_path, "llama")), shots=2, max_tokens=5)
    runner, sample, test = loaded(model), testing.examples(count=9), testing.examples("test", 12)
    stock = []
    for conversation in model.conversations(sample, test):
        prompt = runner._tokenizer.apply_chat_template(conversation, add_generation_prompt=True, return_tensors="pt")
        written = runner._model.generate(prompt["input_ids"])[0, prompt["input_ids"].shape[1] :]
        stock.append(runner._tokenizer.decode(written, skip_special_tokens=True))
    assert [answer.text for answer in runner.run(sample, test, 1)] == stock
    assert len(set(stock)) > 1


def test_a_prompt_that_is_too_long_is_refused_not_cut(tmp_path):
    runner = loaded(FewShot("chat", source=str(testing.tiny_checkpoint(tmp_path, "llama")), shots=100))
    with pytest.raises(subbench.SubbenchError, match="Lower shots="):
        runner.run(testing.examples(), testing.examples("test", 1), 1)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (" Ada\nBecause.", Answer("Ada", 0)),
        ("<think>Bob?</think>\nAnswer: Eve", Answer("Eve")),
        ("Unanswerable.", Answer("")),
    ],
)
def test_a_reply_becomes_a_prediction(reply, answer):
    assert Prompting(abstain=True).prediction(reply, Example("", "Ada won.", "?")) == answer
