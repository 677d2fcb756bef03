"""Giving verdicts, on the page as a file and as it is served."""

import json
import shutil
from contextlib import ExitStack

import pytest

from browsers import click, eventually, one, texts
from gastropath.audits.review_server import serving


class Worklist:
    def __init__(self, browser, address, out, rerun):
        self.browser, self.address, self.out, self.rerun = browser, address, out, rerun
        browser.get(address)

    def card(self, case):
        cards = self.browser.find_elements("css selector", ".case")
        return next(card for card in cards if one(card, "summary b").text == case)

    def name(self, name):
        field = one(self.browser, "#reviewer")
        field.clear()
        field.send_keys(name)
        click(self.browser, "#start")

    def give(self, case, label):
        click(self.card(case), f"button[value={label}]")

    def comment(self, case, text):
        one(self.card(case), "textarea").send_keys(text)

    def form(self, case):
        pressed = texts(self.card(case), "[aria-pressed=true] b")
        return "".join(pressed), one(self.card(case), "textarea").get_property("value")

    def stored(self):
        """The audit's cases, once the verdicts have been stored in the page's own way."""
        if self.address.startswith("file:"):
            click(self.browser, "#save")
            saved = eventually(lambda: next(self.browser.downloads.glob("*.json"), None))
            eventually(lambda: saved.read_bytes().endswith(b"}"))
            shutil.move(saved, self.out / f"from a colleague {len(list(self.out.iterdir()))}.json")
        else:
            eventually(lambda: "All are stored" in one(self.browser, "#status").text)
        return {case.case: case for case in self.rerun().cases}


@pytest.fixture(params=["file", "served"])
def page(request, browser, reading, tmp_path):
    out = tmp_path / "out"
    with ExitStack() as stack:
        address = (out / "report.html").as_uri()
        if request.param == "served":
            address = stack.enter_context(serving(out))
        yield Worklist(browser, address, out, reading)


def said(case):
    return [(entry.reviewer, entry.verdict, entry.comment) for entry in case.verdicts]


def test_back_after_a_rerun_puts_no_verdict_into_another_cases_form(page):
    page.name("AB")
    page.give("1", "N")
    page.comment("1", "Reactive")
    page.stored()
    click(page.browser, ".masthead a")
    eventually(lambda: page.browser.title == "The day's list")
    page.browser.back()
    eventually(lambda: page.form("2") == ("", ""))
    page.browser.refresh()
    assert texts(page.browser, ".case > summary > b:first-child") == ["2", "1"]
    click(page.card("1"), "summary")
    eventually(lambda: page.form("1") == ("N", "Reactive"))
    assert page.form("2") == ("", "")
    assert texts(page.browser, "legend") == ["Your verdict on 2", "Your verdict on 1"]


def test_the_name_outlasts_a_reload_and_its_correction_reaches_earlier_verdicts(page):
    assert not one(page.card("1"), "textarea").is_enabled()
    page.name("Reviwer")
    page.give("1", "M")
    page.stored()
    page.browser.refresh()
    page.comment("2", "Typed")
    assert texts(page.browser, "#name") == ["Reviwer"]
    click(page.browser, "#correct")
    page.name("Reviewer")
    cases = page.stored()
    assert said(cases["1"]) == [("Reviewer", "M", "")]
    assert said(cases["2"]) == [("Reviewer", None, "Typed")]
    assert not cases["2"].settled


def test_a_second_tab_adds_to_the_first_and_a_verdict_can_be_withdrawn(page):
    page.name("AB")
    first = page.browser.current_window_handle
    page.browser.switch_to.new_window("tab")
    second = page.browser.current_window_handle
    page.browser.get(page.address)
    page.browser.switch_to.window(first)
    page.give("1", "M")
    page.give("2", "D")
    page.browser.switch_to.window(second)
    eventually(lambda: page.form("2") == ("D", ""))
    page.comment("1", "Signet-ring cells")
    assert [said(case) for case in page.stored().values()] == [
        [("AB", "M", "Signet-ring cells")],
        [("AB", "D", "")],
    ]
    click(page.card("2"), ".withdraw")
    withdrawn = page.stored()["2"]
    assert (withdrawn.verdicts, withdrawn.verdict, withdrawn.settled) == ([], None, False)


