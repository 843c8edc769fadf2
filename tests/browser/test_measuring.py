"""Size and time: P10, P12 and P13. How near exposures come to their target is a benchmark."""

import pytest

from support.researcher import table

WATCH = """
window.log = [];
const note = (what) => log.push([what, performance.now()]);
const wrap = (owner, name) => {
  const original = owner[name];
  owner[name] = function (...given) { note(name); return original.apply(this, given); };
};
wrap(window, "fetch");
wrap(HTMLImageElement.prototype, "decode");
wrap(window, "createImageBitmap");
new MutationObserver((changes) => {
  for (const { target } of changes) {
    if (target.tagName === "IMG") note(target.classList.contains("shown") ? "on" : "off");
  }
}).observe(document, { subtree: true, attributeFilter: ["class"] });
window.shifts = 0;
new PerformanceObserver((list) => { shifts += list.getEntries().length; })
  .observe({ type: "layout-shift" });
"""
# Headless Chromium never hides a page, so the test says that it has.
HIDE = """hidden => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


def test_p10_on_a_slow_network_nothing_is_fetched_or_decoded_during_an_exposure(api, short, visit):
    me = visit(slug := short(3, task={"exposure_ms": 600}))
    me.page.add_init_script(WATCH)
    me.page.reload()
    network = me.at("title").page.context.new_cdp_session(me.page)
    network.send("Network.enable")
    network.send("Network.setCacheDisabled", {"cacheDisabled": True})
    slow = {"offline": False, "latency": 700, "downloadThroughput": 9000, "uploadThroughput": 9000}
    network.send("Network.emulateNetworkConditions", slow)
    me.begin().onset().page.evaluate("shifts = 0")
    for _ in range(2):
        me.onset().page.wait_for_selector(".stage img", state="hidden")
        me.rate(2)
    assert me.onset().page.evaluate("shifts") == 0
    log = me.rate(2).finish().page.evaluate("log")
    after_onsets = [log[at + 1] for at, (what, _) in enumerate(log) if what == "on"]
    assert [what for what, _ in after_onsets] == ["off"] * 3
    row = table(api, slug)[0]
    assert 600 - float(row["frame_ms"]) <= float(row["exposure_ms"])
    # Timed from the onset, not from the start of the download.
    answered = next(at for what, at in log if what == "fetch" and at > after_onsets[0][1])
    assert float(row["response_ms"]) <= answered - next(at for what, at in log if what == "on")


def test_p12_hiding_the_tab_ends_the_exposure_and_marks_the_trial(api, short, visit):
    me = visit(slug := short(1, task={"exposure_ms": 60_000})).begin().onset()
    me.page.wait_for_timeout(500)
    me.page.evaluate(HIDE, True)
    me.page.wait_for_timeout(1000)
    me.page.evaluate(HIDE, False)
    assert not me.page.is_visible(".stage img")
    me.rate(2).finish()
    (row,) = table(api, slug)
    assert row["interrupted"] == "TRUE"
    assert 500 <= float(row["exposure_ms"]) <= float(row["response_ms"]) - 1000


def test_p13_a_narrow_phone_records_the_size_that_fits(api, short, visit):
    me = visit(slug := short(1), "touch").consent().at("heading_questions").press("continue")
    me.use(".adjust input")
    per_cm = me.page.locator(".card").bounding_box()["width"] / 5.398
    me.press("calibrated").at("heading_instructions").press("continue").onset()
    assert me.page.locator(".stage img").evaluate("image => image.width") == 360
    me.rate(2).finish()
    (row,) = table(api, slug)
    assert float(row["size_cm"]) == pytest.approx(360 / per_cm, abs=0.01)
    assert (row["size_px"], row["calibrated"]) == ("1080", "TRUE")


def test_p13_the_image_keeps_its_true_size_when_the_zoom_changes(api, short, visit):
    me = visit(slug := short(), viewport={"width": 1400, "height": 900}).consent()
    me.at("heading_questions").press("continue").press("calibrated")
    me.at("heading_instructions").press("continue").onset()
    zoomed = {"width": 1120, "height": 720, "deviceScaleFactor": 1.25, "mobile": False}
    me.page.context.new_cdp_session(me.page).send("Emulation.setDeviceMetricsOverride", zoomed)
    me.rate(2).onset()
    assert me.page.locator(".stage img").evaluate("image => image.width") == 380 / 1.25
    me.rate(2).finish()
    assert [(row["size_cm"], row["size_px"]) for row in table(api, slug)] == [("10", "380")] * 2
