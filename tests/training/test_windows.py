"""Examples are cut into windows that hold every token and label the answer."""

import gzip
import json
import os
from itertools import chain, pairwise
from pathlib import Path

import pytest

from subbench import Answer, Example, SubbenchError
from subbench.training import Windower, load_tokenizer


@pytest.fixture(scope="module", params=["bert", "roberta", "xlm-roberta", "modernbert"])
def tokenizer(request, real_tokenizer):
    return real_tokenizer(request.param)


@pytest.fixture(scope="module")
def windower(tokenizer):
    return Windower(tokenizer, max_length=128, stride=32)


@pytest.fixture
def bert(real_tokenizer):
    return real_tokenizer("bert")


def ask(context, answer=None, question="Who?"):
    return Example("id", context, question, (Answer(answer, context.index(answer)),) if answer else ())


def label(window):
    """Return the text of the tokens that the window is trained to point at."""
    if window.answer is None:
        return None
    first, last = (position - window.context_start for position in window.answer)
    return window.example.context[window.offsets[first, 0] : window.offsets[last, 1]]


def context_ids(window):
    return window.ids[window.context_start :][: len(window.offsets)].tolist()


def test_a_window_is_what_the_tokenizer_makes_of_the_pair(tokenizer, windower):
    example = ask("Ada met Bob in Zürich, in the 1990s.", question="Whom did Ada meet?")
    (window,) = windower.cut([example])
    expected = tokenizer(example.question, example.context, return_token_type_ids=True)
    assert window.ids.tolist() == expected["input_ids"]
    assert window.types.tolist() == expected["token_type_ids"]
    assert window.context_start == expected.sequence_ids().index(1)


def test_every_token_of_a_long_context_lies_in_a_window(tokenizer, windower):
    example = ask(" ".join(map(str, range(2000))) + " Ada", "Ada")
    windows = windower.cut([example])
    parts = [context_ids(window) for window in windows]
    joined = list(parts[0])
    for part in parts[1:]:
        joined += part[32:]
    assert joined == tokenizer(example.context, add_special_tokens=False, verbose=False)["input_ids"]
    assert all(left[-32:] == right[:32] for left, right in pairwise(parts))
    assert {len(window) for window in windows[:-1]} == {128}
    assert [label(window) for window in windows] == [None] * (len(windows) - 1) + ["Ada"]


@pytest.mark.parametrize(("words", "sizes"), [(0, [0]), (11, [11]), (12, [11, 5]), (18, [11, 11])])
def test_a_window_is_added_only_for_tokens_that_are_left(bert, words, sizes):
    windows = Windower(bert, max_length=16, stride=4).cut([ask("word " * words)])
    assert [len(window.offsets) for window in windows] == sizes


def test_a_stride_that_fills_the_room_for_context_is_refused(bert):
    examples = [ask("word " * 12)]  # Three special tokens and two of the question leave 11.
    assert len(Windower(bert, 16, stride=10).cut(examples)) == 2
    with pytest.raises(SubbenchError, match=r"--stride 11 is the overlap.*Give a --stride under 11"):
        Windower(bert, 16, stride=11).questions(examples)


def test_a_question_that_fills_the_window_is_refused(bert):
    with pytest.raises(SubbenchError, match=r"only 0 tokens.*Raise --max-length"):
        Windower(bert, 16, stride=0).cut([ask("word", question="why " * 20)])


def test_a_long_question_is_capped_at_64_tokens(windower):
    long, empty = windower.cut([ask("Ada won", "Ada", question) for question in ("why " * 400, "")])
    assert len(long) - len(empty) == 64
    assert (long.question_cut, empty.question_cut) == (True, False)
    assert label(long) == label(empty) == "Ada"


def test_a_question_is_stripped(windower):
    spaced, plain = windower.cut([ask("Ada won", question=text) for text in (" " * 50 + "Who? ", "Who?")])
    assert spaced.ids.tolist() == plain.ids.tolist()


