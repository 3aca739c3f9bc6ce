import re
from xml.etree import ElementTree

import pytest
from pypdf import PdfReader

from ringtrue.report.html import write_report
from ringtrue.report.latex import escape

NAME = r"<b>&$x_1$ \input{a} (50%) #~^"
SOURCES = [NAME, "../Привет 你好 😀\x00"]


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.fixture(scope="module")
def results(make_results):
    return make_results(SOURCES, ["[1] $a$", "*é ą"], text=NAME, classifiers=["<i>$_"])


@pytest.fixture(scope="module")
def folder(results, tmp_path_factory):
    path = tmp_path_factory.mktemp("report")
    write_report(results, path, latex=True)
    return path


def test_file_names_are_plain_whatever_the_sources_are_called(folder):
    names = set(files(folder)) - {"report.html"}
    assert all(
        re.fullmatch(r"figures/[a-z0-9-]+\.(svg|pdf)|tables/[a-z0-9-]+\.(csv|tex)", name) for name in names
    )
    assert {"figures/gaps-2.svg", "figures/gaps-2.pdf", "tables/gaps-2.tex"} <= names


def test_each_figure_that_the_page_names_is_saved(folder):
    named = re.findall(r"<code>([\w-]+\.svg)</code>", (folder / "report.html").read_text(encoding="utf-8"))
    assert sorted(named) == sorted(path.name for path in folder.glob("figures/*.svg"))


def test_the_same_findings_give_the_same_bytes(results, folder, tmp_path):
    write_report(results, tmp_path, latex=False)
    assert files(tmp_path) == {
        name: data for name, data in files(folder).items() if not name.endswith(".tex")
    }


def test_names_stay_text_in_svg(folder):
    roots = {path.stem: ElementTree.parse(path).getroot() for path in folder.glob("figures/*.svg")}
    tags = {element.tag.partition("}")[2] for root in roots.values() for element in root.iter()}
    assert tags <= {"svg", "title", "rect", "line", "circle", "path", "text"}
    text = "".join(roots["ranking"].itertext())
    assert NAME in text
    assert "Привет 你好 😀" in text


def test_names_stay_text_in_pdf(folder):
    text = PdfReader(folder / "figures" / "ranking.pdf").pages[0].extract_text()
    assert all(expected in text for expected in (NAME, "Привет"))


def test_latex_escapes():
    assert escape(r"5% of $x_1 \a −2 é 你") == r"5\% of \$x\_1 \textbackslash{}a $-$2 é 你"