def test_a_later_n_hides_no_m_and_a_confirmed_miss_stands_out(page):
    page.name("AB")
    page.give("1", "M")
    page.give("2", "N")
    confirmed, dismissed = (one(page.card(case), "output") for case in "12")
    assert confirmed.text.lower().startswith("miss confirmed: m")
    assert dismissed.text.lower().startswith("diagnosis upheld: n")
    colour = "background-color"
    assert confirmed.value_of_css_property(colour) != dismissed.value_of_css_property(colour)
    click(page.browser, "#leave")
    page.name("CD")
    assert page.form("1") == ("", "")
    page.give("1", "N")
    assert confirmed.text.lower().startswith("reviewers disagree: m, n")
    disputed = page.stored()["1"]
    assert (disputed.verdict.verdict, disputed.outcome) == ("M", "reviewers disagree")
    assert "AB (M), CD (N)" in (page.out / "worklist.csv").read_text("utf-8")


def test_dates_are_local_and_users_text_stays_text(browser, reading, tmp_path):
    entry = {"case": "2", "organ": "stomach", "verdict": "M", "reviewer": "<b>R"}
    entry |= {"time": "2026-03-02T23:30:00Z", "comment": "</script><i>x"}
    (tmp_path / "out/old.json").write_text(json.dumps({"verdicts": [entry]}))
    reading()
    browser.get((tmp_path / "out/report.html").as_uri())
    assert texts(browser, ".entries li") == [
        "Verdict M by <b>R, 2026-03-03 08:30, before the classes or slides changed. </script><i>x"
    ]
    assert "Gastritis <i>" in one(browser, "body").text


def test_a_finding_says_what_was_seen_and_its_evidence_enlarges(page):
    assert "Suspected carcinoma, 0." in one(page.card("1"), ".seen").text
    small = one(page.card("1"), "figure img")
    click(page.card("1"), "figure button")
    large = one(page.browser, "#enlarged img")
    assert large.size["height"] > 2 * small.size["height"]
    assert one(page.browser, "#enlarged figcaption").text.startswith("S1: Suspected carcinoma")
    click(page.browser, "#enlarged .show-heat")
    assert large.is_displayed() and not one(page.browser, "#enlarged .heat").is_displayed()


def test_the_list_the_reports_and_the_second_reading_link_to_each_other(page):
    def follow(text):
        eventually(lambda: page.browser.find_element("link text", text)).click()

    click(page.card("2"), "a")
    follow("Day's list")
    eventually(lambda: texts(page.browser, ".linked b") == ["2"])
    click(page.browser, ".linked a b")
    follow("Second reading")
    eventually(lambda: page.browser.current_url == f"{page.address}#2")


def test_verdicts_that_an_earlier_release_left_in_the_browser_are_kept(browser, reading, tmp_path):
    page = Worklist(browser, (tmp_path / "out/report.html").as_uri(), tmp_path / "out", reading)
    leave = """const given = {...facts.cases[0], verdict: "M", comment: "", reviewer: "AB",
        time: new Date().toISOString()};
    localStorage.setItem(`gastropath verdicts ${location.pathname}`, JSON.stringify({a: {given}}));
    """
    browser.execute_script("const facts = JSON.parse(arguments[0]);" + leave, _facts(browser))
    browser.refresh()
    assert page.stored()["1"].outcome == "miss confirmed"


def _facts(browser):
    return one(browser, "#facts").get_attribute("textContent")


def test_a_verdict_given_after_a_kill_is_stored_on_the_next_start(
    browser, serve, reading, tmp_path
):
    process, address = serve()
    page = Worklist(browser, address, tmp_path / "out", reading)
    page.name("AB")
    page.give("1", "M")
    eventually(lambda: "All are stored" in one(browser, "#status").text)
    process.kill()
    process.wait()
    page.give("2", "D")
    eventually(lambda: "Gastropath has stopped" in one(browser, "#status").text)
    browser.get(serve()[1])
    assert [case.verdict.verdict for case in page.stored().values()] == ["M", "D"]
