from lesionkit.cohort.table import write_csv


def test_a_column_that_comes_late_keeps_its_place(tmp_path):
    rows = [
        {"name": 1, "error": "bad"},
        {"name": 2, "row": 3, "warning": "odd", "error": None},
        {"name": 3, "slice": 1, "row": 2, "dice": 1, "error": None},
    ]
    write_csv(tmp_path / "a.csv", rows)
    assert (tmp_path / "a.csv").read_text().split()[0] == "name,slice,row,dice,warning,error"
