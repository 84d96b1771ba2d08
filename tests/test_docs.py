"""The manual's commands run as printed, and its tables keep up with the service."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest

from gaussianface.commands.cli import app
from gaussianface.service.problems import STATUS_OF_CODE
from gaussianface.settings import Settings
from photos import ONE, ROOT, STRANGER
from servers import COMMAND, Server, environment, eventually, free_port, serving

README, GUIDES, REFERENCE = ROOT / "README.md", ROOT / "docs/guides", ROOT / "docs/reference"
MANUAL = [README, *sorted(ROOT.glob("docs/**/*.md"))]
OTHER_PAGES = [
    "CHANGELOG.md",
    "model_store/TERMS.md",
    "research/README.md",
    "samples/README.md",
    "tests/data/README.md",
]
MOST_WORDS, MOST_README_LINES = 28_000, 80


def text_of(page):
    return page.read_text(encoding="utf-8")


def prose_of(page):
    return re.sub(r"(?s)```.*?```", "", text_of(page))


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)


def commands_in(page, program):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [line for line in lines if line.startswith(program)]


def aimed_at(server, code):
    """The code with each address that it would call replaced by this server's."""
    code = code.replace("https://acs.example", server.url)
    return code.replace("localhost:8000", f"localhost:{server.base_url.port}")


def shell(server, command, folder=ROOT, **variables):
    command = re.sub(r"^(\.venv/bin/)?gaussianface", " ".join(COMMAND), command)
    script = 'curl() { command curl --fail --silent --noproxy "*" "$@"; }\n' + command
    arguments = ["bash", "-c", aimed_at(server, script)]
    return subprocess.check_output(arguments, cwd=folder, env=environment() | variables)


def replies_to(server, page, **variables):
    """Send a page's requests in order. Each must succeed."""
    replies = []
    for request in commands_in(page, "curl"):
        replies.append(json.loads(shell(server, request, **variables) or "{}"))
        if "challenge_id" in replies[-1]:
            variables["CHALLENGE_ID"] = replies[-1]["challenge_id"]
    return replies


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """The service that the guides start: on this machine, and with no key."""
    folder = tmp_path_factory.mktemp("manual")
    with serving(folder, allowed_origins="http://localhost:8001") as server:
        yield server


def test_the_readme_runs_as_printed(tmp_path):
    start, port = blocks(README, "sh")[0].partition("#")[0].split(), free_port()
    # In this environment, which make is told is installed already.
    start += [f"VENV={sys.prefix}", f"--old-file={sys.prefix}/.installed", "ARGS="]
    variables = environment(port=port, data_dir=tmp_path, workers=1)
    with (
        (log := tmp_path / "log").open("w") as output,
        subprocess.Popen(start, cwd=ROOT, env=variables, stderr=output, process_group=0) as make,
        Server(port, make, log) as server,
    ):
        try:
            eventually(server.ready)
            reply = replies_to(server, README)[0]
        finally:
            os.killpg(make.pid, signal.SIGTERM)
    printed = json.loads(blocks(README, "jsonc")[0].partition("//")[0])
    for name, value in printed.items():
        rounded = isinstance(value, float) and name != "fmr"
        assert reply[name] == (pytest.approx(value, rel=0.03, abs=0.01) if rounded else value)


def test_the_guide_to_comparing_photos(local):
    page = GUIDES / "compare.md"
    assert [reply["match"] for reply in replies_to(local, page)] == [True, True]
    (command,) = commands_in(page, ".venv/bin/gaussianface")
    shell(local, command)


def test_the_guide_to_a_login(local):
    _, challenge, outcome, key = replies_to(local, GUIDES / "login.md")
    assert challenge["token"] in challenge["url"]
    assert (outcome["state"], outcome["passed"]) == ("waiting", False)
    assert (key["role"], key["challenge_only"]) == ("door", True)


def test_the_guide_to_a_door_makes_a_narrow_key(local):
    (key,) = replies_to(local, GUIDES / "door.md")
    assert (key["max_fmr"], key["challenge_only"], key["badge_only"]) == (1e-4, True, True)


def test_the_guide_to_people(local):
    replies = replies_to(local, GUIDES / "people.md")
    verdict, record, receipt = replies[1], replies[-3], replies[-1]
    assert verdict["match"]
    assert (record["subject"]["name"], record["subject"]["former_ids"]) == ("Ada", ["1042"])
    assert "deleted" in {each["kind"] for each in receipt["erasures"]}


