"""The tables as a real TeX sets them."""

import re
import shutil
import subprocess
import unicodedata

import pytest
from pypdf import PdfReader

from ringtrue.report.charts import font
from ringtrue.report.html import compose
from ringtrue.report.latex import write_latex
from ringtrue.report.page import PageTable, blocks_of

SPECIAL = r"<b>&$x$ \input{a} (50%) #|[*]"
RUSSIAN, CHINESE, HINDI, ARABIC = "Москва", "北京的酒店", "दिल्ली", "القاهرة"


def need(engine, *files):
    if not shutil.which(engine):
        pytest.skip(f"{engine} is not on PATH")
    for name in files:
        if subprocess.run(["kpsewhich", name], capture_output=True).returncode:
            pytest.skip(f"TeX lacks {name}; .ci/run names Debian's packages")


def compiled(tables, folder, engine="pdflatex", *, advised=False):
    """The text of the paper, and the log. It loads what the tables' first lines ask for."""
    write_latex(tables, folder)
    paths = sorted(folder.glob("tables/*.tex"))
    first = paths[0].read_text(encoding="utf-8")
    preamble = re.search(r"\\usepackage.*", first)[0]
    if advised:
        advice = re.search(rf"(?i)% With {engine}.*\n((?:%   .*\n)+)", first)[1]
        preamble += re.sub("(?m)^%", "", advice)
    inputs = "".join(rf"\input{{tables/{path.name}}}" for path in paths)
    paper = rf"\documentclass{{article}}{preamble}\begin{{document}}{inputs}\end{{document}}"
    (folder / "paper.tex").write_text(paper, encoding="utf-8")
    command = [engine, "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:]
    text = " ".join(page.extract_text() for page in PdfReader(folder / "paper.pdf").pages)
    return " ".join(text.split()), (folder / "paper.log").read_text(errors="replace")


def names(*cells):
    return [PageTable("names", "Names", [{"Name": cell} for cell in cells], subject=cells[0])]


def test_every_table_of_a_report_compiles_and_stays_within_the_line(make_results, tmp_path):
    need("pdflatex", "booktabs.sty")
    sources = [SPECIAL + " ~^_", "justification_finetune_argument/" + "W" * 40]
    results = make_results(sources, ["[1] $a$", "*é ą"], text=SPECIAL, classifiers=["<i>$_"])
    tables = blocks_of(compose(results).sections, PageTable)
    text, log = compiled(tables, tmp_path)
    assert "Overfull \\hbox" not in log and "Missing character" not in log and "U+" not in text
    assert len(re.findall(r"Table \d+:", text)) == len(tables) + text.count("Further columns")
    assert max(map(int, re.findall(r"Table (\d+):", text))) == len(tables)


def test_a_wide_table_loses_no_cell(tmp_path):
    need("pdflatex", "booktabs.sty")
    numbers = {f"Number {index}": f"{1000 + index}.5" for index in range(30)}
    text, log = compiled([PageTable("wide", "Wide", [{"Name": "only"} | numbers])], tmp_path)
    assert "Overfull \\hbox" not in log and all(text.count(each) == 1 for each in numbers.values())
    assert text.count("only") == 1 + text.count("Further columns") > 1


def test_special_characters_are_set_as_they_were_typed(tmp_path):
    need("pdflatex", "booktabs.sty")
    typed = [SPECIAL, "--text", 'say "so"', "[1] first"]
    text, _ = compiled(names(*typed, "what?‘so’"), tmp_path)
    assert all(each.replace(" ", "") in text.replace(" ", "") for each in typed) and "¿" not in text


def test_pdflatex_sets_russian_with_the_line_that_the_table_gives(tmp_path):
    need("pdflatex", "booktabs.sty", "t2aenc.def")
    text, _ = compiled(names(RUSSIAN, "你"), tmp_path, advised=True)
    assert re.findall(r"U\+\w+", text) == ["U+4F60"]


def test_lualatex_sets_any_script_with_the_lines_that_the_table_gives(tmp_path):
    need("lualatex", "booktabs.sty", "luaotfload.sty", "fontspec.sty", "lmroman10-regular.otf")
    if not font.has_font(CHINESE + HINDI + ARABIC):
        pytest.skip("no font; on Debian: apt install fonts-noto-core fonts-noto-cjk")
    text, log = compiled(names(RUSSIAN, CHINESE, HINDI, ARABIC), tmp_path, "lualatex", advised=True)
    assert "Missing character" not in log and RUSSIAN in text
    assert CHINESE in unicodedata.normalize("NFKC", text)  # the font has one glyph for two code points
