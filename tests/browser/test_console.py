"""A researcher who uses only the browser."""

import json
import tomllib

import pytest
from PIL import Image
from playwright.sync_api import expect
from skimage import data as samples

from support import chromium, networks, researcher
from support.files import folder_of, jpeg, rows_of, saved, unzip, zip_of
from support.researcher import items, ok, status
from support.visitor import Visitor


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def accessible(page, ready):
    page.wait_for_selector(ready)
    assert not chromium.serious_violations(page)


def downloaded(page):
    with page.expect_download() as download:
        follow(page, "Download")
    return unzip(download.value.path().read_bytes())


def test_from_a_folder_to_a_study_a_participant_a_report_and_an_export(
    console, api, new_page, name, tmp_path
):
    page = console
    files = {
        f"{group}/{n}.jpg": jpeg((name, group, n)) for group in ("Real", "<b>gan") for n in range(2)
    }
    folder = folder_of(
        tmp_path / name, files | {"controls/c.jpg": jpeg(name), "Real/notes.txt": "hi"}
    )
    page.set_input_files("[webkitdirectory]", folder)
    accessible(page, "text=5 added, 0 already there, 1 refused.")
    expect(page.get_by_role("row", name="Real/notes.txt")).to_contain_text("not a JPEG")
    follow(page, f"Open {name}")
    page.get_by_label("Use these items to").select_option("study")
    press(page, "Go")
    page.get_by_label("Short name").fill("Not A Slug")
    page.get_by_label("Contact").fill("Lab <lab@example.org>")
    page.locator("fieldset", has_text="Controls").get_by_label("Truth").select_option("real")
    press(page, "Create the draft")
    accessible(page, ".problem >> text=slug:")
    page.get_by_label("Short name").fill(name)
    with page.expect_download() as download:
        press(page, "Save as a study file")
    written = tomllib.loads(text := download.value.path().read_text())
    assert written["groups"] == {
        "Real": {"truth": "real", "per_participant": 2},
        "<b>gan": {"truth": "synthetic", "per_participant": 2},
    }
    (tmp_path / "s.toml").write_text("calibrate = false\n" + text.replace("600", "40"))
    page.get_by_label("Or load a study file").set_input_files(tmp_path / "s.toml")
    expect(page.get_by_label("Participants wanted")).to_have_value("40")
    press(page, "Create the draft")
    accessible(page, "text=What might give a group away")
    press(page, "Open the study")
    press(page, "Yes, open the study")
    page.wait_for_selector("text=Nobody has started yet")

    me = Visitor(new_page())
    me.page.goto(page.get_by_label("For participants").input_value())
    me.consent().at("heading_questions").press("continue").at("heading_instructions").press(
        "continue"
    )
    page.get_by_role("cell", name="Under way").wait_for()
    me.rate(1, 2, 3, 2, 1).finish()
    accessible(page, "text=1 of 40 have finished")
    press(page, "Exclude")
    page.get_by_label("Reason").fill("A colleague")
    page.keyboard.press("Enter")
    press(page, "Include")
    page.wait_for_selector("text=1 of 40 have finished")
    page.get_by_label("cnn").check()
    press(page, "Make the report")
    page.frame_locator("iframe").get_by_text("1 of 1 participants were kept").wait_for()
    page.frame_locator("iframe").get_by_text("Models as observers").wait_for()
    follow(page, "Open the study")
    press(page, "Export the data")
    assert len(rows_of(downloaded(page)["data/table-trials_data.csv"])) == 5

    page.goto(page.url.split("#")[0] + f"#/collections/{name}")
    press(page, "Delete")
    press(page, "Yes, delete")
    page.wait_for_selector(f"text=These studies depend on the images of {name}")
    assert status(api, name)["finished"] == 1


