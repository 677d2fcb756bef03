import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import area, biopsy, cells, flags, found, result_of, suspected
from gastropath.objects.lesions import LESIONS
from gastropath.rules import carcinoma as rules

CARCINOMAS = [code for code, lesion in LESIONS.items() if lesion.group == "carcinoma"]
OUTLINE = area(0, 0, 1000, 1000, name="A1")


def bands(**percents):
    """Lesions side by side, each covering its percentage of a strip of 0.1 mm²."""
    objects, x = [OUTLINE], 0
    for code, percent in percents.items():
        objects.append(area(x, 0, 10 * percent, 100, code.replace("_", "-")))
        x += 10 * percent
    return objects


def carcinoma(**percents):
    return result_of(bands(**percents)).diagnosis.carcinoma


@pytest.mark.parametrize(
    ("percents", "family", "icd_o", "lauren"),
    [
        ({"TACG2": 100}, "tubular", "8211/3", "intestinal"),
        ({"TACG3": 100}, "tubular", "8211/3", "indeterminate"),
        ({"PACG1": 60, "TACG1": 40}, "papillary", "8260/3", "intestinal"),
        ({"PCC": 91, "TACG2": 9}, "poorly cohesive", "8490/3", "diffuse"),
        ({"PCC": 90, "TACG2": 10}, "mixed", "8255/3", "mixed"),
        ({"PCC": 10, "TACG2": 90}, "mixed", "8255/3", "mixed"),
        ({"PCC": 9, "TACG2": 91}, "tubular", "8211/3", "indeterminate"),
        ({"TACG3": 1, "TACG2": 99}, "tubular", "8211/3", "indeterminate"),
        ({"TACG3": 0.9, "TACG2": 99.1}, "tubular", "8211/3", "intestinal"),
        ({"MAC1": 26, "MAC2": 25, "TACG2": 49}, "mucinous", "8480/3", "indeterminate"),
        ({"MAC1": 50, "TACG2": 30, "PACG1": 20}, "tubular", "8211/3", "indeterminate"),
        ({"HAC": 70, "TACG2": 30}, "hepatoid", None, "indeterminate"),
        ({"TACG2": 95, "Tumor": 5}, "tubular", "8211/3", None),
        ({"TACG2": 80, "Tumor": 20}, None, None, None),
        ({"Tumor": 100}, None, None, None),
    ],
)
def test_type(percents, family, icd_o, lauren):
    typed = carcinoma(**percents)
    assert (typed.who_type, typed.icd_o, typed.lauren) == (family, icd_o, lauren)


def test_a_lesser_mucinous_part_is_named_as_a_component():
    assert carcinoma(MAC1=50, TACG2=50).name == "Tubular adenocarcinoma, with a mucinous component"
    assert carcinoma(MAC1=100).name == "Mucinous adenocarcinoma"


@pytest.mark.parametrize(
    ("signet", "subtype"), [(90, "signet-ring"), (89, "combined"), (11, "combined"), (10, "NOS")]
)
def test_poorly_cohesive_subtypes(signet, subtype):
    assert carcinoma(PCC=signet, PCC_NOS=100 - signet).poorly_cohesive_subtype == subtype


@pytest.mark.parametrize(
    ("percents", "grade"),
    [
        ({"TACG2": 99, "TACG3": 1}, "high"),
        ({"TACG2": 99.1, "TACG3": 0.9}, "low"),
        ({"TACG2": 95, "Tumor": 5}, None),
    ],
)
def test_grade(percents, grade):
    assert carcinoma(**percents).who_grade == grade


@pytest.mark.parametrize(
    ("undifferentiated", "japanese", "noted"),
    [
        (10, "differentiated", False),
        (11, "differentiated", True),
        (30, "differentiated", True),
        (31, "mixed", False),
        (69, "mixed", False),
        (70, "undifferentiated", False),
    ],
)
def test_japanese_classes(undifferentiated, japanese, noted):
    typed = carcinoma(TACG3=undifferentiated, PACG2=100 - undifferentiated)
    assert (typed.japanese, typed.undifferentiated_part_noted) == (japanese, noted)


@pytest.mark.parametrize(
    ("count", "percent", "adequate"), [(200, 20.1, True), (199, 90, False), (5000, 20, False)]
)
def test_molecular_edges(count, percent, adequate):
    assert rules.adequate_for_molecular_testing(count, percent) is adequate


def test_the_best_fragment_is_named():
    def fragment(name, x, tumour_cells):
        inner = [(x + 1 + n, 50) for n in range(tumour_cells)]
        outer = [(x + 1 + n, 110) for n in range(700)]
        outline, lesion = area(x, 0, 1000, 1000, name=name), area(x, 0, 1000, 100, "Tumor")
        return [outline, lesion, cells(inner + outer, "Other nucleus")]

    best = result_of(fragment("A1", 0, 100) + fragment("A2", 2000, 300)).diagnosis.molecular
    assert (best.adequate, best.best_fragment, best.tumour_percent) == (True, "A2", 30)
    assert result_of(bands(Tumor=50)).diagnosis.molecular.adequate is None


@pytest.mark.parametrize(("benign_y", "dissected"), [(110, True), (900, False)])
def test_molecular_adequacy_is_judged_by_piece_and_not_by_outline(benign_y, dissected):
    tumour = [(1 + n, 50) for n in range(300)]
    benign = [(1 + n / 3, benign_y) for n in range(2700)]
    objects = [*bands(Tumor=100), cells(tumour + benign, "Other nucleus")]
    molecular = result_of(objects).diagnosis.molecular
    assert (molecular.adequate, molecular.after_macrodissection) == (True, dissected)
    assert molecular.tumour_percent == (10 if dissected else 100)


