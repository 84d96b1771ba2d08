import pytest

from gaussianface.errors import DatasetError
from gaussianface.training.evaluation.groups import read_groups


@pytest.mark.parametrize("delimiter", ",;\t")
def test_groups_as_a_spreadsheet_saves_them(tmp_path, delimiter):
    text = '\ufeffGroup| Person\r\nday|Zoë\r\n|\r\n"late, night"| b \r\nday|b\r\n'
    (file := tmp_path / "g.csv").write_bytes(text.replace("|", delimiter).encode())
    assert read_groups(file, {"Zoe\u0308", "b"}) == {
        "day": {"Zoe\u0308", "b"},
        "late, night": {"b"},
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,day", "needs a header row such as 'person,group'"),
        (b"person,group\n", "lists nobody"),
        (b"person,group\nz,day", "line 2: .* found 'z'"),
        (b"person,group\na", "line 2"),
        (b"person,group\na,\xe9t\xe9", "not UTF-8"),
    ],
)
def test_faults_in_the_groups_file_are_named(tmp_path, content, message):
    (file := tmp_path / "g.csv").write_bytes(content)
    with pytest.raises(DatasetError, match=message):
        read_groups(file, {"a"})


@pytest.mark.parametrize(
    "text",
    [
        "My groups\n\nperson,group\n007,night shift\nAb,night shift\n",
        "sep=;\nperson;group\n007;night shift\nAb;night shift\n",
        "person,group\n007,Night\u00a0 Shift.\nAb,night shift\n007,night shift\n",
        "person,group\n7,night shift\nAB,night shift\n",
    ],
    ids=["title", "sep", "group's spelling", "person's spelling"],
)
def test_an_untidy_file_gives_the_same_groups(tmp_path, text):
    (file := tmp_path / "g.csv").write_bytes(text.encode())
    assert read_groups(file, {"007", "Ab", "c"}) == {"night shift": {"007", "Ab"}}


def test_folders_that_differ_only_in_case_must_be_spelt_exactly(tmp_path):
    (file := tmp_path / "g.csv").write_text("person,group\nab,day\nAb,night\n")
    assert read_groups(file, {"ab", "Ab"}) == {"day": {"ab"}, "night": {"Ab"}}
    with pytest.raises(DatasetError, match="line 2: 'ab' could be 'AB' or 'Ab'"):
        read_groups(file, {"AB", "Ab"})
