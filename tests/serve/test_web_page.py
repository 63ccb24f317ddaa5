"""The web page, in headless browsers."""

import os
import shutil
import sys

import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

from recordings import write_wav
from served import wait_for
from support.pictures import CAT, in_base64


def programs(*names):
    found = [shutil.which(name) for name in names]
    if not all(found):
        pytest.skip(f"needs {' and '.join(names)} on PATH")
    return found


def open_chromium(downloads, microphone):
    options = webdriver.ChromeOptions()
    options.binary_location, driver = programs("chromium", "chromedriver")
    fakes = [
        "use-fake-ui-for-media-stream",
        "use-fake-device-for-media-stream",
        f"use-file-for-fake-audio-capture={microphone}",
    ]
    for flag in ["headless", "no-sandbox", "disable-background-networking", *fakes]:
        options.add_argument(f"--{flag}")
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def open_firefox(downloads, _):
    options = webdriver.FirefoxOptions()
    options.binary_location, driver = programs("firefox", "geckodriver")
    options.add_argument("--headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    # Mozilla's build does not look in the environment for its libraries.
    environment = os.environ | {"LD_LIBRARY_PATH": f"{sys.prefix}/lib"}
    return webdriver.Firefox(options, webdriver.FirefoxService(driver, env=environment))


class Page:
    def __init__(self, browser, downloads):
        self.browser, self.downloads = browser, downloads

    def open(self, server):
        self.browser.get(server.url)
        self.await_text("#devices", "cpu")

    def __getitem__(self, selector):
        return wait_for(lambda: self.browser.find_elements("css selector", selector), 30)[0]

    def await_text(self, selector, text):
        wait_for(lambda: text in self[selector].text, 60)

    def press(self, key):
        self.browser.switch_to.active_element.send_keys(key)

    def drop(self, path):
        self["#file"].send_keys(str(path))


@pytest.fixture(scope="module", params=[open_chromium, open_firefox], ids=["chromium", "firefox"])
def page(request, tmp_path_factory, samples):
    folder = tmp_path_factory.mktemp("browser")
    write_wav(folder / "microphone.wav", samples)
    with request.param(folder, folder / "microphone.wav") as browser:
        browser.set_window_size(1200, 800)
        yield Page(browser, folder)


def test_a_file_gives_words_to_hear_and_subtitles(page, server, kitchen):
    page.open(server)
    page.drop(kitchen)
    page.await_text("#status", "of English in")
    assert "kitchen lights" in page["#transcript"].text
    page.await_text("#speed", "real time")

    page["#transcript .word"].click()
    page.press(Keys.END)
    page.press(Keys.ENTER)
    page.await_text(".word.playing", "morning")
    assert page["#player"].get_property("currentTime") > 6

    page["#download-srt"].click()
    saved = page.downloads / "kitchen.srt"
    assert wait_for(lambda: saved.exists() and saved.read_text(), 30).startswith("1\n00:00:0")
    loaded = page.browser.execute_script("return performance.getEntriesByType('resource').map(each => each.name)")
    assert all(address.removeprefix("blob:").startswith(server.url) for address in loaded)


def test_corrections_outlast_a_reload_and_reach_the_subtitles(page, server, kitchen, tmp_path):
    page.open(server)
    page.drop(shutil.copy(kitchen, tmp_path / "corrected.flac"))
    page.await_text("#status", "of English in")
    page["#correct"].click()
    page[".field"].click()
    page[".field"].send_keys(Keys.CONTROL, "a")
    page[".field"].send_keys("Turn on the <b>attic lights.")

    page.browser.refresh()
    page.await_text("#transcript", "<b>attic lights.")
    wait_for(lambda: page["#player"].is_displayed())
    page.drop(kitchen)
    page.browser.switch_to.alert.dismiss()
    page["#download-vtt"].click()
    saved = page.downloads / "corrected.vtt"
    assert "the &lt;b&gt;attic lights." in wait_for(lambda: saved.exists() and saved.read_text(), 30).replace("\n", " ")


def test_speakers_are_shown(page, server, interview):
    page.open(server)
    page["details + details summary"].click()
    page["#diarize"].click()
    page.drop(interview)
    page.await_text("#transcript p:nth-child(2) b", "B")


def test_only_what_the_model_can_do_is_offered(page, server, parakeet):
    def count_languages():
        return len(page.browser.find_elements("css selector", "#language option"))

    page.open(server)
    wait_for(lambda: count_languages() == 100)
    page["#translate"].click()
    page['#language [value="de"]'].click()
    page['#model [value="parakeet"]'].click()
    wait_for(lambda: count_languages() == 26)
    assert page["#language"].get_property("value") == "de"
    assert not page["#translate"].is_enabled() and not page["#translate"].is_selected()


def test_names_reach_the_transcript(page, server, kitchen):
    page.open(server)
    page["summary"].click()
    page["#names"].send_keys("<b>Zorblat\n\n SISTER \n")
    page.drop(kitchen)
    page.await_text("#transcript", "SISTER")
    page.browser.refresh()
    assert "Zorblat" in wait_for(lambda: page["#names"].get_property("value"))
    page.browser.execute_script("localStorage.clear()")


def test_a_bad_file_shows_its_name_as_text(page, server, tmp_path):
    (tmp_path / "<b>notes.wav").write_text("Not audio.")
    page.open(server)
    page.drop(tmp_path / "<b>notes.wav")
    page.await_text("#error", "<b>notes.wav")


def test_words_appear_while_recording(page, server):
    if page.browser.name == "firefox":
        pytest.skip("Firefox cannot play a file as its microphone")
    page.open(server)
    page["#record"].click()
    page.await_text("#transcript", "timer")
    assert page["#record"].text == "Stop"
    page["#record"].click()
    page.await_text("#status", "recording.wav: ")
    assert "timer" in page["#transcript"].text


def test_models_are_managed_by_keyboard(page, hub, start):
    server = start()
    page.open(server)
    page['[aria-label="Download Whisper-Tiny"]'].send_keys(Keys.ENTER)
    page.await_text("#models", "MB on disk")
    page.press(Keys.ENTER)
    page.await_text("#models", "Loaded on cpu")
    assert server.loaded_models() == ["Whisper-Tiny"]
    page.press(Keys.ENTER)
    wait_for(lambda: server.loaded_models() == [])


def test_chat_by_keyboard(page, chat_server):
    page.open(chat_server)
    page["#transcribe-tab"].send_keys(Keys.ARROW_RIGHT)
    page["#question"].send_keys("<b>What is the capital of France?</b>", Keys.ENTER)
    page.await_text("#chat-status", "tokens a second")
    assert page[".user"].text.startswith("<b>What") and page[".assistant"].text
    page["#chat-clear"].click()
    assert page["#messages"].text == ""


DROP = """
const [content, name] = arguments;
const dataTransfer = new DataTransfer();
dataTransfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name, { type: "image/png" }));
document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
"""


def test_a_dropped_image_goes_with_the_next_question(page, vision_server):
    page.open(vision_server)
    page.browser.execute_script(DROP, in_base64(b"Not a picture."), "notes.png")
    page["#pictures img"]
    page["#question"].send_keys("What animal is this?", Keys.ENTER)
    page.await_text("#chat-error", "not a JPEG, PNG or WebP")
    page["#pictures button"].click()

    page.browser.execute_script(DROP, in_base64(CAT.read_bytes()), "cat.png")
    wait_for(lambda: page["#pictures img"].get_property("naturalWidth") == 451, 30)
    page["#question"].send_keys(Keys.ENTER)
    page.await_text("#chat-status", "First word after")
    assert page[".user img"].get_attribute("alt") == "cat.png" and page[".assistant"].text


def test_the_page_asks_for_the_key(page, start):
    page.browser.get(start("--api-key", "sesame").url)
    page["#key-dialog[open] input"].send_keys("wrong", Keys.ENTER)
    page.await_text("#key-error", "wrong")
    page["#key"].clear()
    page["#key"].send_keys("sesame", Keys.ENTER)
    page.await_text("#devices", "cpu")


def test_it_fits_a_phone(page, server, kitchen):
    if page.browser.name == "firefox":
        pytest.skip("Firefox has no window as narrow as a phone")
    phone = {"width": 360, "height": 740, "deviceScaleFactor": 2, "mobile": True}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    page.open(server)
    page.drop(kitchen)
    page.await_text("#status", "of English in")
    width = page.browser.execute_script("return document.documentElement.scrollWidth")
    page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert width == 360
