import re

from servers import run


def test_the_report_is_one_page_with_charts_and_groups_as_text(folders, cache, tmp_path):
    people = sorted(path.name for path in (folders / "test").iterdir())
    groups, report = tmp_path / "groups.csv", tmp_path / "new" / "report.html"
    groups.write_text("person,group\n" + "".join(f"{name},<b>day</b>\n" for name in people[:3]))
    options = ["--method", "fused", "--method", "jb", "--groups", groups, "--cache", cache]
    result = run("evaluate", "--data", folders / "test", "--report", report, *options)
    assert "<b>day</b>, asked 0.001: false matches" in result.stdout
    # Seven people without one miss do not show that nobody is ever missed.
    assert re.search(r"everyone, asked 0.1: .* misses 0% \(0% to [34]\d\.?\d?%\)", result.stdout)
    page = report.read_text(encoding="utf-8")
    for title in (
        "Detection error",
        "Reliability",
        "set aside",
        "Scores of fused",
        "Scores of jb",
    ):
        assert title in page
    assert "<td>&lt;b&gt;day&lt;/b&gt;</td>" in page
    assert not any(text in page for text in ("http", "<script", "<b>day", "nan"))
