"""The day's list, with a case of each kind."""

import shutil

import pytest

import gastropath
from browsers import click, eventually, one, texts
from builders import biopsy, result_of, suspected
from gastropath.batches.day_list import by_urgency
from gastropath.batches.triage import reasons_of
from gastropath.objects.files import read_objects
from gastropath.objects.geojson import to_geojson
from gastropath.sections.facts import BiopsyFacts

ROWS = [
    ("signed", "antrum", ""),
    ("<b>routine", "corpus", ""),
    ("failed", "antrum", ""),
    ("unsited", "antrm", ""),
    ("staged", "antrum", ""),
    ("small", "antrum", ""),
    ("large", "antrum", ""),
    ("large", "corpus", ""),
    ("colon", "", "colon"),
]


@pytest.fixture(scope="module")
def day(small_slide, finds, tmp_path_factory):
    """The cases named for a size were analysed with a model that finds carcinoma everywhere."""
    folder = tmp_path_factory.mktemp("day")
    out = folder / "out"

    def run(label, *cases):
        lines = [f"{r[0]},{n}.tif,{r[1]},{r[2]}" for n, r in enumerate(ROWS) if r[0] in cases]
        (folder / "cases.csv").write_text("\n".join(["case,slide,site,organ", *lines]))
        options = {"only": "lesions", "models": [finds[label]]}
        return gastropath.batch(folder / "cases.csv", out, **options)

    def edit(case, **options):
        objects = out / "cases" / case / "objects.geojson"
        gastropath.report(shutil.copy(objects, folder), objects.parent, **options)

    for number in range(len(ROWS)):
        shutil.copy(small_slide, folder / f"{number}.tif")
    (folder / "2.tif").write_bytes(b"")
    run("M", "small", "large")
    for file in out.glob("cases/*/objects*.geojson"):
        file.write_bytes(file.read_bytes() + b"\n")
    run("N", "signed", "staged")
    edit("signed", diagnosis="Chronic gastritis", sign="Reviewer")
    marked = BiopsyFacts(score_override=3, override_reason="Seen").metadata()
    graded = read_objects(objects := out / "cases/staged/objects.geojson")
    graded = [o.noted(marked) if o.name.startswith("Fragment") else o for o in graded]
    objects.write_bytes(to_geojson(graded))
    return out, run("N", *(row[0] for row in ROWS))


def test_the_urgent_case_comes_first_with_its_reason(day):
    groups = by_urgency(day[1])
    assert {urgency: [case.case for case in cases] for urgency, cases in groups.items()} == {
        "carcinoma": ["large", "small"],
        "high stage": ["staged"],
        "open question": ["unsited"],
        "failed": ["failed"],
        "routine": ["<b>routine"],
        "signed": ["signed"],
    }
    large, small = groups["carcinoma"]
    assert large.lesion_mm2 == pytest.approx(2 * small.lesion_mm2, abs=1e-3)
    assert small.reasons[0] == f"Suspected carcinoma, {small.lesion_mm2:.2f} mm², in Antrum."


def test_a_spot_that_does_not_count_is_a_question_and_no_carcinoma():
    result = result_of([*biopsy("A1"), suspected(0, 500, 90, 90, Isolated=1)])
    assert {reason.urgency for reason in reasons_of(result, [])} == {"open question"}


@pytest.mark.parametrize(
    ("staging", "urgency", "words"),
    [
        ({"stage": "I", "provisional": True, "why_provisional": ["Why"]}, "open question", "Why"),
        ({"stage": "IV", "provisional": True}, "high stage", "IV, provisional"),
        ({"stage_min": "II", "stage_max": "IV"}, "open question", "II to IV"),
    ],
)
def test_a_stage_in_doubt_is_neither_routine_nor_firm(staging, urgency, words):
    result = result_of(biopsy("A1"))
    result = result.model_copy(update={"olgim": result.olgim.model_copy(update=staging)})
    reasons = reasons_of(result, [])
    assert [reason.urgency for reason in reasons if words in reason.text] == [urgency]


def shown(browser):
    return texts(browser, "tr.case b")


def test_the_page_shows_stages_a_signed_case_a_failed_one_and_what_was_left_out(browser, day):
    browser.get((day[0] / "index.html").as_uri())
    assert shown(browser) == [
        "large",
        "small",
        "staged",
        "unsited",
        "failed",
        "<b>routine",
        "signed",
    ]
    assert "III to IV" in one(browser, "[data-case=staged] td:nth-child(4)").text
    assert "Chronic gastritis. Signed by Reviewer" in one(browser, "[data-case=signed]").text
    assert "2.tif" in one(browser, "[data-case=failed]").text
    assert "colon (colorectum)" in one(browser, "#left-out + p").text
    eventually(lambda: one(browser, "tr.case img").get_property("naturalWidth"))
    for link in browser.find_elements("css selector", "[data-case=large] a"):
        assert (day[0] / link.get_dom_attribute("href")).is_file()
    click(browser, ".masthead a")
    eventually(lambda: "gastropath audit" in one(browser, "body").text)


def test_the_page_is_searched_and_filtered_also_after_a_reload(browser, day):
    browser.get((day[0] / "index.html").as_uri())
    click(browser, "option[value=carcinoma]")
    assert shown(browser) == ["large", "small"]
    one(browser, "#search").send_keys("5.TIF")
    browser.refresh()
    assert (shown(browser), texts(browser, "#shown")) == (["small"], ["Showing 1 of 7."])
