import pytest

from builders import area, biopsy, case_of, flags, found, gland, result_of, suspected, sydney
from gastropath import GastropathError
from gastropath.rules import olgim
from gastropath.scoring.assess import assess

SHARE_FOR_SCORE = (0, 15, 45, 80)
GRID = """
0   I   II  II
I   I   II  III
II  II  III IV
III III IV  IV
"""
CELLS = [
    (antrum, corpus, stage)
    for antrum, row in enumerate(GRID.strip().splitlines())
    for corpus, stage in enumerate(row.split())
]


@pytest.mark.parametrize(("antrum", "corpus", "stage"), CELLS)
def test_every_cell_of_the_grid(antrum, corpus, stage):
    staged = result_of(sydney(SHARE_FOR_SCORE[antrum], None, None, SHARE_FOR_SCORE[corpus])).olgim
    assert (staged.antrum, staged.corpus, staged.stage) == (antrum, corpus, stage)
    assert staged.risk == ("high" if stage in ("III", "IV") else "low")


@pytest.mark.parametrize(
    ("percents", "scores", "stage", "by_percentages"),
    [
        ((0, 0, 0, 0, 0), (0, 0), "0", "0"),
        ((10, 0, 0, 0, 0), (1, 0), "I", "I"),
        ((35, 35, 5, 0, 0), (2, 0), "II", "I"),
        ((70, 65, 40, 20, 45), (3, 2), "IV", "III"),
    ],
)
def test_worked_cases(percents, scores, stage, by_percentages):
    result = result_of(sydney(*percents))
    assert ((result.olgim.antrum, result.olgim.corpus), result.olgim.stage) == (scores, stage)
    assert result_of(sydney(*percents), averaging="percentages").olgim.stage == by_percentages
    notice = flags(result, "averaging-rule")
    assert notice.endswith(f" {by_percentages}.") if by_percentages != stage else not notice


def test_a_missing_compartment_gives_a_range_and_no_stage():
    result = result_of(sydney(70, 70))
    staged = result.olgim
    assert (staged.antrum, staged.corpus, staged.stage, staged.risk) == (3, None, None, None)
    assert (staged.stage_min, staged.stage_max) == ("III", "IV")
    assert "corpus" in staged.reason
    assert "2 of the five" in flags(result, "few-sites")


@pytest.mark.parametrize(
    ("percent", "score"),
    [(0, 0), (0.999, 0), (1, 1), (30, 1), (30.001, 2), (60, 2), (60.001, 3), (100, 3)],
)
def test_score_edges(percent, score):
    assert olgim.biopsy_score(percent) == score


@pytest.mark.parametrize(("percent", "score"), [(1, 1), (30, 1), (31, 2), (60, 2), (61, 3)])
def test_edges_hold_when_summed_from_glands(percent, score):
    (only,) = result_of(biopsy("A1", percent)).biopsies
    assert (only.im_percent, only.im_score) == (percent, score)


@pytest.mark.parametrize(
    ("scores", "mean"), [((1, 2), 2), ((2, 3), 3), ((0, 0, 1), 1), ((1, 1, 2), 1), ((0, 0), 0)]
)
def test_compartments_round_half_up_and_never_to_zero(scores, mean):
    assert olgim.compartment_score([olgim.Graded(score) for score in scores]) == mean


@pytest.mark.parametrize(
    ("extra", "score"),
    [
        (gland(0, 900, True, 20), 0),
        (gland(0, 900, True, 20, call=0), 1),
        (gland(0, 900, True, 20, Reviewed=1), 1),
        (area(0, 900, 20, 20, "Gland: IM"), 1),
        (area(0, 900, 20, 20, "IM"), 1),
    ],
)
def test_a_trace_scores_only_when_a_pathologist_marked_it(extra, score):
    result = result_of([*biopsy("A1"), extra])
    assert result.biopsies[0].im_score == score
    assert bool(flags(result, "trace")) == (score == 0)


@pytest.mark.parametrize(
    ("classification", "glands", "percent"),
    [("IM", 100, 40), ("NG", 100, 0), ("GINL", 60, 0), ("Tumor", 60, 0), ("Ignore*", 60, 0)],
)
def test_annotations_outrank_the_model(classification, glands, percent):
    (only,) = result_of([*biopsy("A1", 20), area(0, 0, 1000, 100, classification)]).biopsies
    assert (only.glands, only.im_percent) == (glands, percent)


