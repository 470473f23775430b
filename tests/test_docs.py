"""The manual's tables of flags come from the settings. Run this file to write them."""

import re
from pathlib import Path

import pytest
import typer

from subbench.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def with_flags(page):
    def table(marker):
        lines = [marker[1], "| Flag | Meaning | Default |", "|---|---|---|"]
        for flag in typer.main.get_command(app).commands[marker[2]].params:
            meaning, _, default = flag.help.removesuffix("]").partition("  [default: ")
            lines.append(f"| `{' / '.join(flag.opts + flag.secondary_opts)}` | {meaning} | {default} |")
        return "\n".join([*lines, "<!-- end -->"])

    return re.sub(r"(<!-- flags: (\w+) -->).*?<!-- end -->", table, page.read_text(), flags=re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_flags_are_current_and_links_lead_somewhere(page):
    assert page.read_text() == with_flags(page)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            assert anchor in [h.lower().replace(" ", "-") for h in re.findall("^#+ (.*)", linked.read_text(), re.M)]


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(with_flags(page))
