"""Tables as catalogue services, halo finders and scanners write them."""

import bz2
import lzma

import numpy as np
import pytest

from tests.support.command import refusal, results

SKY = [[10.5, 41.25], [200.25, -3.5]]
SPACE = [[1.5, 2.5, 3.5], [4.25, 5.25, 6.25]]

VIZIER = (
    "#\n#Column\tRAJ2000\t(F8.4)\tRight ascension\n\n"
    "RAJ2000\tDEJ2000\tVmag\ndeg\tdeg\tmag\n--------\t--------\t----\n"
    "010.5000\t+41.2500\t    \n200.2500\t-03.5000\t 9.5\n\n#END#\n"
)
IPAC = """\\fixlen = T
\\ A comment, with ra and dec
|     name|      ra|--dec--|   mag|
|     char|  double| double|double|
|         |     deg|    deg|      |
|     null|    null|   -999|  null|
   NGC 224     10.5   41.25   null
             200.25    -3.5    9.5
"""
ON_THE_SKY = {
    "VizieR": VIZIER,
    "VizieR with semicolons": VIZIER.replace("\t", ";"),
    "VizieR with hours too": (
        "_RAJ2000\t_DEJ2000\tRAJ2000\tDEJ2000\n"
        'deg\tdeg\t"h:m:s"\t"d:m:s"\n---\t---\t---\t---\n'
        "010.50\t+41.25\t00 42 00.0\t+41 15 00\n200.25\t-03.50\t13 21 00.0\t-03 30 00\n"
    ),
    "IPAC": IPAC,
    "SExtractor": (
        "#   1 NUMBER       Running object number\n#   2 MAG_APER     Magnitudes  [mag]\n"
        "#   4 ALPHA_J2000  Right ascension [deg]\n#   5 DELTA_J2000  Declination [deg]\n"
        "  1  20.1 20.2   10.5 +41.25\n  2  21.1 21.2 200.25   -3.5\n"
    ),
    "ECSV": (
        "# %ECSV 1.0\n# ---\n# datatype:\n# - {name: ra, unit: deg, datatype: float64}\n"
        'name ra dec\n"M 31" 10.5 41.25\n"" 200.25 -3.5\n'
    ),
    "SkyServer": "#Table1\nobjid,ra,dec,z\n12376,10.5,41.25,0.1\n12377,200.25,-3.5,0.2\n",
    "TOPCAT in a frame": (
        "+--------+-------+\n| RA     | DEC   |\n+--------+-------+\n"
        "| 10.5   | 41.25 |\n| 200.25 | -3.5  |\n+--------+-------+\n"
    ),
    "units and no ruler": "lat,lng\ndegrees_north,degrees_east\n41.25,10.5\n-3.5,200.25\n",
}
AHF = "#ID(1)\tMvir(2)\tXc(3)\tYc(4)\tZc(5)\t\n 0\t1e9\t1.5\t2.5\t3.5\n 1\t2e9\t4.25\t5.25\t6.25\n"
IN_SPACE = {
    "AHF": AHF,
    "consistent-trees": (
        "#scale(0) mmp?(1) x(2) y(3) z(4) Spin\n#Omega_M = 0.3; h0 = 0.7\n"
        "#Scale: Scale factor of a halo.\n#Consistent Trees Version 1.01 of today\n1\n"
        "#tree 7\n1.0 1 1.5 2.5 3.5 0.1\n0.9 1 4.25 5.25 6.25 0.2\n"
    ),
    "CloudCompare": "//X,Y,Z,Intensity\n2\n1.5,2.5,3.5,7\n4.25,5.25,6.25,9\n",
    "PCD": (
        "# .PCD v0.7\nVERSION 0.7\nFIELDS normal x y z rgb label\nSIZE 4 4 4 4 4 4\n"
        "TYPE F F F F F U\nCOUNT 3 1 1 1 1 1\nWIDTH 2\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\n"
        "POINTS 2\nDATA ascii\n0 0 1 1.5 2.5 3.5 4.2e6 1\n0 1 0 4.25 5.25 6.25 4.2e6 2\n"
    ),
}


def written(folder, data, name="table"):
    (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return folder / name


@pytest.mark.parametrize("source", ON_THE_SKY)
def test_a_catalogue_of_the_sky(tmp_path, source):
    file = written(tmp_path, ON_THE_SKY[source])
    found = results(tmp_path, "points", "--input", file, "--sphere")
    assert found["points"].tolist() == SKY
    assert found["report"]["inputs"]["input"]["notes"] == []


@pytest.mark.parametrize("source", IN_SPACE)
def test_haloes_and_scans(tmp_path, source):
    found = results(tmp_path, "points", "--input", written(tmp_path, IN_SPACE[source]))
    assert found["points"].tolist() == SPACE


def test_a_numbered_name_answers_with_and_without_its_number(tmp_path):
    choice = ["--columns", "Zc,Yc(4)", "--weights", "mvir"]
    found = results(tmp_path, "points", "--input", written(tmp_path, AHF), *choice)
    assert found["points"].tolist() == [[3.5, 2.5], [6.25, 5.25]]
    assert found["weights"].tolist() == [1e9, 2e9]


def test_units_above_a_ruler_are_not_the_names(tmp_path):
    file = written(tmp_path, "Plx\tVmag\nmas\tmag\n---\t---\n1\t2\n")
    found = results(tmp_path, "points", "--input", file, "--columns", "vmag,plx")
    assert found["points"].tolist() == [[2, 1]]


@pytest.mark.parametrize(
    "text, cause",
    [
        (IPAC.replace("   -3.5", "   -999"), "line 8, column 'dec': '-999' stands for a missing"),
        (IPAC.replace("200.25 ", "200.251"), "line 8: it has 1 cells"),
        (
            'RAJ2000\tDEJ2000\n"h:m:s"\t"d:m:s"\n---\t---\n00 42 00.0\t+41 15 00\n',
            "line 4, column 'RAJ2000': '00 42 00.0' is not a number: give angles in decimal",
        ),
    ],
    ids=["null", "overflow", "hours"],
)
def test_what_is_no_angle_is_refused(tmp_path, text, cause):
    assert cause in refusal("points", "--input", written(tmp_path, text), "--sphere")


@pytest.mark.parametrize(
    "name, data, cause",
    [
        ("a", bytes(257) + b"ustar", "a tar archive"),
        ("a", b"ASTM-E57\1\0\0\0", "it is E57"),
        ("a", bz2.compress(b"1 2\n"), "bunzip2"),
        ("a", lzma.compress(b"1 2\n"), "unxz"),
        ("a", b"FIELDS x\nDATA binary\n\0\0\x80?", "binary PCD"),
        ("a", np.arange(9.0).tobytes(), "binary formats that Copse reads are"),
        ("a", '<?xml version="1.0"?>\n<TD> 1 </TD>\n', "VOTable"),
        ("a", "[[1, 2, 3],\n [4, 5, 6]]\n", "JSON"),
        ("a", "OFF\n2 0 0\n1 2 3\n4 5 6\n", "OFF mesh"),
        ("a.obj", "v 1 2 3\nv 4 5 6\nv 7 8 9\nf 1 2 3\n", "OBJ mesh"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_another_format_is_named(tmp_path, name, data, cause):
    message = refusal("points", "--input", written(tmp_path, data, name))
    assert cause in message and "UTF-16" not in message


def test_a_header_may_start_as_a_binary_format_does(tmp_path):
    file = written(tmp_path, "PAR1,x,y\n7,1,2\n")
    assert results(tmp_path, "points", "--input", file)["points"].tolist() == [[1, 2]]
