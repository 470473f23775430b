"""Tables in each output format."""

import csv

from subbench.reporting.blocks import Number, Table
from subbench.reporting.formats.latex import as_latex
from subbench.reporting.formats.markup import as_csv, as_html, as_markdown
from subbench.reporting.formats.terminal import as_terminal_text


def table_with_name(name):
    return [Table("title", ["name", "score"], [[[name, "1.0"]]])]


def test_a_terminal_obeys_nothing_in_a_name():
    shown = as_terminal_text(table_with_name("[red]a:smile:\x1b[2J"), 80, styled=False)
    assert r"[red]a:smile:\x1b[2J" in shown


def test_markup_stays_text():
    assert "&lt;script&gt;" in as_html(table_with_name("<script>"))
    assert r"a\|b \<i\> \_c\_ d_e" in as_markdown(table_with_name("a|b <i> _c_ d_e"))
    assert r"{[}\%\_\&\$\textbackslash{}" in as_latex(table_with_name("[%_&$\\"))
    assert "a-{}-{}-b" in as_latex(table_with_name("a---b"))


def test_csv_holds_no_formula_and_keeps_negative_numbers():
    assert list(csv.reader(as_csv(["a", "b"], [{"a": "=1+1", "b": -2.5}]).splitlines()))[1] == ["'=1+1", "-2.5"]


def test_a_wide_table_fits_the_terminal_and_loses_no_number():
    numbers = [f"{number}.5" for number in range(100, 130)]
    shown = as_terminal_text([Table("t", ["name", *["column"] * 30], [[["row", *numbers]]])], 80, styled=False)
    assert max(map(len, shown.splitlines())) <= 80
    assert [word for word in shown.split() if word.endswith(".5")] == numbers


def test_a_long_name_breaks_between_its_words():
    name = "debias:sentence-transformers/all-MiniLM-L6-v2"
    shown = as_terminal_text([Table("t", ["name", "score"], [[[name, "1.0"]]], wrapping_column=0)], 25, styled=False)
    assert [line.split()[0] for line in shown.splitlines()[3:]] == [
        "debias:sentence-",
        "transformers/all-",
        "MiniLM-L6-v2",
    ]


def test_every_format_prints_the_ends_of_an_interval_that_has_no_margin():
    gaps = [Table("F1", ["name", "gap"], [[["mine", Number(5, "5.0", best=True, ends=("-90.0", "100.0"))]]])]
    assert "5.0 [-90.0, 100.0]" in as_terminal_text(gaps, 80, styled=False)
    assert "**5.0** [-90.0, 100.0]" in as_markdown(gaps)
    assert "<b>5.0 [-90.0, 100.0]</b>" in as_html(gaps)
    assert r"\textbf{5.0}\,{\scriptsize{[}$-$90.0, 100.0{]}}" in as_latex(gaps)
    assert "or brackets give the 95" in as_latex(gaps)


def test_a_narrow_terminal_puts_the_ends_of_an_interval_under_each_other():
    gaps = [Table("F1", ["name", "gap"], [[["mine", Number(5, "5.0", ends=("-90.0", "100.0"))]]])]
    lines = as_terminal_text(gaps, 14, styled=False).splitlines()
    assert [line.split()[-1] for line in lines[3:]] == ["5.0", "[-90.0,", "100.0]"]


def test_latex_typesets_only_the_tables_and_says_what_a_margin_is():
    scores = Table("F1", ["name", "score"], [[["mine", Number(1, "1.0", "0.2")]]])
    lines = as_latex([scores, "Try --metric.\n\\input{x}"]).splitlines()
    typeset = [line for line in lines if line and not line.startswith("%")]
    assert "booktabs" in lines[0]
    assert typeset[0].startswith(r"\begin{table}")
    assert typeset[-2:] == [r"\caption{F1. $\pm$ gives the 95\% interval.}", r"\end{table}"]