def test_the_smaller_annotation_wins_an_overlap_but_a_type_beats_tumor():
    nested = [OUTLINE, area(0, 0, 1000, 100, "TACG2"), area(0, 0, 250, 100, "PCC")]
    composition = result_of(
        [*nested, area(900, 0, 50, 50, "Tumor")]
    ).diagnosis.carcinoma.composition
    assert composition == {"TACG2": 75, "PCC": 25}


@pytest.mark.parametrize(
    ("codes", "diagnosis", "icd10", "group"),
    [
        (["GINL", "GINH", "Tumor"], None, "C16.9", "malignant"),
        (["GINL", "GINH"], None, "D00.2", "malignant"),
        (["GINL", "IM"], None, "D13.1", "benign"),
        (["IM"], None, None, None),
        (["IM"], "chronic gastritis", "K29.5", "benign"),
        (["Indefinite"], "Chronic gastritis", None, None),
        (["GINL"], "Lymphoma", "C85.9", "malignant"),
        (["IM"], "Collagenous gastritis", None, None),
    ],
)
def test_icd10(codes, diagnosis, icd10, group):
    coded = result_of(bands(**dict.fromkeys(codes, 10)), diagnosis=diagnosis).diagnosis
    assert (coded.icd10, coded.group) == (icd10, group)


@pytest.mark.parametrize(
    ("finding", "isolated", "suggested", "unresolved"),
    [
        ("Carcinoma: Undifferentiated", 0, "C16.9", "C16.9"),
        ("Dysplasia: GINH", 0, "D00.2", "D00.2"),
        ("Dysplasia", 0, "D13.1", "D13.1"),
        ("Carcinoma", 1, "K29.7", "C16.9"),
    ],
)
def test_a_suspicion_only_suggests(finding, isolated, suggested, unresolved):
    searched = biopsy("A1", whole_slide="yes", **{"model.lesions": "1"})
    result = result_of([*searched, suspected(0, 0, 300, 300, finding, Isolated=isolated)])
    diagnosis = result.diagnosis
    assert (diagnosis.icd10, diagnosis.carcinoma, result.prognosis.points_min) == (None, None, None)
    assert (diagnosis.suggested_icd10, diagnosis.unresolved_suspicion) == (suggested, unresolved)


def test_nothing_is_suggested_where_nothing_was_searched():
    assert result_of(biopsy("A1")).diagnosis.suggested_icd10 is None


def test_accepting_rejecting_and_annotating_resolve_a_suspicion():
    def codes(*objects):
        diagnosis = result_of([OUTLINE, *objects]).diagnosis
        return diagnosis.icd10, diagnosis.unresolved_suspicion

    assert codes(found(0, 0, 300, 300, "TACG2")) == ("C16.9", None)
    assert codes(found(0, 0, 300, 300, "Rejected")) == (None, None)
    assert codes(suspected(0, 0, 300, 300), area(0, 0, 400, 400, "GINL")) == ("D13.1", None)
    assert codes(suspected(0, 0, 300, 300), area(0, 0, 100, 100, "GINL")) == ("D13.1", "C16.9")


def test_another_programs_tumor_cells_are_no_diagnosis():
    result = result_of([OUTLINE, area(5, 5, 9, 9, "Tumor", kind="cell")])
    assert result.diagnosis.icd10 is None
    assert "Tumor (1)" in flags(result, "unknown-class")


@pytest.mark.parametrize(
    ("text", "hint"),
    [("TAGC2", "TACG2"), ("GINLL", "GINL"), ("Tumr", "Tumor"), ("gastric cancer", "lesion code")],
)
def test_a_misspelt_class_is_flagged_and_counts_as_nothing(text, hint):
    result = result_of([OUTLINE, area(0, 0, 99, 99, text), area(5000, 0, 99, 99, text)])
    assert text in flags(result, "misspelt")
    assert hint in flags(result, "misspelt")
    assert (len(result.biopsies), result.diagnosis.icd10) == (1, None)


def test_a_lesion_outside_the_biopsies_or_under_ignore_is_never_dropped_in_silence():
    outside = result_of([OUTLINE, area(5000, 0, 99, 99, "PCC")])
    assert outside.diagnosis.icd10 == "C16.9"
    assert "PCC" in flags(outside, "outside")
    assert "PCC" in flags(result_of([*bands(PCC=10), area(0, 0, 500, 500, "Ignore*")]), "covered")


_SQUARES = st.tuples(st.sampled_from(CARCINOMAS), *[st.integers(0, 600)] * 2, st.integers(10, 400))


@given(st.lists(_SQUARES, min_size=1, max_size=6))
def test_shares_add_up_in_any_order(squares):
    lesions = [area(x, y, side, side, code) for code, x, y, side in squares]
    typed = result_of([OUTLINE, *lesions]).diagnosis.carcinoma
    assert typed == result_of([*lesions[::-1], OUTLINE]).diagnosis.carcinoma
    assert sum(typed.composition.values()) == pytest.approx(100, abs=1e-4)
    assert 0 <= typed.high_grade_percent_min <= typed.high_grade_percent_max <= 100
    assert typed.area_mm2 <= sum(side**2 for *_, side in squares) / 1e6 + 1e-4
