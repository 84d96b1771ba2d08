import pytest

from gaussianface.errors import DatasetError
from gaussianface.evaluation.groups import read_groups
from servers import run


def test_the_report_is_one_page_with_charts_and_groups_as_text(folders, cache, tmp_path):
    people = sorted(path.name for path in (folders / "test").iterdir())
    groups, report = tmp_path / "groups.csv", tmp_path / "new" / "report.html"
    groups.write_text("person,group\n" + "".join(f"{name},<b>day</b>\n" for name in people[:3]))
    options = ["--method", "fused", "--method", "jb", "--groups", groups, "--cache", cache]
    result = run("evaluate", "--data", folders / "test", "--report", report, *options)
    assert "<b>day</b>, asked 0.001: false matches" in result.stdout
    page = report.read_text(encoding="utf-8")
    for title in (
        "DetectedFace error",
        "Reliability",
        "set aside",
        "Scores of fused",
        "Scores of jb",
    ):
        assert title in page
    assert "<td>&lt;b&gt;day&lt;/b&gt;</td>" in page
    assert not any(text in page for text in ("http", "<script", "<b>day", "nan"))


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
        (b"My groups\nperson,group\na,day", "must begin with"),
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
