"""The web page, in real Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.pdfs import HEIGHT, WIDTH, Text, make_pdf, paragraph

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
MARKUP = '<img src=x onerror="document.title=1">'
FACT = "The heron permit costs forty pounds a year."
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""

expect.set_options(timeout=40_000)


@pytest.fixture
def page(service):
    """Per test, since Playwright keeps an event loop running in this thread while it is open."""
    found = shutil.which("chromium") or shutil.which("chromium-browser")
    chromium = os.environ.get("DOCMILL_TEST_CHROMIUM") or found
    if not (chromium or os.environ.get("CI")):
        pytest.skip("Chromium is not installed.")
    assert chromium, "Install Chromium, or name its program in DOCMILL_TEST_CHROMIUM."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page, requested, errors = browser.new_page(), [], []
        page.on("request", lambda request: requested.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        browser.close()
    assert not errors
    assert all(url.removeprefix("blob:").startswith(f"{service.url}/") for url in requested)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).press("Enter")


def look_for(page, words, button):
    page.locator("nav").get_by_text("Search").click()
    page.get_by_role("searchbox").fill(words)
    page.get_by_role("search").get_by_role("button", name=button).press("Enter")


def test_from_an_upload_to_its_highlighted_citation(site, service, page):
    service.start_worker()
    page.goto(f"{service.url}/#key={service.key(write=True)}")
    expect(page.locator("#drop")).to_be_visible()
    assert page.url == f"{service.url}/"

    pdf = make_pdf(paragraph(), [Text("Permits", y=470, size=18, bold=True), Text(FACT, y=500)])
    with site.embedder._lock:  # holds the documents at the embedding stage
        chosen = {"name": "permits.pdf", "mimeType": "application/pdf", "buffer": pdf}
        page.locator("#files").set_input_files(chosen)
        page.evaluate(DROP, [f"{MARKUP}.txt", f"Otters write {MARKUP} here."])
        expect(page.get_by_role("progressbar")).to_have_count(2)
        expect(page.locator("#document-list")).to_contain_text("Processing")
    expect(page.get_by_text("Searchable", exact=True)).to_have_count(2)
    expect(page.get_by_role("link", name="Prefect run")).to_have_count(2)

    press(page, "permits.pdf")
    expect(page.get_by_alt_text("Page 1")).to_be_visible()
    page.locator("#blocks").get_by_text(FACT).click()
    expect(page.get_by_alt_text("Page 2")).to_be_visible()

    look_for(page, "otters write", "Search")
    expect(page.locator("#results .block").first).to_contain_text(f"{MARKUP}.txt")
    expect(page.locator("#viewer .cited")).to_contain_text(f"Otters write {MARKUP} here.")
    assert page.locator("main img").count() == 0

    look_for(page, "How many pounds a year does the heron permit cost?", "Ask")
    expect(page.locator(".answer")).to_contain_text(FACT)
    expect(page.get_by_alt_text("Page 2")).to_be_visible()
    press(page, "Previous page")
    expect(page.locator(".highlight")).to_have_count(0)
    press(page, "Citation [1]")
    mark = page.locator(".highlight").last.bounding_box()
    sheet = page.get_by_alt_text("Page 2").bounding_box()
    left = (mark["x"] - sheet["x"]) / sheet["width"] * WIDTH
    bottom = (mark["y"] + mark["height"] - sheet["y"]) / sheet["height"] * HEIGHT
    assert (left, bottom) == pytest.approx((70, 505), abs=4)


@pytest.fixture
def troubled(site):
    for name in ("kept", "dropped"):
        site.write(f"{name}.pdf", make_pdf(paragraph(f"The {name} heron stands."), "picture"))
    site.write("stuck.txt", "A pelican waits.")
    site.embedder.poison = "pelican"
    site.ingest()
    site.embedder.poison = None


def test_signing_in_and_working_through_the_review_list(site, troubled, service, page):
    assert "default-src 'none'" in page.goto(service.url).headers["content-security-policy"]
    page.get_by_label("API key").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("key")
    page.get_by_label("API key").fill(service.key(write=True))
    press(page, "Sign in")
    press(page, "Review")

    page.on("dialog", lambda dialog: dialog.accept())
    for name, button in [("kept.pdf", "Accept"), ("dropped.pdf", "Reject"), ("stuck.txt", "Retry")]:
        card = page.locator("#review article", has_text=name)
        card.get_by_role("button", name=button).click()
        expect(card).to_have_count(0)
    assert site.found("heron") == ["kept.pdf"]
    assert site.documents()["kept.pdf"].flags == []
    assert site.documents()["stuck.txt"].status == "UPLOADED"
