"""An error hides a private option's value, however the plugin's libraries have escaped it."""

import html
import json
import shlex
from dataclasses import dataclass
from urllib.parse import quote, quote_plus, urlencode

import pytest
from fakes import Parrot

from subbench import SubbenchError, option
from subbench.core.private_options import hide_private_values

ESCAPES = {
    "plain": str,
    "repr": repr,
    "ascii": ascii,
    "bytes": lambda text: repr(text.encode()),
    "path of a URL": quote,
    "form": quote_plus,
    "URL in a URL": lambda text: quote_plus(quote_plus(text)),
    "lower-case hex": lambda text: quote_plus(text).lower(),
    "JSON": json.dumps,
    "JSON with escaped slashes": lambda text: json.dumps(text).replace("/", "\\/"),
    "JSON with escaped plus": lambda text: json.dumps(text).replace("+", "\\u002B"),
    "repr of JSON": lambda text: repr(json.dumps(text)),
    "HTML": html.escape,
    "shell": shlex.quote,
}


@dataclass(frozen=True)
class Echoing(Parrot):
    api_key: str = option("", "")

    def run(self, sample, test, seed):
        raise ValueError(f"401 for /v1?{urlencode({'key': self.api_key})}")


def test_a_url_in_an_error_does_not_give_the_key_away(study, capsys):
    with pytest.raises(SubbenchError, match=r"401 for /v1\?key=<api_key> ") as raised:
        study(model=Echoing(api_key="SECRET+ab/c="))
    assert "SECRET" not in str(raised.value) + raised.value.failures[0].traceback + capsys.readouterr().err


@pytest.mark.parametrize("escape", ESCAPES.values(), ids=ESCAPES)
@pytest.mark.parametrize("secret", ["hush+ab/c=", "hush 'a' \"b\" \\c&<d>", "hush-é-北-🎉", "hush\nhush2"])
@pytest.mark.parametrize("before", ["", "bearer ", "key=", "key:\n"])
def test_a_value_is_hidden_in_any_escaped_form(escape, secret, before):
    hidden = hide_private_values(escape(f"{before}{secret} was refused"), Echoing(api_key=secret))
    assert "hush" not in hidden
    assert hidden.count("<api_key>") == 1
    assert "refused" in hidden


def test_the_first_line_of_a_value_is_hidden_too():
    assert hide_private_values("ValueError: hush1", Echoing(api_key="hush1\nhush2")) == "ValueError: <api_key>"


def test_a_longer_word_that_holds_the_value_is_left_alone():
    assert hide_private_values("hushed and shush", Echoing(api_key="hush")) == "hushed and shush"
