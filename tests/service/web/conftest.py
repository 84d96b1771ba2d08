"""One server for all of the console's tests. Browsers reach it through a proxy's path prefix."""

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from browsing import ADMIN_KEY, enter_key
from calls import listed, path_of
from clocks import clock
from photos import STRANGER, encoded
from proxies import PREFIX, proxying
from servers import PATIENCE, bearer, serving
from tabs import CHROMIUM, CHROMIUM_FLAGS
from tinted_prints import model_folder

WAIT_MS = 1000 * PATIENCE / 3
expect.set_options(timeout=WAIT_MS)


@pytest.fixture(scope="session")
def console_server(tmp_path_factory):
    settings = {"api_keys": ADMIN_KEY, "time_zone": "Asia/Tokyo", "root_path": PREFIX}
    folder = tmp_path_factory.mktemp("console")
    settings["liveness_model"] = model_folder(folder / "model")
    with serving(folder, **settings) as server:
        server.headers.update(bearer(ADMIN_KEY))
        yield server


@pytest.fixture
def server(console_server):
    """With nobody enrolled, no named key and one collection. The trail keeps earlier entries."""
    for subject in listed(console_server):
        console_server.delete(path_of(subject))
    for key in console_server.get("/v1/keys").json()["keys"]:
        console_server.delete(f"/v1/keys/{key['key_id']}")
    for collection in console_server.get("/v1/collections").json()["collections"][1:]:
        console_server.delete(f"/v1/collections/{collection['collection_id']}")
    return console_server


@pytest.fixture
def proxy(server):
    clock.slow_down()
    with proxying(server) as proxy:
        yield proxy


@pytest.fixture(scope="module")  # Playwright holds the thread's event loop while it runs.
def chromium(tmp_path_factory):
    """Its camera shows the person in STRANGER."""
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH, or CHROMIUM")
    frame = Image.new("RGB", (640, 480), "grey")
    frame.paste(Image.open(STRANGER).resize((392, 420)), (120, 30))
    (film := tmp_path_factory.mktemp("camera") / "film.mjpeg").write_bytes(encoded(frame, "JPEG"))
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={film}",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_FLAGS + flags)


@pytest.fixture(scope="module")
def context(chromium):
    """In another time zone than the service's."""
    with chromium.new_context(timezone_id="America/Los_Angeles") as context:
        context.set_default_timeout(WAIT_MS)
        yield context


@pytest.fixture
def page(context):
    """No test may see a script fail, the content policy broken, or a request go elsewhere."""
    page, faults, urls = context.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: urls.append(request.url.removeprefix("blob:")))
    yield page
    page.close()
    context.clear_cookies()
    assert faults == []
    assert [url for url in urls if not url.startswith(("http://127.0.0.1:", "data:"))] == []


@pytest.fixture
def visit(page, proxy):
    """Opens an address of the console, and enters a key."""

    def visit(address, key=ADMIN_KEY):
        page.goto(proxy.url + address)
        enter_key(page, key)
        expect(page.locator("#caller")).to_be_visible()

    return visit