def test_the_guides_staff_list_enrols(local, tmp_path):
    page = GUIDES / "people.md"
    (tmp_path / "staff.csv").write_text(blocks(page, "csv")[0])
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/0042.jpg").symlink_to(ONE)
    (tmp_path / "photos/visitor.jpg").symlink_to(STRANGER)
    shell(local, *commands_in(page, ".venv/bin/gaussianface"), folder=tmp_path)
    assert local.get("/v1/subjects/V-17").json()["groups"] == ["visitors"]
    for subject_id in ("0042", "V-17"):
        assert local.delete(f"/v1/subjects/{subject_id}").is_success


def test_the_guide_to_hosting_sends_its_key(tmp_path):
    with serving(tmp_path, api_keys="mine") as server:
        pair, enrolment, badge = replies_to(server, GUIDES / "hosting.md", KEY="mine")
    assert (pair["match"], enrolment["subject_id"], badge["match"]) == (True, "1042", True)


def test_the_readmes_docker_commands_are_those_that_ci_runs():
    assert blocks(README, "sh")[-1] == blocks(GUIDES / "hosting.md", "sh")[0]


def test_the_references_requests(local):
    assert [len(each["faces"]) for each in replies_to(local, REFERENCE / "api.md")] == [1, 1, 1]
    collection, key = replies_to(local, REFERENCE / "access.md")
    assert key["collection"] == collection["collection_id"]
    assert replies_to(local, REFERENCE / "scim.md")[0]["role"] == "directory"
    (webhook,) = replies_to(local, REFERENCE / "webhooks.md")
    assert local.delete(f"/v1/webhooks/{webhook['webhook_id']}").is_success


@pytest.mark.parametrize(
    "page", [GUIDES / "compare.md", REFERENCE / "python.md"], ids=lambda page: page.name
)
def test_python_examples_run(local, page):
    (program,) = blocks(page, "python")
    subprocess.run([sys.executable, "-c", aimed_at(local, program)], cwd=ROOT, check=True)


def test_every_route_is_listed_with_its_options(local):
    rows = re.findall(r"(?m)^\| `([A-Z]+ /.*?)` \|.*?\|(.*?)\|", "\n".join(map(text_of, MANUAL)))
    listed = {route: set(re.findall(r"`(\w+)`", options)) for route, options in rows}
    for route in (each for each in listed if "{subject_id}" in each):
        listed[route] |= {"if_uid", "if_created_at"}  # The manual says so once for all.
    assert listed == {
        f"{method.upper()} {path}": {
            each["name"] for each in operation.get("parameters", []) if each["in"] == "query"
        }
        for path, operations in local.get("/openapi.json").json()["paths"].items()
        for method, operation in operations.items()
    }


def test_every_error_code_is_listed_under_its_status():
    rows = re.findall(r"(?m)^\| (\d{3}) \|(.*?)\|", text_of(REFERENCE / "api.md"))
    listed = {c: int(status) for status, cell in rows for c in re.findall(r"`(\w+)`", cell)}
    assert listed == STATUS_OF_CODE


def test_every_setting_and_command_is_listed():
    cells = re.findall(r"(?m)^\| (`.*?`) \|", text_of(REFERENCE / "settings.md"))
    assert set(re.findall(r"`(.*?)`", "".join(cells))) == {
        *(name.upper() for name in Settings.model_fields),
        *(command.name for command in app.registered_commands),
    }


@pytest.mark.parametrize("name", [*(str(p.relative_to(ROOT)) for p in MANUAL), *OTHER_PAGES])
def test_links_lead_somewhere(name):
    page = ROOT / name
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", prose_of(target).lower())
            anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
            assert anchor in anchors, f"{file}#{anchor}"


def test_pages_that_the_code_names_exist():
    patterns = (
        "app/**/*.py",
        "research/**/*.py",
        ".ci/check-*",
        "deploy/**/*.yaml",
        "samples/*.toml",
    )
    source = "".join(text_of(file) for each in patterns for file in ROOT.glob(each))
    named = set(re.findall(r"docs/[\w/-]+\.md", source))
    assert named
    assert {name for name in named if not (ROOT / name).exists()} == set()


def test_the_readme_links_to_every_page():
    linked = {ROOT / file for file in re.findall(r"\((docs/.*?\.md)", text_of(README))}
    assert linked == set(MANUAL) - {README}


def test_the_manual_stays_short():
    assert sum(len(text_of(page).split()) for page in MANUAL) <= MOST_WORDS
    assert len(text_of(README).splitlines()) <= MOST_README_LINES
