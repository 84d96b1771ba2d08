"""Folders and CSV files, as people really save them."""

import pytest

from gaussianface.bulk_enrolment.folders import read_folder
from gaussianface.bulk_enrolment.plan import Report
from gaussianface.bulk_enrolment.staff_list import read_staff_list
from gaussianface.errors import DatasetError

CLEAN = "id,photo,name,valid_until\n007,photos/a.jpg,Zoë,2030-02-01\n8,photos/b.jpg,,2030-01-31\n"


@pytest.fixture
def read(tmp_path):
    def read(text, *ignored):
        (tmp_path / "staff.csv").write_text(text, newline="")
        roster = read_staff_list(tmp_path / "staff.csv", None, report := Report(), ignored)
        people = [person for person in roster.people if not person.faulty]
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
        "Staff ID\n\nEmployee No.,Picture,Full name*,ExpiryDate (dd/mm/yyyy)\n"
        "007,photos/a.jpg,Zoë,01/02/2030\n8,photos/b.jpg,,31/01/2030\n",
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
        ("#N/A,photos/a.jpg,,", "line 4: the id is #N/A"),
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


@pytest.mark.parametrize(
    "line", ["Total,,2,", "Exported on 31/01/2030", "(2 rows affected)", "```"]
)
def test_a_reports_last_line_is_no_person(read, line):
    people, report = read(CLEAN + line)
    assert (list(people), report.failures, len(report.warnings)) == (["007", "8"], [], 1)


def test_a_persons_rows_share_their_details(read):
    people, _ = read(CLEAN + "007,photos/b.jpg,ZOË,\n")
    assert people["007"] == (["a.jpg", "b.jpg"], {"name": "Zoë", "valid_until": "2030-02-01"})


def test_lost_zeros_and_unread_columns_are_pointed_out(read):
    people, report = read("id,photo,Desk\n9,photos/009.jpg,4B\n")
    assert people == {"9": (["009.jpg"], {})}
    columns, zeros = report.warnings
    assert "ignored the columns Desk" in columns
    assert "leading zeros" in zeros


@pytest.mark.parametrize(
    "cell",
    [
        *("1900-01-01", "1970-01-01 01:00:00", "0000-00-00", "30/12/1899", "00/01/1900", "1/1/70"),
        *("1753-01-01", "0001-01-01T00:00:00", "01-JAN-00", "31 Dec 1969", "0", "NULL", "never"),
    ],
)
def test_a_placeholder_for_no_end_is_named(read, cell):
    people, report = read(f"{CLEAN}9,photos/a.jpg,,{cell}\n")
    assert list(people) == ["007", "8"]
    (failure,) = report.failures
    assert f"line 4: valid_until {cell!r} looks like a placeholder for 'no end'" in failure


@pytest.mark.parametrize("consent", ["Consent?", "CONSENT GIVEN (Y/N)", "hasConsented"])
@pytest.mark.parametrize("end", ["Expiry date", "Valid to:", "Leaving Date", "contract-end"])
def test_headers_are_read_as_people_write_them(read, consent, end):
    people, report = read(f"ID,{consent},{end}\n1,Yes,2035-01-31\n2,no,2035-01-31\n")
    assert (list(people), people["1"][1]["valid_until"]) == (["1"], "2035-01-31")
    assert (people["1"][1]["consent"]["method"], report.warnings) == ("staff list", [])


@pytest.mark.parametrize(
    ("header", "cell", "doubt"),
    [
        *((h, "no", "about consent") for h in ("GDPR ok", "Opt-out", "Einwilligung", "Concent")),
        ("Consent (marketing)", "yes", "about consent"),
        *((h, "47514", "when access ends") for h in ("Badge expiry", "Gültig bis", "Date de fin")),
        ("Ważne do", "31.01.2030", "when access ends"),
        ("Active", "no", "when access ends"),
        ("Status", "Terminated", "says 'Terminated'"),
        ("Foto", "photos/a.jpg", "names of photos"),
    ],
)
def test_an_unknown_column_that_may_keep_somebody_out_stops_the_run(read, header, cell, doubt):
    with pytest.raises(DatasetError, match=f"{doubt}.*--ignore-column"):
        read(text := f"id,{header}\n1,{cell}\n")
    assert read(text, header.upper()) == ({"1": ([], {})}, Report())


def test_other_columns_do_not(read):
    header = "id,Employee ID,Gender,Department,Unit,Vendor,Date of birth,Hired,Postcode,Status"
    people, report = read(f"{header}\n1,E1,x,Sales,2,Acme,1990-01-31,2020-01-31,45000,Active\n")
    assert (people, len(report.warnings)) == ({"1": ([], {})}, 1)


def test_a_second_end_date_is_never_passed_over(read):
    for header in ("valid_until,Termination date", "Expires,Termination date"):
        with pytest.raises(DatasetError, match="'Termination date'"):
            read(f"id,{header}\n1,2035-01-31,2020-01-31\n")


def test_badges_are_text_and_have_one_holder(read):
    rows = ['a,"0042; \'007"', "b,-", "c,1.2E+11", 'd,"12,345"', "e,#N/A", "f,9", "g,9|10", "h,"]
    people, report = read("\n".join(["id,Card number", *rows]))
    assert people == {
        "a": ([], {"badges": ["0042", "007"]}),
        "b": ([], {"badges": []}),
        "h": ([], {}),
    }
    assert [each.split("line ")[1][0] for each in report.failures] == [*"45678"]


def test_a_folder_has_a_file_or_a_sub_folder_for_each_person(tmp_path):
    names = "007.JPG", "j.r/1.png", "j.r/old/2.heic", "j.r/Thumbs.db", "._007.JPG", "none/cv.pdf"
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    people = read_folder(tmp_path, report := Report()).people
    assert {p.subject_id: len(p.photos) for p in people} == {"007": 1, "j.r": 2}
    assert report.failures == [f"{tmp_path / 'none'}: the folder holds no photo."]
    (skipped,) = report.warnings
    assert "cv.pdf" in skipped
