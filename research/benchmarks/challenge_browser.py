"""How often owners pass at the challenge's page, in Chromium, through a slow link."""

import argparse
import asyncio
import json
import shutil
import time
from collections import Counter
from pathlib import Path
from random import Random

from playwright.async_api import Browser, ViewportSize, async_playwright

from research.benchmarks import challenge_scenes as scenes
from research.benchmarks.challenge_camera import camera_script
from research.benchmarks.challenge_scenes import Mover, jpeg
from research.benchmarks.service import Request, Running, running, upload
from research.benchmarks.slow_proxy import SlowProxy

FLAGS = ["--disable-background-networking", "--disable-gpu", "--disable-software-rasterizer"]
PHONE: ViewportSize = {"width": 360, "height": 640}
PATIENCE_MILLISECONDS = 150_000


async def one_try(
    browser: Browser, service: Running, proxy: SlowProxy, person: str, camera: str
) -> str:
    """What the site reads, and for a failure also the page's title."""
    body, headers = json.dumps({"subject_id": person}), [("Content-Type", "application/json")]
    async with await proxy.listen() as link, await browser.new_context(viewport=PHONE) as context:
        page = await context.new_page()
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        await page.add_init_script(camera)
        with service.connect() as connection:
            made = connection.send(Request("/v1/challenges", body.encode(), headers)).json()
        if "token" not in made:
            return f"not begun, {made['code']}"
        origin, name = f"http://127.0.0.1:{link.sockets[0].getsockname()[1]}", made["challenge_id"]
        await page.goto(f"{origin}/challenge/{name}#{made['token']}")
        await page.get_by_role("button", name="Start").click()
        await page.wait_for_selector(".challenge")
        ended = "!document.querySelector('.challenge') && !/Please wait/.test(document.title)"
        await page.wait_for_function(f"() => {ended}", polling=500)
        title = await page.title()
    with service.connect() as connection:
        outcome = connection.send(Request(f"/v1/challenges/{name}")).json()
    return "passed" if outcome["passed"] else f"{outcome['reason'] or 'no try counted'} ({title})"


async def measure(service: Running, arguments: argparse.Namespace) -> None:
    heads, rng = scenes.heads_in(arguments.pointing), Random(arguments.seed)
    films = {}
    for person in (people := sorted({person for person, _ in heads})):
        pictures = scenes.alone(heads[person, "1"], {})
        films[person] = {degrees: jpeg(each) for degrees, each in pictures.items()}
        with service.connect() as connection:
            photo = jpeg(heads[person, "2"][0])
            connection.send(upload(f"/v1/subjects/{person}/faces", image=photo))
    endings = {False: Counter[str](), True: Counter[str]()}
    pending = [(people[n // 2 % len(people)], n % 2 == 1) for n in range(arguments.tries)]

    async def tab(browser: Browser) -> None:
        while pending:
            (person, slow), began = pending.pop(0), time.monotonic()
            proxy = SlowProxy(service.port, arguments.delay, arguments.megabits * 1e6)
            camera = camera_script(films[person], Mover.drawn(slow, rng))
            ending = await one_try(browser, service, proxy, person, camera)
            endings[slow][ending] += 1
            print(f"{person}, {'slow' if slow else 'quick'}: {ending}", end=", ")
            print(f"{time.monotonic() - began:.0f} s with loading the page", flush=True)

    async with async_playwright() as playwright:
        path = shutil.which("chromium")
        browser = await playwright.chromium.launch(executable_path=path, args=FLAGS)
        await asyncio.gather(*(tab(browser) for _ in range(arguments.tabs)))
    print(f"Quick movers: {dict(endings[False])}\nSlow movers: {dict(endings[True])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pointing", type=Path, required=True, help="Pointing'04")
    parser.add_argument("--delay", type=float, default=0.4, help="seconds each way")
    parser.add_argument("--megabits", type=float, default=1, help="a second, each way")
    parser.add_argument("--tries", type=int, default=100)
    parser.add_argument("--tabs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with running(workers=2) as service:
        asyncio.run(measure(service, arguments))


if __name__ == "__main__":
    main()
