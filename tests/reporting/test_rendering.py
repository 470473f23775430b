"""Reports and tables in the programs that people read them with."""

import csv
import os
import shutil
import subprocess

import pytest
from fakes import fixed, quiz

import subbench

NAMES = ["=1+1", "<script>alert(1)</script>", "[red]a|b", r"%_&$x$ \input{x} #~^", "北京 ą é--«"]
PASSAGE = "{} <img/src=x> </p> {{{{7*7}}}} five <script>alert(2)</script>"
MARKS = ["11111110", "11110000", "11000000", "11111000", "00000000"]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    out = tmp_path_factory.mktemp("rendering") / "store"
    odd_axis = subbench.QuantileAxis(
        NAMES[3], lambda example: len(example.answer.text.split()), labels=tuple(NAMES[:2])
    )
    settings = {"dataset": quiz(40, text=PASSAGE), "sizes": [5, 10], "seeds": 2, "out": out, "quiet": True}
    models = [fixed(name, "1", marks) for name, marks in zip(NAMES, MARKS, strict=True)]
    subbench.run(axis="answer_length", model=models, **settings)
    subbench.run(axis=odd_axis, model=models[1], **settings)
    return out


def find_program(*names):
    """Return the path of the first of these programs that is installed, or skip the test."""
    for name in names:
        if path := shutil.which(name):
            return path
    pytest.skip(f"needs {names[0]}")


def test_names_stay_text_in_the_terminal_markdown_and_csv(store):
    from markdown_it import MarkdownIt

    results = subbench.leaderboard(store, axis="answer_length")
    tokens = MarkdownIt("commonmark").enable("table").parse(results.render("markdown"))
    inline = [token.children for token in tokens if token.children]
    assert {child.type for children in inline for child in children} == {"text", "strong_open", "strong_close"}
    assert set(NAMES) <= {"".join(child.content for child in children) for children in inline}
    assert all(name in results.render(width=200, styled=True) for name in NAMES)
    assert {row["model"] for row in csv.DictReader(results.render("csv").splitlines())} == {"'=1+1", *NAMES[1:]}


@pytest.mark.slow
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_latex_compiles_and_keeps_names_as_text(store, tmp_path, packages):
    body = subbench.leaderboard(store).render("latex")
    preamble = f"\\documentclass{{article}}\\usepackage{{{packages}}}\\begin{{document}}\n"
    (tmp_path / "paper.tex").write_text(f"{preamble}{body}\n\\end{{document}}\n")
    command = [find_program("pdflatex"), "-halt-on-error", "-no-shell-escape", "paper.tex"]
    process = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    assert process.returncode == 0, process.stdout[-2000:]
    text = subprocess.check_output([find_program("pdftotext"), "-layout", "paper.pdf", "-"], cwd=tmp_path, text=True)
    assert all(part in text for part in (*NAMES[:3], r"&$x$ \input{x} #", "U+5317 U+4EAC", "87.5"))


@pytest.fixture(scope="module")
def report_folder(store):
    folder = store.with_name("report")
    with pytest.warns(UserWarning, match="Glyph"):
        subbench.report(store, to=folder)
    return folder


@pytest.mark.slow
def test_names_stay_text_in_figures(report_folder):
    figure = next(report_folder.glob("toy/script*/matrix-_*.pdf"))
    text = subprocess.check_output([find_program("pdftotext"), figure, "-"], text=True)
    assert all(part in text for part in ("=1+1", "$x$", "<script>alert(1)</script>"))


@pytest.fixture
def page(report_folder):
    """The report in a browser. A test fails if the page logs anything, opens a dialog or asks for another file."""
    from playwright.sync_api import sync_playwright

    browser_path = os.environ.get("CHROMIUM") or find_program("chromium", "chromium-browser", "google-chrome")
    address = (report_folder / "index.html").as_uri()
    events = []

    def record_dialog(dialog):
        events.append(dialog.message)
        dialog.dismiss()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path, args=["--disable-background-networking"])
        page = browser.new_page()
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(str(error)))
        page.on("dialog", record_dialog)
        page.on("request", lambda request: events.append(request.url))
        page.goto(address)
        yield page
        browser.close()
    assert events == [address]


def shown_models(page):
    return page.locator(".sortable:visible").first.locator("tbody tr:visible .name").all_inner_texts()


@pytest.mark.slow
def test_the_page_sorts(page):
    by_score = [NAMES[index] for index in (0, 3, 1, 2, 4)]
    assert shown_models(page) == by_score
    for column, expected in ("gap", by_score[::-1]), ("gap", by_score), ("out", by_score), ("out", by_score[::-1]):
        page.get_by_role("button", name=column).first.click()
        assert shown_models(page) == expected
    table_with_dashes = page.locator(".sortable:visible").nth(1)
    for _ in range(2):  # Dashes stay last in either order.
        table_with_dashes.get_by_role("button", name="out").click()
        assert table_with_dashes.locator(".name").first.inner_text() == NAMES[1]


@pytest.mark.slow
def test_the_page_filters(page):
    page.get_by_label("model").fill("[RED")
    assert shown_models(page) == [NAMES[2]]
    assert page.locator("section:visible").count() == page.locator(".findings li:visible").count() == 1
    for name, value in {"axis": "answer_length", "size": "5", "metric": "exact_match"}.items():
        page.select_option(f"select[name={name}]", value)
    assert page.locator("caption:visible").all_inner_texts() == [
        "exact_match on toy by answer_length, size 5",
        "exact_match at size 5, 2 seeds",
    ]
    page.get_by_label("model").fill("nobody")
    assert page.locator("#nothing").is_visible()


@pytest.mark.slow
def test_passages_stay_text_and_a_phone_needs_no_sideways_scrolling(page, report_folder):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.locator(".passage").first.inner_text().endswith(PASSAGE.format(""))
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    links = page.eval_on_selector_all("#files ~ ul a", "links => links.map(link => decodeURIComponent(link.pathname))")
    assert len(links) > 20
    assert all((report_folder / link).is_file() for link in links)


@pytest.mark.slow
@pytest.mark.parametrize(("scheme", "text_colour"), [("light", "rgb(89, 99, 110)"), ("dark", "rgb(160, 171, 184)")])
def test_charts_can_be_read_on_a_phone_in_light_and_dark(page, scheme, text_colour):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme=scheme)
    panels = page.locator("figure:visible")
    assert panels.count() > 10
    assert all(300 < panel.locator("svg").bounding_box()["width"] < 360 for panel in panels.all())
    labels = panels.locator("text")
    assert set(labels.evaluate_all("labels => labels.map(label => getComputedStyle(label).fill)")) == {text_colour}
    assert labels.get_by_text("training examples").first.bounding_box()["height"] >= 12
