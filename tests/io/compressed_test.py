"""gzip, zstd, zip and .npz."""

import gzip
import io
import subprocess
import zipfile

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table

from tests.support import formats
from tests.support.command import refusal, results
from tests.support.reading import read, refusal_under_a_memory_cap

POINTS = np.random.default_rng(1).random((500, 3))
TEXT = ("x,y,z\n" + "".join("{!r},{!r},{!r}\n".format(*p) for p in POINTS.tolist())).encode()


def zstd(data):
    return subprocess.run(["zstd", "-1"], input=data, capture_output=True, check=True).stdout


def zipped(data):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("folder/a", data)
    return archive.getvalue()


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def fits_after_an_image(points, side=10):
    file = io.BytesIO()
    table = fits.table_to_hdu(Table(points, names=list("xyz")))
    fits.HDUList([fits.PrimaryHDU(np.zeros((side, side))), table]).writeto(file)
    return file.getvalue()


def written(folder, data):
    (folder / "a").write_bytes(data)
    return folder / "a"


@pytest.mark.parametrize("pack", [gzip.compress, zstd, zipped])
@pytest.mark.parametrize("data", [TEXT, npy(POINTS), fits_after_an_image(POINTS)], ids=len)
def test_a_compressed_file(tmp_path, pack, data):
    assert (read(tmp_path, written(tmp_path, pack(data)))["points"] == POINTS).all()


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
def test_streams_that_were_joined(tmp_path, pack):
    file = written(tmp_path, pack(TEXT[:999]) + pack(TEXT[999:]))
    assert (read(tmp_path, file)["points"] == POINTS).all()


def test_a_compressed_scan(tmp_path):
    whole = np.arange(300).reshape(100, 3)
    file = written(tmp_path, gzip.compress(formats.las(whole, 4, 6)))
    assert (read(tmp_path, file)["points"] == formats.las_points(whole)).all()


@pytest.mark.parametrize("form", ["text", "fits", "columns"])
def test_a_file_that_is_larger_than_what_is_kept_of_it(tmp_path, form):
    points = np.arange(3e6 if form == "columns" else 9e4)[:, None] + [0, 0.25, 0.5]
    if form == "text":
        data = "".join(f"{x},{y},{z},{'a' * 800}\n" for x, y, z in points.tolist()).encode()
    else:
        data = fits_after_an_image(points, 3000) if form == "fits" else npy(points.T.copy().T)
    assert len(data) > 68 << 20
    assert (read(tmp_path, written(tmp_path, zstd(data)))["points"] == points).all()


@pytest.mark.parametrize("pack", [gzip.compress, zstd, zipped])
def test_damage_is_refused(tmp_path, pack):
    data = pack(TEXT)
    assert "cut short" in refusal_under_a_memory_cap(written(tmp_path, data[:-3]))
    flipped = data[:5000] + bytes([data[5000] ^ 1]) + data[5001:]
    message = refusal_under_a_memory_cap(written(tmp_path, flipped))
    assert "damaged" in message or "cannot be unzipped" in message
    bad_row = pack(TEXT + b"1,2,three\n")
    assert "line 502, column 'z'" in refusal_under_a_memory_cap(written(tmp_path, bad_row))


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
def test_a_file_that_expands_past_the_memory(tmp_path, pack):
    file = written(tmp_path, pack(b"1,2\n" * 2**22) * 1000)
    assert "it unpacks to about 15." in refusal_under_a_memory_cap(file)


def test_an_array_that_claims_to_expand_past_the_memory(tmp_path):
    data = bytearray(zipped(npy(POINTS)))
    size_at = data.rindex(b"PK\1\2") + 24
    data[size_at:size_at + 4] = (3 << 30).to_bytes(4, "little")
    assert "it unpacks to about 3 GiB" in refusal_under_a_memory_cap(written(tmp_path, data))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(tmp_path, save):
    points, file = np.random.default_rng(2).random((100_000, 3)), tmp_path / "a.npz"
    mass = np.arange(100_000)
    save(file, mass=mass, pos=points, redshift=0.5, notes=np.array([{}], dtype=object))
    found = read(tmp_path, file, "--weights", "mass")
    assert (found["points"] == points).all() and (found["weights"] == mass).all()
    save(file, z=points[:, 2], x=points[:, 0], y=points[:, 1], cell=np.eye(3))
    assert (read(tmp_path, file)["points"] == points).all()
    save(file, pos=points, vel=-points)
    assert "as FILE:/NAME. It has: pos, vel" in refusal("points", "--input", file)
    assert (results(tmp_path, "points", "--input", f"{file}:/vel")["points"] == -points).all()
    assert "Did you mean 'pos'" in refusal("points", "--input", f"{file}:/poss")


def test_a_spreadsheet_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as file:
        file.writestr("[Content_Types].xml", "")
        file.writestr("xl/workbook.xml", "")
    assert "save a spreadsheet as CSV" in refusal("points", "--input", tmp_path / "a.xlsx")
