"""The site and the report in a real browser. PYCLOBE_SCREENSHOTS names a folder for pictures."""

import io
import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urldefrag

import pytest

import pyclobe as pc

pytestmark = pytest.mark.browser

SITE = Path(__file__).parents[2] / "vignettes" / "_site"
PAGES = sorted(page.relative_to(SITE).as_posix() for page in SITE.rglob("*.html"))
VIEWS = {
    "phone": (390, "light", "screen"),
    "desk": (1280, "light", "screen"),
    "dark": (390, "dark", "screen"),
    "print": (680, "light", "print"),
}

# What sticks out of the page or is clipped, unless it is output or a table that can scroll.
FIND_OVERFLOW = """() => {
  const page = document.documentElement, onPaper = matchMedia('print').matches;
  const scrolls = e => !onPaper && document.querySelector('main') &&
    e.closest('.cell-output pre, pre.text, table');
  const parts = document.querySelectorAll('main *, body > :is(table, p, pre, figure, dl)');
  const wide = [...parts].filter(e =>
    !scrolls(e) && !e.closest('math') && e.clientWidth > 1 &&
    (e.getBoundingClientRect().right > page.clientWidth + 1 ||
     (getComputedStyle(e).overflowX != 'visible' && e.scrollWidth > e.clientWidth + 1)));
  const wrapped = [...document.querySelectorAll('.cell-output pre code, pre.text code')].filter(e =>
    getComputedStyle(e).whiteSpace != 'pre');
  const shrunk = [...document.images].filter(e => !e.naturalWidth || e.clientWidth < 240);
  return [...wide, ...wrapped, ...shrunk].map(e => e.outerHTML.slice(0, 150))
    .concat(page.scrollWidth > page.clientWidth ? ['the page scrolls sideways'] : []);
}"""
# Text that is dark on a dark page, or light on a light one.
FIND_FAINT = """isDark =>
  [...document.querySelectorAll('body, p, td, th, dd, pre, code')].filter(e =>
  (+getComputedStyle(e).color.match(/\\d+/g)[1] > 128) != isDark
).map(e => e.outerHTML.slice(0, 150))"""


class SilentHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def address():
    assert PAGES, "make vignettes builds the site"
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SilentHandler, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need Chromium"
    offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*offline, "--disable-quic"])


@pytest.fixture
def visit(browser, address):
    def visit(url, view="desk"):
        width, scheme, media = VIEWS[view]
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=scheme, media=media)
        page.goto(url if ":" in url else address + url)
        return page

    elsewhere = []
    with browser.new_context() as context:
        is_elsewhere = lambda url: not url.startswith((address, "file:"))  # noqa: E731
        context.route(
            is_elsewhere, lambda route: (elsewhere.append(route.request.url), route.abort())
        )
        yield visit
    assert elsewhere == []


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("name", PAGES)
def test_no_element_overflows(visit, name, view):
    page = visit(name, view)
    if folder := os.environ.get("PYCLOBE_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name.replace('/', '-')}-{view}.png"), full_page=True)
    assert page.evaluate(FIND_OVERFLOW) == []
    assert page.evaluate(FIND_FAINT, view == "dark") == []


def test_every_link_resolves(visit, address):
    links, anchors = set(), {}
    for name in PAGES:
        page = visit(name)
        links |= set(page.evaluate("[...document.links].map(link => link.href)"))
        anchors[name] = page.evaluate("[...document.querySelectorAll('[id]')].map(e => e.id)")
    anchors[""] = anchors["index.html"]
    inside = [
        urldefrag(unquote(link).removeprefix(address)) for link in links if link.startswith(address)
    ]
    assert [
        link
        for link in inside
        if link.url not in anchors or link.fragment not in ["", *anchors[link.url]]
    ] == []
    assert len({name.lower() for name in PAGES}) == len(PAGES) > 20


@pytest.mark.parametrize(
    ("words", "target"),
    [("PsychoPy", "docs/files"), ("rows_needed", "reference/"), ("Windows", "docs/install")],
)
@pytest.mark.parametrize("view", ["phone", "desk"])
def test_search_finds_a_page(visit, view, words, target):
    page = visit("index.html", view)
    if view == "phone":
        page.locator(".quarto-search-button").click()
    page.locator("input.aa-Input:visible").fill(words)
    page.locator(f".aa-Item a[href*='{target}']").first.wait_for(timeout=10_000)


@pytest.mark.parametrize("view", VIEWS)
def test_report_escapes_special_names(visit, view, tmp_path):
    names = [
        "<script>document.title='run'</script>$x^$ 模型 {{1}}\x07",
        "a_very_long_name_" * 5,
        "c",
    ]
    models = dict(zip(names, pc.demo.MODELS.values(), strict=True))
    pc.compare(pc.demo.people(), models, thresholds=0.125).report(tmp_path / "r.html")
    page = visit((tmp_path / "r.html").as_uri(), view)
    assert page.evaluate(FIND_OVERFLOW) == []
    assert (page.title(), page.locator("script").count()) == ("Model comparison by g-distance", 0)
    assert names[0][:-1] in page.locator(".verdict").inner_text()


def test_report_fits_a4(visit):
    from pypdf import PdfReader

    page = visit("sample-report.html", "print")
    sheets = PdfReader(io.BytesIO(page.pdf(prefer_css_page_size=True))).pages
    printed = "".join("".join(sheet.extract_text().split()) for sheet in sheets)
    assert round(sheets[0].mediabox.width) == 595
    cells = page.evaluate(
        "[...document.querySelectorAll('td')].map(cell => cell.firstChild.textContent)"
    )
    assert [cell for cell in cells if "".join(cell.split()) not in printed] == []
