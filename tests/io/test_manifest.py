import pytest

from lesionkit.io import UnreadableFileError
from lesionkit.io.manifest import read_manifest

CLEAN = 'image,mask,label,patient\na.png,m.png,glioma,007\nb.png,,"x, y",1.10\n'
ROWS = [
    {"image": "a.png", "mask": "m.png", "label": "glioma", "patient": "007"},
    {"image": "b.png", "mask": "", "label": "x, y", "patient": "1.10"},
]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "IMAGE;Mask;Label;Patient\na.png;m.png;glioma;007\nb.png;;x, y;1.10",
        "image\tmask\tlabel\tpatient\na.png\tm.png\tglioma\t007\nb.png\t\tx, y\t1.10\n",
        "Our cohort, 2024;,,\n\n" + CLEAN.replace("\nb", "\n,,,\n\nb") + ",,,\n",
        CLEAN.replace("image,mask,label,patient", "Image path,Masks,Labels,Patient ID"),
        "Images\n" + CLEAN,
        "sep=,\n" + CLEAN.replace(",m", " , m"),
    ],
)
def test_spreadsheet_forms_give_the_clean_rows(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    assert read_manifest(tmp_path / "a.csv") == ROWS


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"file,mask\na,b", "no row has an 'image' column"),
        (b"image,label\na,b,c", "line 2 has more cells"),
        (b"image,label\n,b", "line 2 names no image"),
        (b'image,notes\na,"large\nb,\nc,', "line 2 has a stray quote"),
        (b"image,Image\na,b", "'image' twice"),
        (b"image,volume_index\na,-1", "line 2 has the volume_index '-1'"),
        (b"image,volume_index\na,0\nb,1.5", "line 3 has the volume_index '1.5'"),
        ("image\né".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_an_unusable_manifest_names_the_cause(tmp_path, data, message):
    (tmp_path / "a.csv").write_bytes(data)
    with pytest.raises(UnreadableFileError, match=message):
        read_manifest(tmp_path / "a.csv")


@pytest.mark.parametrize("heading", ["mask_name", "ROI name", "SegmentName", "structure-name"])
def test_the_headings_of_a_segment_and_a_volume(tmp_path, heading):
    (tmp_path / "a.csv").write_text(f"image,Volume Index,{heading},volume\na,1.0,GTV,12.5")
    [row] = read_manifest(tmp_path / "a.csv")
    assert row == {"image": "a", "volume_index": "1.0", "mask_name": "GTV", "volume": "12.5"}
