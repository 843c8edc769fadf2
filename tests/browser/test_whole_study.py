import pytest

from support import chromium
from support.researcher import ok, open_study, status, table

RATINGS = [None, 4, 1, 2, 3, 5, 6, 7] * 4 + [4, 4]
STRATEGY = '=1+1 "eyes",\nשמש <script>alert(1)</script>'


@pytest.mark.parametrize("by", ["mouse", "touch", "keyboard"])
def test_the_papers_study_from_briefing_to_code(api, faces, name, visit, by):
    """With P9, P14, and P17's person at a keyboard."""
    me = visit(open_study(api, name, completion_code="WELL-DONE"), by).consent()
    me.page.fill("[name=age]", "34")
    me.use("[name=gender][value=female]", "Space")
    me.page.select_option("[name=country]", "CH")
    me.use("[name=face_skill][value='1']", "Space")
    me.press("continue").at("heading_calibrate").press("smaller").press("calibrated")
    me.at("heading_instructions").press("continue").rate(*[3] * 6, *RATINGS)
    me.at("heading_after").page.fill("textarea", STRATEGY)
    assert "WELL-DONE" in me.finish().text

    trials = table(api, name)
    assert [row["rating"] for row in trials] == [str(rating or "") for rating in RATINGS]
    assert {(row["input"], row["calibrated"], row["interrupted"]) for row in trials} == {
        (by, "TRUE", "FALSE")
    }
    (person,) = table(api, name, "participants")
    asked = ("age", "gender", "country", "face_skill", "deepfake_familiarity", "scripted")
    assert [person[key] for key in asked] == ["34", "female", "CH", "1", "", "FALSE"]
    assert person["strategy"] == "'" + STRATEGY


@pytest.mark.parametrize(("language", "by"), [("de", "touch"), ("fr", "mouse")])
def test_every_screen_is_accessible_and_in_the_browsers_language(api, short, visit, language, by):
    slug = short(1, warmup={"practice/000.jpg": "real"})
    texts = ok(api.get(f"/v1/studies/{slug}/protocol"))["texts"]
    me = visit(slug, by, locale=f"{language}-CH")

    def check(screen):
        me.at(screen)
        assert not chromium.serious_violations(me.page), screen
        shown = me.page.eval_on_selector_all(
            "[data-text]", "all => all.map(e => [e.dataset.text, e.textContent])"
        )
        assert all(texts[language][key] == text for key, text in shown)
        assert me.page.evaluate("document.body.scrollWidth") <= me.page.viewport_size["width"]
        return me

    check("title").consent()
    check("heading_questions").press("continue")
    check("heading_calibrate").press("skip")
    check("heading_instructions").press("continue").onset()
    check("task").rate(2)
    check("heading_main").rate(2)
    check("heading_after").press("continue")
    check("heading_consent").press("consent_yes")
    check("heading_done")


def test_switching_language_keeps_what_was_typed_and_is_recorded(api, short, visit):
    me = visit(slug := short(1)).consent()
    me.page.fill("[name=age]", "40")
    me.page.select_option("[name=country]", "DE")
    me.page.select_option("#language", "it")
    assert me.page.inner_text("[name=country] :checked") == "Germania"
    me.press("continue").press("skip").at("heading_instructions").press("continue").rate(1).finish()
    (person,) = table(api, slug, "participants")
    assert (person["language"], person["age"], person["country"]) == ("it", "40", "DE")


def test_nothing_is_stored_anywhere_before_consent(api, short, visit):
    me = visit(slug := short()).press("start")
    assert "tick the box" in me.text
    assert "Nothing has been stored" in me.press("decline").text
    assert me.page.evaluate("localStorage.length + sessionStorage.length") == 0
    assert not me.page.context.cookies()
    assert status(api, slug)["started"] == 0


def test_a_child_is_thanked_and_deleted_but_a_typo_is_asked_about(api, short, visit):
    me = visit(slug := short()).consent()
    me.page.fill("[name=age]", "2.5")
    assert "whole number" in me.press("continue").text
    me.page.fill("[name=age]", "16")
    me.page.wait_for_timeout(600)
    assert "18 or over" in me.press("continue").at("heading_done").text
    assert status(api, slug)["erased"] == {"under_18": 1}


def test_a_participant_withdraws_during_the_task_or_later_with_the_code(api, short, visit):
    early = visit(slug := short()).begin().rate(1).onset()
    early.use("#withdraw")
    assert "deleted" in early.press("withdraw_yes").at("heading_done").text
    code = visit(slug).begin().rate(1, 2).finish().page.inner_text("#withdrawal_code")
    later = visit(f"{slug}?withdraw")
    later.page.fill("#code", "WRONG")
    later.press("withdraw_yes").page.wait_for_selector("[data-text=bad_code]")
    later.page.fill("#code", f" {code.lower()} ")
    later.page.wait_for_timeout(600)
    later.press("withdraw_yes").at("heading_done")
    assert status(api, slug)["erased"] == {"withdrew": 2}


def test_a_studys_own_words_stay_text(short, visit):
    words = "<img src=x onerror=alert(1)> & <b>"
    me = visit(short(contact=words, texts={"en": {"purpose": words}})).at("title")
    assert me.text.count(words) == 2


def test_buttons_then_confidence_with_feedback_in_the_warm_up(api, short, visit):
    task = {"response": "buttons", "confidence_levels": 5, "feedback": True}
    slug = short(1, task=task, warmup={"practice/000.jpg": "synthetic"})
    me = visit(slug, "keyboard").begin()
    for answer, confidence in (("ArrowLeft", "2"), ("ArrowRight", "5")):
        me.page.wait_for_selector(".choices:not([inert])")
        for key in (answer, "Enter"):
            me.page.keyboard.press(key)
        me.page.wait_for_selector("[data-text=confidence]")
        assert not chromium.serious_violations(me.page)
        for key in (confidence, "Enter"):
            me.page.keyboard.press(key)
        if confidence == "2":
            me.page.wait_for_selector("[data-text=feedback_synthetic]")
            me.press("next").press("continue")
    me.finish()
    rows = table(api, slug, "warmup") + table(api, slug)
    assert [(row["rating"], row["confidence"]) for row in rows] == [("0", "2"), ("1", "5")]


def test_ten_can_be_typed_and_the_middle_chosen_with_space(api, short, visit):
    me = visit(slug := short(task={"scale": {"min": 0, "max": 10}, "exposure_ms": 0}), "keyboard")
    me.begin().rate(10).onset().page.keyboard.press("Space")
    me.rate(None).finish()
    assert [row["rating"] for row in table(api, slug)] == ["10", "5"]
