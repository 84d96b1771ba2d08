"""The catalogues of the challenge's page."""

import json
import re
from typing import get_args

import pytest

from gaussianface.challenges.rules import Ending, Hint, Prompt
from gaussianface.service.routes.page import WEB

FOLDER = WEB / "challenge"
SCRIPTS = "".join(path.read_text() for path in FOLDER.glob("*.js"))
LANGUAGES = re.findall(r"(\w+): ", re.search(r"LANGUAGES = \{(.*)\}", SCRIPTS)[1])


def catalogue(language):
    return json.loads((FOLDER / f"languages/{language}.json").read_text())


def test_each_catalogue_is_offered():
    assert sorted(LANGUAGES) == sorted(path.stem for path in FOLDER.glob("languages/*"))


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_a_catalogue_has_every_message_with_its_blanks_in_its_own_words(language):
    english, own = catalogue("en"), catalogue(language)
    assert own.keys() == english.keys()
    for key, message in own.items():
        assert message.strip() not in ("", english[key]), key
        assert re.findall(r"\{\w+\}", message) == re.findall(r"\{\w+\}", english[key]), key


def test_english_has_every_message_that_the_page_or_the_service_names_and_no_other():
    keys = catalogue("en").keys()
    named = {
        *re.findall(r'(?<!h\()"(\w+\.\w+)"', SCRIPTS),
        *re.findall(r'\btext\("(\w+)"', SCRIPTS),
    }
    named -= {"a.plain", "a.primary"}
    named |= {f"hint.{code}" for code in (*get_args(Hint), "busy")}
    named |= {f"prompt.{code}" for code in get_args(Prompt)}
    assert named - keys == set()
    assert [key for key in keys - named if f'"{key}"' not in SCRIPTS] == []
    assert [each for each in get_args(Ending)[1:] if f"  {each}: " not in SCRIPTS] == []
