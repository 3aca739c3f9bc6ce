"""Labels and quoted posts in scripts other than Latin."""

import io
import re
from xml.etree import ElementTree

import pytest
from pypdf import PdfReader

from ringtrue.core.words import label
from ringtrue.report.charts import Axis, Bar, Row, RowChart, font
from ringtrue.report.charts.figure import Figure
from ringtrue.report.charts.rendering import to_pdf
from ringtrue.report.charts.shapes import Canvas, Text
from ringtrue.report.html import compose, write_figures
from ringtrue.report.latex import write_latex
from ringtrue.report.page import PageTable
from ringtrue.report.writing import direction, in_order, reads_from_right

CHINESE, RUSSIAN, ARABIC, HINDI = "北京的酒店", "Москва", "فنادق القاهرة", "दिल्ली के क्षेत्रीय होटल"
HEBREW, BENGALI, THAI = "שלום", "বাংলা", "ที่พัก"
MARK = "\N{LEFT-TO-RIGHT MARK}"


def figure(*labels):
    return Figure("bars", "Bars", RowChart(Axis([0, 1]), [Row(each, (Bar(0.5),)) for each in labels]))


def need_font(text):
    if not font.has_font(text):
        pytest.skip("no font; on Debian: apt install fonts-noto-core fonts-noto-cjk")


def page_of(text):
    return PdfReader(io.BytesIO(to_pdf(Canvas(300, 30, [Text(10, 20, text)]), "Title", "name"))).pages[0]


def glyphs(text):
    """The character that each drawn glyph stands for, from left to right; empty for one that has none."""
    page, drawn = page_of(text), []
    (embedded,) = page["/Resources"]["/Font"].values()
    pairs = re.findall(r"<(\w{4})> <(\w+)>", embedded["/ToUnicode"].get_data().decode("latin-1"))
    meaning = {bytes.fromhex(code): bytes.fromhex(each).decode("utf-16-be", "ignore") for code, each in pairs}
    for operands, operator in page.get_contents().operations:
        if operator in (b"TJ", b"Tj"):
            strings = operands[0] if operator == b"TJ" else operands
            codes = b"".join(getattr(each, "original_bytes", b"") for each in strings)
            drawn += [meaning.get(codes[at : at + 2], "") for at in range(0, len(codes), 2)]
    return drawn


@pytest.fixture
def bare_machine(monkeypatch):
    bundled = font._fonts(False)
    monkeypatch.setattr(font, "_fonts", lambda installed: bundled)
    monkeypatch.setattr(font, "has_font", font.has_font.__wrapped__)


@pytest.mark.parametrize("text", [CHINESE, RUSSIAN, ARABIC, HINDI, HEBREW, BENGALI, THAI, "서울", "ホテル"])
def test_a_pdf_embeds_a_font_for_each_script(text):
    need_font(text)
    page = page_of(text)
    assert "[" not in page.extract_text()
    for each in page["/Resources"]["/Font"].values():
        assert {"/FontFile2", "/FontFile3"} & set(each["/DescendantFonts"][0]["/FontDescriptor"])


def test_hebrew_runs_from_right_to_left():
    need_font(HEBREW)
    assert glyphs(HEBREW) == list(reversed(HEBREW))


def test_hindi_letters_are_joined():
    need_font(HINDI)
    assert glyphs("क्ष") == ["क्ष"]


def test_where_no_font_covers_a_label_the_pdf_and_the_run_say_so(bare_machine, tmp_path, capsys):
    write_figures([figure(f"a {CHINESE}", "a 上海", RUSSIAN, THAI)], tmp_path)
    text = PdfReader(tmp_path / "figures" / "bars.pdf").pages[0].extract_text()
    assert all(each in text for each in ("a [1]", "a [2]", RUSSIAN, "[3]", "Thai", "bars.svg"))
    assert re.search("Chinese characters and Thai.*bars.pdf.*SVG", capsys.readouterr().err)
    assert CHINESE in (tmp_path / "figures" / "bars.svg").read_text(encoding="utf-8")


def test_latin_and_cyrillic_need_no_font_of_the_machine(bare_machine, tmp_path, capsys):
    write_figures([figure("−0.5 → 2†", "Größe, Tiếng Việt", RUSSIAN, "Ελλάδα")], tmp_path)
    assert capsys.readouterr().err == ""


def test_svg_labels_that_fit_are_whole(tmp_path):
    labels = [CHINESE * 4, ARABIC, HINDI, BENGALI * 4, THAI * 4]
    write_figures([figure(*labels)], tmp_path)
    assert set(labels) <= set(ElementTree.parse(tmp_path / "figures" / "bars.svg").getroot().itertext())


def test_widths_are_those_of_the_font():
    # From Roboto's table `hmtx`, in 2,048ths of an em.
    assert font.width("Wi Ж", 2048) == pytest.approx(1817 + 498 + 508 + 1859, abs=0.5)
    assert font.width(CHINESE, 10) == 50


def test_a_label_is_not_cut_before_a_vowel_sign():
    assert not any("…ि" in label("कि" * 30, limit) for limit in range(5, 20))


@pytest.mark.parametrize(
    ("text", "expected"),
    [(f"@user RT {ARABIC}", "rtl"), (f"{HEBREW} is how they greet you", "ltr"), (HINDI, "ltr"), ("", "ltr")],
)
def test_a_post_runs_as_most_of_its_words_do(text, expected):
    assert direction(text) == expected


def test_a_name_from_the_right_leaves_our_figures_in_place():
    assert in_order(f"{ARABIC}, 95%; {ARABIC} 13B") == f"{ARABIC}{MARK}, 95%; {ARABIC}{MARK} 13B"
    assert reads_from_right(f"{ARABIC} (2024)")
    assert not reads_from_right(f"1.\N{NO-BREAK SPACE}{ARABIC}")
    assert not reads_from_right(f"In {ARABIC}")


def test_a_quoted_post_is_verbatim_with_its_language_and_direction(make_results):
    post = {"kind": "most_sure", "side": "observed", "text": f"@user {ARABIC}: <3", "language": "ar"}
    page = compose(make_results(rows={"examples": [post]})).html()
    assert f'<span lang="ar" dir="rtl">@user {ARABIC}: &lt;3</span>' in page


def table(folder, *names):
    write_latex([PageTable("names", "Names", [{"Name": name} for name in names])], folder)
    return (folder / "tables" / "names.tex").read_text(encoding="utf-8")


def test_latex_keeps_letters_and_says_what_they_need(tmp_path, capsys):
    assert "fontenc" not in table(tmp_path, "Größe")
    assert capsys.readouterr().err == ""
    text = table(tmp_path, RUSSIAN, CHINESE)
    assert all(
        each in text for each in (RUSSIAN, CHINESE, r"\usepackage[T2A,T1]{fontenc}", "Noto Sans CJK SC")
    )
    assert "names.tex" in capsys.readouterr().err


def test_a_caption_takes_the_font_of_its_table(tmp_path):
    write_latex([PageTable("names", "Names", [{"Name": "a"}], subject=HINDI)], tmp_path)
    text = (tmp_path / "tables" / "names.tex").read_text(encoding="utf-8")
    assert re.search(rf"caption\[{{Names}}\].*ringtruefont.*{HINDI}", text)
