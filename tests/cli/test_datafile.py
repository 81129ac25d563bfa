"""Files as people save them give the clean file's table, or a message that names the cause."""

import numpy as np
import pandas as pd
import pytest

from symbound import InputError
from symbound.cli.datafile import read_data

CLEAN = "dose,killed,site\n1.5,6,north\n1.75,13,south\n2.25,18,north\n3,28,south\n"
TABLE = {"dose": [1.5, 1.75, 2.25, 3], "killed": [6, 13, 18, 28], "site": ["north", "south"] * 2}


@pytest.fixture
def read(tmp_path):
    def read(content, formula="killed ~ dose + site", **options):
        path = tmp_path / "table [1].csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_data(path, formula, **options)[0].to_dict("list")

    return read


SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old line ends": CLEAN.replace("\n", "\r"),
    "empty rows": CLEAN.replace("\n1.75", "\n\n  \n,,\n1.75") + "\n,,\n",
    "title": "Beetles, by site\n\n" + CLEAN,
    "padded title": '"Trial\nof 1935",,\n,,\n' + CLEAN,
    "title over decimal commas": "Käfer\n" + CLEAN.replace(",", ";").replace(".", ","),
    "comments": "# dose in mg\n# site\n" + CLEAN,
    "capitals": CLEAN.replace("dose,killed", "DOSE , Killed"),
    "padding": CLEAN.replace(",", " , "),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "row names": "".join(f"{k or ''},{line}\n" for k, line in enumerate(CLEAN.split())),
}


@pytest.mark.parametrize("name", SAME)
def test_same_table(read, name):
    assert read(SAME[name]) == TABLE


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("dose,killed,site\n", "no rows of data"),
        (CLEAN.replace("1.75", "about 2"), "'dose' holds 'about 2' on line 3, among numbers"),
        (CLEAN.replace("1.75", "1,75"), "line 3 .* more cells than the header"),
        (CLEAN + "4,1,north\n" * 200 + "4,5,1,north\n", "line 206"),
        (CLEAN.replace("\n", "\nmg,-,-\n", 1), "on line 2"),
        (CLEAN.replace("13,south", "13,South"), "spell a level one way"),
        ("dose,killed,site\n5%,1,a\n10%,2,b\n", "'5%' on line 2: leave only the number"),
        ("dose;killed;site\n1,250;1;a\n2,500;2;b\n", "decimals or thousands"),
        ("dose;killed;site\n1,5;1.200;a\n2,5;2.300;b\n", "'killed' holds 1.2 on line 2"),
        ("dose,killed,site\n01/02/2024,1,a\n01/03/2024,2,b\n", "a date as a number"),
        (CLEAN.replace(",", " ").replace("1.75 ", ""), "line 3 .* fewer cells"),
        ("dose,killed,dose\n1,2,3\n", "2 columns named 'dose'"),
        (CLEAN.replace("north", "é").encode("cp1252"), "--encoding"),
    ],
    ids=lambda value: value[:20],
)
def test_doubt_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_options_settle_doubt(read):
    content = "dose;killed\n1,250;1\n2,500;2\n"
    assert read(content, decimal=",")["dose"] == [1.25, 2.5]
    assert read(content, decimal=".")["dose"] == [1250, 2500]
    assert read(CLEAN.encode("utf-16"), encoding="utf-16") == TABLE
    assert read(CLEAN.replace(",", ":"), delimiter=":") == TABLE
    assert read("y,age\n1,1\n2,2+\n", "y ~ C(age)")["age"] == ["1", "2+"]


def test_exponents_among_decimal_commas(read):
    assert read("dose;killed\n5e-05;1\n2,5e-05;2\n")["dose"] == [5e-05, 2.5e-05]


def test_missing_values_stay_as_rows(read):
    table = read(CLEAN + "NA,NA,NA\nn/a,3,None\n,4,north\n")
    assert np.isnan(table["dose"][4:]).tolist() == [True] * 3
    assert table["site"][5] == "None"


def test_names_with_spaces_and_accents(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("tue\u0301s,log dose (mg),notes\n1,2,a\n3,4,5\n", "utf-8")
    for formula in ("tués ~ log dose (mg)", "tués ~ `log dose (mg)`"):
        frame, quoted = read_data(path, formula)
        assert quoted == "tués ~ `log dose (mg)`"
        assert frame[["tués", "log dose (mg)"]].to_numpy().tolist() == [[1, 2], [3, 4]]


def test_workbook_and_parquet(tmp_path):
    pd.DataFrame(TABLE).to_parquet(tmp_path / "table.parquet")
    with pd.ExcelWriter(tmp_path / "table.XLSX", engine="openpyxl") as book:
        pd.DataFrame({"About": ["a note"]}).to_excel(book, sheet_name="notes")
        pd.DataFrame(TABLE).to_excel(book, sheet_name="first", startrow=2, startcol=1, index=False)
        book.sheets["first"]["A1"] = "Beetles"
        pd.DataFrame({"killed": [7]}).to_excel(book, sheet_name="second", index=False)
    for name in ("table.parquet", "table.XLSX"):
        assert read_data(tmp_path / name, "killed ~ dose + site")[0].to_dict("list") == TABLE
    assert read_data(tmp_path / name, "killed ~ 1", sheet="second")[0]["killed"].tolist() == [7]
    with pytest.raises(InputError, match="its sheets are notes, first, second"):
        read_data(tmp_path / name, "killed ~ 1", sheet="third")


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_damaged_file(tmp_path, suffix):
    path = tmp_path / f"table.{suffix}"
    path.write_text(CLEAN)
    with pytest.raises(InputError, match="cannot be read as"):
        read_data(path, "killed ~ dose")