def test_suspected_glands_count_and_make_the_stage_provisional():
    result = result_of([*sydney(20, None, None, 0), suspected(0, 0, 1000, 100)])
    assert (result.biopsies[0].im_percent, result.olgim.provisional) == (20, True)
    assert not result_of(sydney(20, None, None, 0)).olgim.provisional


def test_artefact_leaves_the_figures_and_is_reported():
    (only,) = result_of([*biopsy("A1", 20), found(0, 0, 1000, 100, "Artefact")]).biopsies
    assert (only.glands, only.im_percent, only.artefact_percent, only.tissue_mm2) == (
        60,
        0,
        10,
        0.9,
    )


@pytest.mark.parametrize("glands", [0, 9])
def test_too_few_glands_give_no_score(glands):
    (only,) = result_of(biopsy("A1", glands=glands)).biopsies
    assert (only.im_score, only.im_percent) == (None, None)
    assert only.reason
    assert result_of(biopsy("A1", glands=10)).biopsies[0].im_score == 0


def test_glands_not_assessed_for_metaplasia_give_no_score():
    objects = [area(0, 0, 1000, 1000, name="A1"), *(gland(50 * n, 0, call=-1) for n in range(20))]
    (only,) = result_of(objects).biopsies
    assert (only.im_score, only.reason) == (None, "not analysed for metaplasia")


def test_share_by_count_is_offered_and_named_when_it_changes_the_stage():
    objects = [*sydney(0, None, None, 0), gland(0, 400, True, 500)]
    assert result_of(objects).olgim.stage == "II"
    assert flags(result_of(objects), "share-rule").endswith("would be 0.")
    assert result_of(objects, share_by="count").olgim.stage == "0"


def test_a_share_near_a_threshold_is_flagged_only_where_the_stage_would_change():
    assert "A1 would give stage II" in flags(result_of(sydney(28, None, None, 0)), "near-threshold")
    assert not flags(result_of(sydney(28, 10, 10, 0, 0)), "near-threshold")


def test_serial_sections_are_pooled_across_slides():
    result = result_of(biopsy("A1", 70) + biopsy("A2", 0, 2000), biopsy("a1 level 2", 10))
    assert [(b.name, b.fragments, b.im_percent) for b in result.biopsies] == [
        ("A1", 2, 40),
        ("A2", 1, 0),
    ]


def test_automatic_outlines_are_not_pooled_and_keep_their_own_figures():
    slides = (biopsy("Fragment 1", percent, site="antrum") for percent in (70, 10))
    measured = assess(case_of(*slides)).measured_slides()
    assert [slide.objects[0].measurements["IM %"] for slide in measured] == [70, 10]


def test_an_unknown_site_is_scored_but_not_staged():
    result = result_of(sydney(0, None, None, 0) + biopsy("Section", 90, 20000))
    assert (result.biopsies[-1].site, result.biopsies[-1].im_score) == (None, 3)
    assert result.olgim.stage == "0"


def test_a_gland_in_overlapping_biopsies_counts_once():
    result = result_of([*biopsy("A1"), area(500, 0, 1000, 1000, name="A2")])
    assert sum(b.glands or 0 for b in result.biopsies) == 100


def test_a_drawn_gland_replaces_the_models_under_it():
    (only,) = result_of([*biopsy("A1"), area(0, 0, 100, 50, "Gland: IM")]).biopsies
    assert (only.glands, only.im_percent) == (99, 2)


def test_an_override_sets_the_score_and_needs_a_reason():
    overridden = biopsy("A1", score_override=3, override_reason="Goblet cells missed")
    result = result_of(overridden + biopsy("C1", 0, 2000))
    assert (result.biopsies[0].computed_score, result.olgim.stage) == (0, "III")
    with pytest.raises(GastropathError, match="without a reason"):
        result_of(biopsy("A1", score_override=3))


def test_atrophy_gives_olga_on_the_same_grid():
    assert result_of(biopsy("A1", atrophy=3) + biopsy("C1", 0, 2000, atrophy=0)).olga.stage == "III"
    assert result_of(sydney(0, 0, 0, 0, 0)).olga.stage is None