def test_from_a_zip_to_mining_review_and_an_export(console, api, name):
    page = console
    networks.register(api, name, "detector")
    photos = {f"{n}.png": Image.fromarray(samples.coffee()[n * 9 :]) for n in range(4)}
    for photo in photos.values():
        photo.paste((255, 0, 0), (500, 300, 600, 400))
    content = zip_of({file: saved(photo, "PNG") for file, photo in photos.items()})
    page.evaluate(
        """([name, bytes]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([Uint8Array.fromHex(bytes)], name));
            document.querySelector(".drop").dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }""",
        [f"{name}.zip", content.hex()],
    )
    follow(page, f"Open {name}")
    page.get_by_label("Use these items to").select_option("mine")
    press(page, "Go")
    page.get_by_label("New collection").fill(crops := f"{name}-crops")
    page.get_by_text("More settings").click()
    page.get_by_label("Detectors").fill(name)
    accessible(page, "form")
    press(page, "Start")
    follow(page, f"Open {crops}")
    accessible(page, "text=4 of 4 items")

    for key in ("a", "r", "f", "z", "ArrowRight", "Space", "t"):
        page.keyboard.press(key)
    page.get_by_role("dialog").get_by_role("textbox").fill("Cup")
    page.keyboard.press("Enter")
    expect(page.locator(".grid span")).to_have_text(["accepted", "rejected", "", "cup"])
    page.get_by_role("option", name="cup").click()
    accessible(page, ".photo .box:not([hidden])")
    page.keyboard.press("Escape")
    press(page, "Export")
    rows = rows_of(downloaded(page)["metadata.csv"])
    assert [(row["review_verdict"], row["review_tags"]) for row in rows] == [
        ("accepted", ""),
        ("", ""),
        ("", "cup"),
    ]
    follow(page, "Jobs")
    accessible(page, "text=CPU (ONNX Runtime)")


def test_three_clicks_mark_a_simulacrum_and_show_its_crop(console, api, name):
    researcher.upload(api, name, {"a.png": saved(Image.fromarray(samples.coffee()), "PNG")})
    console.goto(console.url.split("#")[0] + f"#/collections/{name}")
    console.locator(".grid > div").click()
    for x, y in ((200, 100), (300, 100), (250, 200)):
        console.get_by_alt_text("a.png").click(position={"x": x, "y": y})
    expect(console.get_by_alt_text("The aligned crop")).to_have_js_property("naturalWidth", 200)
    assert abs(float(items(api, name)["a.png"]["attributes"]["mouth_y"]) - 200) <= 1


@pytest.mark.long
def test_every_example_and_job_form_opens_and_keeps_its_values(console, api, faces):
    site = console.url.split("#")[0]
    for example in ok(api.get("/v1/study-examples")):
        console.goto(site + "#/studies")
        follow(console, "New study")
        file = {
            "name": "s.toml",
            "mimeType": "text/plain",
            "buffer": api.post("/v1/study-files", json=example["values"]).content,
        }
        console.get_by_label("Or load a study file").set_input_files(file)
        expect(console.get_by_label("Short name")).to_have_value(example["values"]["slug"])
        with console.expect_download() as download:
            press(console, "Save as a study file")
        again = api.post("/v1/study-files/values", content=download.value.path().read_bytes())
        assert ok(again) == ok(api.post("/v1/study-files/values", content=file["buffer"]))
    follow(console, "Jobs")
    console.wait_for_selector("text=Start a job")
    for title in console.locator("a[href^='#/new-job']").all_inner_texts():
        follow(console, title)
        accessible(console, "button >> text=Start")
        follow(console, "Jobs")
    for place, ready in (
        ("#/models", "text=Your models"),
        ("#/import", "form"),
        ("docs", "text=POST /v1/jobs"),
    ):
        console.goto(site + place)
        accessible(console, ready)


def test_a_key_made_in_the_console_signs_in_until_it_is_revoked(console, server, new_page, name):
    follow(console, "Keys")
    console.get_by_label("Whose it is").fill(name)
    press(console, "Make a key")
    secret = console.get_by_role("textbox", name="Key").input_value()
    press(console, "Close")
    other, hosts = new_page(), set()
    other.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    other.goto(server.url)
    accessible(other, "text=Your researcher's key")
    other.get_by_label("Your researcher's key").fill(secret)
    other.keyboard.press("Enter")
    other.wait_for_selector("text=Your collections")
    (cookie,) = other.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Strict")
    assert secret not in json.dumps(other.context.storage_state())
    console.get_by_role("row", name=name).get_by_role("button").click()
    press(console, "Yes, revoke")
    expect(console.get_by_role("row", name=name)).to_have_count(0)
    follow(other, "Studies")
    other.wait_for_selector("text=Your researcher's key")
    assert hosts == {server.url.split("/")[2]}