@pytest.mark.parametrize(("stride", "labels"), [(2, [None, "New York"]), (0, [None, None])])
def test_only_a_window_with_the_whole_answer_is_labelled(bert, stride, labels):
    windows = Windower(bert, 16, stride).cut([ask("word " * 10 + "New York is big", "New York")])
    assert bert.decode(context_ids(windows[0])[-1]) == "new"
    assert [label(window) for window in windows] == labels


@pytest.mark.parametrize(
    ("context", "answer", "expected"),
    [
        ("Ada met Bob", "Ada", "Ada"),
        ("Ada met Bob", "met", "met"),
        ("Ada met Bob", "Bob", "Bob"),
        ("Ada met Bob", " met ", "met"),
        ("  Ada   met \t Bob  ", "met", "met"),
        ("One.\r\n\r\nAda won", "Ada", "Ada"),
        ("One\u00a0Ada\u3000won", "Ada", "Ada"),
        ("🎉🎉 Ada won", "Ada", "Ada"),
        ("Ada won 🎉 twice", "🎉", "🎉"),
        ("他在 北京大学 读书", "北京大学", "北京大学"),
        ("The ﬁrst café in İzmir", "İzmir", "İzmir"),
        ("Ada was walking home", "walk", "walking"),
    ],
)
def test_a_label_is_the_tokens_that_overlap_the_answer(windower, context, answer, expected):
    assert [label(window) for window in windower.cut([ask(context, answer)])] == [expected]


def test_an_answer_inside_a_token_is_widened_to_it(bert):
    assert label(*Windower(bert, 32, 0).cut([ask("In the 1990s it grew", "1990")])) == "1990s"


def test_the_label_is_at_the_annotated_place(bert):
    (window,) = Windower(bert, 32, 0).cut([Example("id", "Bob met Bob", "Who?", (Answer("Bob", 8),))])
    assert window.answer == (6, 6)  # [CLS] who ? [SEP] bob met bob


@pytest.mark.parametrize("answers", [(), (Answer("Eve"),), (Answer(" ", 3),)])
def test_an_answer_that_covers_no_token_gives_no_label(windower, answers):
    assert [window.answer for window in windower.cut([Example("id", "Ada won", "Who?", answers)])] == [None]


def test_the_text_of_a_special_token_is_plain_text(tokenizer, windower):
    context = "One [SEP] two <pad> three </s> [PAD] Ada won"
    (window,) = windower.cut([ask(context, "Ada", question="Who is [SEP] or </s>?")])
    assert label(window) == "Ada"
    assert (window.offsets[0, 0], window.offsets[-1, 1]) == (0, len(context))
    assert not {tokenizer.sep_token_id, tokenizer.pad_token_id} & set(context_ids(window))


def test_truncation_saved_with_a_tokenizer_is_ignored(tiny_bert):
    tokenizer = load_tokenizer(tiny_bert)
    tokenizer.backend_tokenizer.enable_truncation(8)
    tokenizer.backend_tokenizer.enable_padding(length=100)
    assert len(Windower(tokenizer, 64, 0).cut([ask("word " * 20)])[0].offsets) == 20


@pytest.mark.skipif(not os.environ.get("SUBBENCH_DATA"), reason="SUBBENCH_DATA names no folder of datasets")
def test_labels_on_squad_cover_their_answers(windower):
    path = next(Path(os.environ["SUBBENCH_DATA"]).expanduser().glob("squad/dev-v1.1.json*"))
    open_file = gzip.open if path.suffix == ".gz" else open
    with open_file(path, "rb") as file:
        paragraphs = list(chain.from_iterable(page["paragraphs"] for page in json.load(file)["data"]))
    examples = []
    for paragraph in paragraphs[::10]:
        for question in paragraph["qas"]:
            gold = question["answers"][0]
            answers = (Answer(gold["text"], gold["answer_start"]),)
            examples.append(Example(question["id"], paragraph["context"], question["question"], answers))
    labelled = [window for window in windower.cut(examples) if window.answer]
    exact = [label(window) == window.example.answer.text for window in labelled]
    assert all(window.example.answer.text.strip() in label(window) for window in labelled)
    assert len({window.index for window in labelled}) > 0.99 * len(examples)
    assert sum(exact) > 0.95 * len(exact)
