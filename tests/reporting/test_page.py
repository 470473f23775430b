"""The HTML page that `subbench report` writes. `test_rendering.py` opens it in a browser."""

import re
from html import unescape
from xml.etree import ElementTree

import pytest
from fakes import Parrot, Scripted, fixed, quiz

import subbench

ODD_METRIC = '<b>$x$ id="a" url(#b)'


def write_page(store, folder):
    subbench.report(store, to=folder)
    return (folder / "index.html").read_text()


def read_panels(page):
    """Return the SVG of each panel of the page's charts, by its title."""
    figures = re.findall(r"<figcaption><bdi>(.*?)</bdi>.*?(<svg.*?</svg>)", page, re.DOTALL)
    return {title: ElementTree.fromstring(svg) for title, svg in figures}


def list_texts(svg):
    return [element.text for element in svg.iter("text")]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """A store whose model is always right if it was trained on short answers, and seldom if on long ones."""
    folder = tmp_path_factory.mktemp("page") / "store"
    model = Scripted("lopsided", lambda trained_on, _asked_for, _seed: "1" if trained_on == 1 else "1000")
    metric = subbench.FunctionMetric(ODD_METRIC, lambda prediction, _example: 100.0 * (prediction.start == 0))
    settings = {"axis": "answer_length", "sizes": [5, 10], "seeds": 1, "control": False, "quiet": True}
    subbench.run(model=model, metric=metric, dataset=quiz(40), out=folder, **settings)
    return folder


@pytest.fixture(scope="module")
def page(store):
    return write_page(store, store.with_name("report"))


def test_the_page_tells_the_finding_its_cause_and_its_method(study, tmp_path):
    study(model=fixed("biased", "1", "10"), dataset=quiz(40), sizes=[5, 10], seeds=2, control=False, metric="f1")
    results = subbench.report(tmp_path / "store", to=tmp_path / "out")
    html = unescape((tmp_path / "out" / "index.html").read_text())
    on_one_line = " ".join(html.replace("\\\n", "").split())
    for phrase in (
        "biased averages 100.0 f1 on that subdomain and 50.0 on the other",
        "On 20 of the 40 test examples of <bdi>short</bdi>",
        '<mark class="wrong">six</mark>',
        "random samples of each subdomain: 5 and 10 examples, with 2 seeds",
        "cluster-robust, over 40 passages",
        "--sizes 5,10 --seeds 2 --no-control",
        "This report quotes the dataset",
    ):
        assert phrase in on_one_line
    assert "quotes the dataset" in results.notes[-1]


def test_a_store_of_evaluations_has_a_page(tmp_path):
    answers = {example.id: example.answer.text for example in quiz().test}
    subbench.eval(predictions=answers, dataset=quiz(), axis="answer_length", out=tmp_path / "store")
    assert "with no further training" in write_page(tmp_path / "store", tmp_path / "out")


def test_a_matrix_is_called_unfinished_only_if_it_lacks_planned_cells(study, tmp_path):
    with pytest.raises(subbench.StudyFailed):
        study(model=Parrot(on_long="raise"), control=False, metric="f1")
    assert "is not finished, so it has no gap yet" in write_page(tmp_path / "store", tmp_path / "failed")
    study(train_on="long=0.1/0.3", metric="f1", out=tmp_path / "mixtures")
    assert "is not finished" not in write_page(tmp_path / "mixtures", tmp_path / "finished")


def test_a_folder_that_is_no_store_is_named(tmp_path):
    with pytest.raises(subbench.SubbenchError, match="nowhere is no subbench store"):
        subbench.report(tmp_path / "nowhere", to=tmp_path / "out")


def test_a_name_in_a_chart_is_neither_markup_nor_mathematics(page):
    assert ODD_METRIC in list_texts(read_panels(page)["trained on short"])


def test_panels_of_one_quantity_have_one_scale(page):
    panels = read_panels(page)
    assert list_texts(panels["trained on short"]) == list_texts(panels["trained on long"])
    assert {"20", "100"} <= set(list_texts(panels["trained on short"]))


def test_ids_are_unique_and_each_chart_refers_only_to_its_own(page):
    ids = re.findall(r'<\w+ (?:[^<>]* )?id="([^"]+)"', page)
    assert len(ids) == len(set(ids)) > 100
    for svg in read_panels(page).values():
        ids_in_chart = {element.get("id") for element in svg.iter()}
        markers = {element.get("href").removeprefix("#") for element in svg.iter("use")}
        clips = {element.get("clip-path")[len("url(#") : -1] for element in svg.iterfind(".//*[@clip-path]")}
        assert markers
        assert clips
        assert markers | clips <= ids_in_chart


def test_charts_bring_no_address_and_no_style_sheet(page):
    assert "://" not in page
    assert page.count("<style") == 1


def test_the_same_store_gives_the_same_page(store, page, tmp_path):
    assert write_page(store, tmp_path / "again") == page
