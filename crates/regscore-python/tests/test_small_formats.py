"""NumPy files, workbooks, JSON documents and aligned text, as their usual writers save them."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import regscore
from regscore import RegscoreError

pytestmark = pytest.mark.usefixtures("here")
FRAME = pd.DataFrame(
    {"day": pd.to_datetime(["2024-01-31", "2024-02-01"]), "Actual": [1.5, 2.5], "Predicted": [2, 4]}
)


def mae(*data, **options):
    return regscore.evaluate(*data, **options).result().mae


@pytest.mark.parametrize("dtype", ["<f8", ">f8", "f4", "f2", ">i4", "u1", "i8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_arrays_of_any_type_and_order(dtype, order):
    table = np.asarray(np.random.default_rng(0).integers(0, 200, (70_000, 3)), dtype, order)
    wanted = np.abs(table[:, 0].astype(float) - table[:, 2]).mean()
    np.save("table.npy", table)
    np.save("y.npy", table[:, 0])
    np.save("p.npy", table[:, 2:])
    np.savez_compressed("both.npz", y_true=table[:, 0], y_pred=table[:, 2:], note=np.array("text"))
    found = [
        mae("table.npy", actual="1", predicted="3"),
        mae("p.npy", labels="y.npy", in_order=True),
        mae("both.npz"),
    ]
    assert found == pytest.approx([wanted] * 3, rel=1e-12)


def test_arrays_that_are_refused():
    np.save("objects.npy", np.array([1, "a", None], object))
    np.savez("uneven.npz", y_true=[1, 2], y_pred=[1, 2, 3])
    np.save("cut.npy", np.ones((9, 2)))
    Path("cut.npy").write_bytes(Path("cut.npy").read_bytes()[:-8])
    for name, cause in [
        ("objects.npy", "pickled"),
        ("uneven.npz", "lengths differ"),
        ("cut.npy", "cut short"),
    ]:
        with pytest.raises(RegscoreError, match=f"{name}.*{cause}"):
            regscore.evaluate(name)


def test_an_archive_is_refused_by_what_it_claims():
    with zipfile.ZipFile("bomb.npz", "w") as archive:
        archive.writestr("y_true.npy", b"")
        archive.filelist[0].file_size = 600 << 20
    with pytest.raises(RegscoreError, match="512 MiB"):
        regscore.evaluate("bomb.npz")


def test_the_one_sheet_that_has_the_columns():
    def write(sheets):
        with pd.ExcelWriter("p.xlsx") as book:
            pd.DataFrame({"Notes": ["run 7"]}).to_excel(book, sheet_name="About", index=False)
            for name, frame in sheets.items():
                frame.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)

    write({"Results": FRAME})
    segments = regscore.evaluate("p.xlsx", by="day").result().segments
    assert {one["by"]["day"]: one["metrics"]["mae"] for one in segments} == {
        "2024-01-31": 0.5,
        "2024-02-01": 1.5,
    }
    write({"Old": FRAME, "New": FRAME.assign(Predicted=2)})
    with pytest.raises(RegscoreError, match=r"(?s)Old.*New.*sheet="):
        regscore.evaluate("p.xlsx")
    assert mae("p.xlsx", sheet="new") == 0.5


@pytest.mark.parametrize("orient", ["records", "columns", "split", "table"])
@pytest.mark.parametrize("indent", [None, 1])
def test_json_documents_of_pandas(orient, indent):
    FRAME.drop(columns="day").to_json("p.json", orient=orient, indent=indent)
    assert mae("p.json") == 1


def test_an_object_of_arrays():
    Path("p.json").write_text(json.dumps({"model": "ridge", "y_true": [1.5, 2.5], "y_pred": [2, 4]}))
    assert mae("p.json") == 1
    Path("p.json").write_text(json.dumps({"y_true": [1.5, 2.5], "y_pred": [2, 4, 5]}))
    with pytest.raises(RegscoreError, match="y_"):
        regscore.evaluate("p.json")


def test_aligned_text_under_comments():
    Path("p.txt").write_text("# variable: T\n# units: K\n" + FRAME.to_string(index=False) + "\n")
    assert mae("p.txt") == 1
    np.savetxt("y.txt", FRAME.Actual)
    np.savetxt("p.txt", FRAME.Predicted)
    assert mae("p.txt", labels="y.txt", in_order=True, no_header=True) == 1
    with pytest.raises(RegscoreError, match="no_header"):
        regscore.evaluate("p.txt", labels="y.txt", in_order=True)


def test_a_printed_index_is_never_scored():
    frame = FRAME.drop(columns="day")
    Path("p.txt").write_text(frame.to_string())
    assert mae("p.txt") == 1
    Path("p.txt").write_text(frame.assign(**{"abs error": 1}).to_string())
    with pytest.raises(RegscoreError, match="stands over another column"):
        regscore.evaluate("p.txt")


def test_merged_cells_and_formulas_that_were_never_worked_out():
    FRAME.assign(g="a", id=[1, 2]).set_index(["g", "id"]).to_excel("p.xlsx")
    assert regscore.evaluate("p.xlsx", where="g=a").result().rows == 2
    FRAME.assign(Actual=[1.5, "=1+1"]).to_excel("p.xlsx")
    with pytest.raises(RegscoreError, match=r"line 3.*formula"):
        regscore.evaluate("p.xlsx")


def test_records_under_a_key():
    Path("p.json").write_text(json.dumps({"data": [{"y_true": 1, "y_pred": 2}, {"y_true": 3, "y_pred": 2}]}))
    assert mae("p.json") == 1
