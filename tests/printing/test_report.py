import io

import pypdf
import pytest

from builders import area, biopsy, case_of, result_of, suspected, sydney
from gastropath.printing.plain_text import diagnosis_text
from gastropath.printing.render import to_html, to_pdf
from gastropath.rules.shares import share
from gastropath.scoring.assess import assess


def printed(objects, paper="A4", **options):
    html = to_html(assess(case_of(objects, **options)), [None], paper)
    pages = pypdf.PdfReader(io.BytesIO(to_pdf(html, paper))).pages
    return html, pages, [" ".join(page.extract_text().split()) for page in pages]


@pytest.mark.parametrize(("paper", "width"), [("A4", 595), ("Letter", 612)])
def test_every_page_says_what_it_is(paper, width):
    objects = sydney(70, 65, 40, 20) + biopsy("C2", 45, 9000, **{"model.glands": "7 (abc)"})
    _, pages, texts = printed(objects, paper, case="B-0042")
    assert len(pages) == 7
    assert all(round(page.mediabox.width) == width for page in pages)
    for number, text in enumerate(texts, 1):
        for part in ("B-0042", f"Page {number} of 7", "Gastropath", "glands 7 (abc)"):
            assert part in text
        assert "Not reviewed" in text
        assert "research use only" in text
    assert "OLGIM stage IV" in texts[0]
    assert "Signature" in texts[0]


def test_users_text_stays_text():
    text = '"</style><script>x</script><img src=file:///etc>{{7*7}}\\'
    html, _, texts = printed(biopsy(f"A1 {text}", comment=text), case=text, case_comment=text)
    assert "<script" not in html
    assert "<img src=file" not in html
    assert html.count("</style>") == 1
    assert all("<script>x</script>" in page for page in texts)


def test_the_page_loads_nothing():
    html, _, _ = printed(biopsy("A1", 20))
    assert html.count("src=") == html.count('src="data:') > 0
    assert "url(" not in html


def test_only_a_pathologists_carcinoma_gets_a_prognostic_page():
    _, _, texts = printed([*biopsy("A1"), area(0, 500, 900, 400, "PCC")], age=72, signed=True)
    assert "4 points: high-risk group" in texts[1]
    assert "no prediction for this patient" in texts[1]
    assert all("Reviewed and signed by Reviewer" in text for text in texts)
    _, _, texts = printed([*biopsy("A1"), suspected(0, 500, 900, 400)])
    assert "Unresolved suspicion" in texts[0]
    assert "Prognostic index" not in " ".join(texts)


def test_the_diagnosis_text_takes_no_neoplasm_from_the_model():
    text = diagnosis_text(result_of([*biopsy("A1", 40, h_pylori=2), suspected(0, 500, 900, 400)]))
    assert text.startswith("DRAFT")
    assert "atrophy not assessed; activity not assessed; H. pylori moderate" in text
    assert "carcinoma" not in text.lower()
    assert "C16.9" not in text


@pytest.mark.parametrize(
    ("percent", "text"), [(30, "30.0%"), (30.04, "30.04%"), (0.996, "0.996%"), (0.01, "0.01%")]
)
def test_a_printed_share_never_contradicts_its_score(percent, text):
    assert share(percent) == text


def test_a_letter_without_a_font_is_spelt_out():
    rare = "\U00011600\U00016a40\U0001b170"  # few computers have fonts for all three scripts
    html, _, texts = printed(biopsy("A1"), patient_name=f"Şule Иванова {rare}")
    assert rare in html
    assert "Şule Иванова" in texts[0]
    assert any(f"[U+{ord(letter):X}]" in texts[0] for letter in rare)
    assert "has no font" in texts[0]


def test_a_laboratorys_slide_class_is_shown_as_a_suggestion():
    outline, *glands = biopsy("A1")
    called = outline.measured({"Slide class: M": 0.8, "Slide class: N": 0.2})
    _, _, texts = printed([called, *glands])
    assert "suggests the slide class “M” (80%). This changes no score." in texts[0]
