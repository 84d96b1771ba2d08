import pytest

from gaussianface.errors import DatasetError
from gaussianface.user_files.spreadsheets import read_rows


@pytest.fixture
def read(tmp_path):
    def read(content):
        file = tmp_path / "list.csv"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_rows(file, ("id", "valid_from"), optional=("name",))

    return read


@pytest.mark.parametrize(
    "text",
    [
        'id,valid_from\n007,"a, b"\nZoë,\n',
        '\ufeffid,valid_from\r\n007,"a, b"\r\nZoe\u0308',
        'id,valid_from\r007,"a, b"\rZoë,\r',
        "id;valid_from\n007;a, b\nZoë;\n",
        "id\tvalid_from\n007\ta, b\nZoë\t\n",
        "sep=:\nid:valid_from\n007:a, b\nZoë:\n",
        '"sep=;"\nid;valid_from\n007;a, b\nZoë;\n',
        "Staff, by id;;\n;;\nid;valid_from;\n007;a, b;\n;;\nZoë;;\n\n",
        ' Valid From , Notes, ID\n "a, b" ,"two\nlines", 007\n,,Zoë\n',
        ',id,valid-from\n,007,"a, b"\n,ID,valid-from\n,Zoë,\n',
    ],
)
def test_files_as_people_save_them_give_the_same_rows(read, text):
    rows = [(row["id"], row["valid_from"], row["name"]) for row in read(text)]
    assert rows == [("007", "a, b", ""), ("Zoë", "", "")]


def test_rows_know_the_line_on_which_they_start(read):
    rows = read('sep=,\nTitle\nid,valid_from\n1,"two\nlines"\n\n2,b\n')
    assert [row.line for row in rows] == [4, 7]
    assert str(rows[1].error("wrong.")).endswith("list.csv, line 7: wrong.")


def test_a_row_with_too_many_cells_fails_alone(read):
    bad, good = read("id,valid_from,,\n1,a, b\n2,c,,\n")
    with pytest.raises(DatasetError, match="line 2: it has more cells"):
        bad["id"]
    assert good["valid_from"] == "c"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "needs a header row such as 'id,valid_from'"),
        ("1,a\n2,b\n", "needs a header row"),
        ("id,valid_from,Name,name\n", "line 1: two columns are named 'name'"),
        ('id,valid_from\n1,a\n2,"b\n3,c\n', "line 3: a quote is opened"),
        ("id,valid_from\n1,été".encode("cp1252"), "not UTF-8"),
        ("id,valid_from\n1,a".encode("utf-16"), "not UTF-8"),
        pytest.param("id,valid_from\n1," + "a" * 200_000, "cannot be read as CSV", id="huge"),
    ],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(DatasetError, match=message):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(DatasetError, match=r"Cannot read .*gone\.csv"):
        read_rows(tmp_path / "gone.csv", ["id"])
