"""Folders and CSV files, as people really save them."""

import pytest

from gaussianface.bulk_enrolment.folders import read_folder
from gaussianface.bulk_enrolment.plan import Report
from gaussianface.bulk_enrolment.staff_list import read_staff_list

CLEAN = "id,photo,name,valid_until\n007,photos/a.jpg,Zoë,2030-02-01\n8,photos/b.jpg,,2030-01-31\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "staff.csv").write_text(text, newline="")
        people = read_staff_list(tmp_path / "staff.csv", None, report := Report())
        return {p.subject_id: ([x.path.name for x in p.photos], p.details) for p in people}, report

    (tmp_path / "photos").mkdir()
    for name in ("a.jpg", "b.jpg", "009.jpg"):
        (tmp_path / "photos" / name).touch()
    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffsep=;\r\nStaff;;;\r\n\r\nName;ID;Photo;Valid Until\r\n"
        "Zoë;'007;Photos\\A.JPG;01/02/2030\r\n;;;\r\n; 8 ;photos/b.jpg;31/01/2030\r\n",
        'id\tphoto\tname\tvalid_until\n="007"\t./photos/a.jpg\tZoe\u0308\t2/1/30 0:00\n'
        "8\tphotos/b.jpg\t\t1/31/30 0:00",
    ],
)
def test_a_saved_file_reads_as_the_clean_one(read, text):
    assert read(text) == (
        {
            "007": (["a.jpg"], {"name": "Zoë", "valid_until": "2030-02-01"}),
            "8": (["b.jpg"], {"valid_until": "2030-01-31"}),
        },
        Report(),
    )


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (",photos/a.jpg,,", "line 4: the id is empty"),
        ("9,,,", "line 4: the photo is empty"),
        ("9,photos/c.jpg,,", "line 4: there is no file photos/c.jpg"),
        ("9,photos/a.jpg,Smith, J,2030-01-31", "line 4: it has more cells"),
        ("1.23457E+11,photos/a.jpg,,", "line 4: the id 1.23457E+11 looks like a number"),
        ("9,photos/a.jpg,,01/02/2030", "line 4: valid_until '01/02/2030' could have"),
        ("9,photos/a.jpg,,\n9,photos/b.jpg,,Friday", "line 5: valid_until 'Friday' is not a date"),
        ("9,photos/a.jpg,First,\n9,photos/b.jpg,Second,", "line 5: line 4 has the same id"),
    ],
)
def test_a_bad_row_is_named_and_costs_the_others_nothing(read, rows, cause):
    people, report = read(CLEAN + rows)
    assert list(people) == ["007", "8"]
    (failure,) = report.failures
    assert cause in failure


def test_a_persons_rows_share_their_details(read):
    people, _ = read(CLEAN + "007,photos/b.jpg,ZOË,\n")
    assert people["007"] == (["a.jpg", "b.jpg"], {"name": "Zoë", "valid_until": "2030-02-01"})


def test_lost_zeros_and_unread_columns_are_pointed_out(read):
    people, report = read("id,photo,Valid to\n9,photos/009.jpg,2030-01-31\n")
    assert people == {"9": (["009.jpg"], {})}
    columns, zeros = report.warnings
    assert "ignored the columns valid_to" in columns
    assert "leading zeros" in zeros


def test_a_folder_has_a_file_or_a_sub_folder_for_each_person(tmp_path):
    names = "007.JPG", "j.r/1.png", "j.r/old/2.heic", "j.r/Thumbs.db", "._007.JPG", "none/cv.pdf"
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    people = read_folder(tmp_path, report := Report())
    assert {p.subject_id: len(p.photos) for p in people} == {"007": 1, "j.r": 2}
    assert report.failures == [f"{tmp_path / 'none'}: the folder holds no photo."]
    (skipped,) = report.warnings
    assert "cv.pdf" in skipped
