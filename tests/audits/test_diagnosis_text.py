import pytest
from hypothesis import given
from hypothesis import strategies as st

from gastropath import GastropathError
from gastropath.diagnosis_text import KEYWORD_FILE, classify, read_keywords

EXAMPLES = {
    "M": [
        "Adenocarcinoma, moderately differentiated",
        "Tubulovillous adenoma, low to focal high grade dysplasia",
        "Tubular adenoma, grade uncertain",
        "Neoplastic lesion, suspicious for malignancy",
        "Atypical glandular proliferation, favor neoplastic",
        "Neuroendocrine carcinoma",
        "No H. pylori, but adenocarcinoma",
        "Adenocarcinoma, no dysplasia",
        "Adenocarcinoma, H. pylori negative",
        "Adenocarcinoma negative for HER2",
        "Dysplasia: no\nAdenocarcinoma",
        "H. pylori: no, adenocarcinoma",
        "Carcinoma cannot be ruled out",
        "Cannot rule out carcinoma",
        "Carcinoma is not excluded",
        "Non-Hodgkin lymphoma",
        "Dysplasia, HIGH-GRADE",
        "K29.7, C16.3",
        "C169",
        "Adenocarcinoma, ?primary",
        "Polyp? Adenocarcinoma",
        "Gastritis (D00.2)",
        "Adenocarcinoma, H. pylori (-)",
        "Adenocarcinoma and H. pylori not seen",
        "Carcinoma can't be excluded",
        "Carcinoma has not been ruled out",
    ],
    "U": [
        "Neuroendocrine tumor, grade 1 (carcinoid tumor)",
        "Sessile serrated adenoma/polyp",
        "Lorem ipsum",
        "",
        "Leiomyoma; chronic gastritis",
        "Gastritis with atypical cells",
        "Gastritis. History of gastric cancer",
        "No H. pylori, adenocarcinoma present",
        "No metaplasia and adenocarcinoma is present",
        "Not normal",
        "Z12.1",
        "Ulcer ?malignancy",
        "Gastritis (? early gastric cancer)",
        "Ulcer, malignancy?",
        "Gastritis. Malignancy? No",
        "Metaplasia, OLGIM III: high risk of gastric cancer",
        "Gastritis (cancer surveillance)",
        "Gastritis. Negative for:\n- dysplasia\n- malignancy",
        "Malignancy, dysplasia and metaplasia are not seen",
        "Gastritis. Carcinoma is not seen on deeper levels",
    ],
    "D": [
        "Tubular adenoma, low grade dysplasia",
        "Atypical glandular proliferation, indefinite for dysplasia",
        "Tubular adenoma without high-grade dysplasia or invasive carcinoma",
        "Adenoma, high grade dysplasia not identified",
        "Low-grade dysplasia, no evidence of malignancy",
        "d13.1",
    ],
    "N": [
        "Chronic gastritis; negative for dysplasia or malignancy",
        "Negative for H. pylori, intestinal metaplasia, dysplasia, or malignancy",
        "Negative for dysplasia and malignancy",
        "Gastritis, no evidence of\r\nsignet ring cell carcinoma",
        "Dysplasia or malignancy is not seen",
        "Gastritis. Dysplasia: absent. Malignancy: no",
        "No dysplasia/malignancy",
        "Non-neoplastic mucosa with reactive atypia",
        "C1: gastritis, vitamin B12 deficiency, cassette C10",
        "K29.70",
        "Gastritis, H. pylori (+), dysplasia (-) malignancy (−)",
        "Gastritis, -ve for malignancy",
        "Gastritis w/o dysplasia. Malignancy: nil",
        "There isn't any malignancy",
        "Nothing to suggest malignancy",
        "Malignancy was not observed in this biopsy",
        "Carcinoma has been excluded",
    ],
}
PAIRS = [(text, label) for label, texts in EXAMPLES.items() for text in texts]


@pytest.mark.parametrize(("text", "label"), PAIRS)
def test_examples(text, label):
    assert classify(text).label == label


@given(st.sampled_from(PAIRS), st.sampled_from([". ", "; ", ".\n"]))
def test_no_other_sentence_hides_a_cancer(other, joint):
    for sentences in ([other[0], "adenocarcinoma"], ["ADENOCARCINOMA", other[0]]):
        assert classify(joint.join(sentences)).label == "M"


def test_a_laboratory_can_add_its_own_words(tmp_path):
    own = KEYWORD_FILE.read_text("utf-8").replace('"adenoca",', '"*karzinom",')
    (tmp_path / "own.toml").write_text(own.replace('"no",', '"no", "kein",'), "utf-8-sig")
    keywords = read_keywords(tmp_path / "own.toml")
    assert classify("Adenokarzinom", keywords).reason == "“adenokarzinom”"
    assert classify("Kein Karzinom", keywords).label == "N"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[phrases", "is no keyword file"),
        ("[phrases]\nX = ['a']", "phrases.X"),
        ("[phrases]\nM = ['polyp']\nN = ['Polyp']", "another list"),
    ],
)
def test_a_faulty_keyword_file_is_refused(tmp_path, content, cause):
    (tmp_path / "own.toml").write_text(content)
    with pytest.raises(GastropathError, match=cause):
        read_keywords(tmp_path / "own.toml")
