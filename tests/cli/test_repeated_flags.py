"""A setting that takes one value is never given two in silence."""

import pytest
import typer

from subbench import SubbenchError
from subbench.cli import app


def refusal(*arguments):
    with pytest.raises(SubbenchError) as caught:
        app(list(arguments), standalone_mode=False)
    return str(caught.value)


def single_value_flags(group, words=()):
    """Each flag of each command that takes one value, after the words that start the command."""
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from single_value_flags(command, (name,))
            continue
        start = (*words, name, "x") if words else (name,)
        for flag in command.params:
            if flag.opts[0].startswith("--") and not flag.multiple and not flag.is_flag:
                yield start, flag.opts[0]


def test_every_flag_of_every_command_refuses_a_second_value():
    flags = list(single_value_flags(typer.main.get_command(app)))
    assert (("plugin", "new", "x"), "--kind") in flags
    for start, flag in flags:
        assert refusal(*start, flag, "1", flag, "2").startswith(f"{flag} takes one value, and was given 2.")


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("run --test a --test b", "[[study]] table for each, which sets `test = ...`"),
        ("run --test=a --axis random --test b", "--suite FILE"),
        ("eval --test a --test b", "run the command once for each"),
        ("run --out a --out b", "run the command once for each"),
        ("run --learning-rate 1e-3 --learning-rate 3e-4", "NAME:learning_rate=1e-3 --model NAME:learning_rate=3e-4"),
        ("run --sizes 500 --sizes 1000,2000", "--sizes 500,1000,2000"),
        ("run --abstain --no-abstain", "--model NAME:abstain=true --model NAME:abstain=false"),
        ("run --no-control --control", "--control and --no-control contradict each other"),
        ("run --columns question=Q --columns context=C", "in one list"),
        ("run --suite demo --suite quick", "into one suite"),
    ],
)
def test_the_error_shows_the_way_to_run_both(command, advice):
    assert advice in refusal(*command.split())


def test_the_same_value_twice_is_harmless(cli):
    once = ("describe", "--axis", "answer_length", "--dataset", "demo", "--quiet")
    twice = cli(*once, "--dataset=demo", "--quiet")
    assert twice.returncode == 0
    assert twice.stdout == cli(*once).stdout
