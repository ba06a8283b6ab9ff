import re

import numpy as np
import pytest

from tests.support.command import refusal, results, run, saved

POINTS = [[1.5, -2], [3, 4000], [0.25, 6]]

SAME_POINTS = {
    "plain": "x,y\n1.5,-2\n3,4000\n0.25,6\n",
    "no header or last line end": "1.5,-2\n3,4e3\n.25,+6",
    "tabs": "x\ty\n1.5\t-2\n3\t4000\n0.25\t6\n",
    "aligned": "  X      Y\n  1.5   -2\n  3   4.0D+03 # a remark\n  0.25\t 6 \n",
    "decimal commas": "x;y\n1,5;-2\n3;4000\n0,25;6\n",
    "decimal commas, no header": "1,5;-2\n3;4000\n0,25;6\n",
    "quoted decimal commas": 'x,y\n"1,5",-2\n3,4000\n"0,25",6\n',
    "semicolons": "x;y\n1.5;-2\n3;4000\n0.25;6\n",
    "windows": "\ufeffX, Y\r\n1.5, -2\r\n3, 4000\r\n0.25, 6\r\n",
    "old mac": "x,y\r1.5,-2\r3,4000\r0.25,6\r",
    "empty rows": "\n\nx,y\n,\n1.5,-2\n\n3,4000\n  \n0.25,6\n,\n,\n",
    "title": "Survey of 2024, north\nPage 1,\n\nx,y\n1.5,-2\n3,4000\n0.25,6\n",
    "title with a number": "Survey 2024\nx y\n1.5 -2\n3 4000\n0.25 6\n",
    "title, no header": "My points\n1.5,-2\n3,4000\n0.25,6\n",
    "count": "3\n1.5 -2\n3 4000\n0.25 6\n",
    "comments": "# made by hand\nx,y\n1.5,-2\n# 9,9\n3,4000\n% so\n0.25,6\n",
    "header in a comment": "# id y x\n0 -2 1.5\n1 4000 3\n2 6 0.25\n",
    "sentence in a comment": "# two words\n1.5 -2\n3 4000\n0.25 6\n",
    "ruler": "x | y\n--+--\n1.5 | -2\n3 | 4000\n0.25 | 6\n",
    "quotes and text": '"name","y","x"\n"a, ""b""","-2",1.5\n5" pipe,4000,3\n,6,0.25\n',
    "text with no header": "Route 66\t1.5\t-2\nb\t3\t4000\nc 5\t0.25\t6\n",
    "a point named as totals are": "name,x,y\nSum,1.5,-2\nTotal,3,4000\nOslo,0.25,6\n",
    "last column of words": "x y town\n1.5 -2 Rome\n3 4000 New York\n0.25 6 Oslo\n",
    "line break in a cell": 'x,note,y\n1.5,"a\n7,b,8\nc",-2\n3,d,4000\n0.25,e,6\n',
    "old mac, line feed in a cell": 'x,note,y\r1.5,"a\n7,b,8",-2\r3,d,4000\r0.25,e,6\r',
    "windows, line feed in a name": 'x,"my\nnote",y\r\n1.5,a,-2\r\n3,d,4000\r\n0.25,e,6\r\n',
    "index from pandas": ",x,y\n0,1.5,-2\n1,3,4000\n2,0.25,6\n",
    "row names from R": '"x" "y"\n"1" 1.5 -2\n"2" 3 4000\n"3" 0.25 6\n',
    "separators at the end": "x,y,\n1.5,-2,\n3,4000,\n0.25,6,\n",
    "separators after the rows only": "x,y\n1.5,-2,\n3,4000,\n0.25,6,\n",
    "typeset minus": "1.5,\u22122\n3,4000\n0.25,6\n",
    "numbered names": "#id(0) x(1) y(2)\n#Omega = 0.3\n#in Mpc too\n0 1.5 -2\n1 3 4000\n2 .25 6\n",
    "names, then x in a sentence": "# id x y\n# x and y\n0 1.5 -2\n1 3 4000\n2 .25 6\n",
    "names after a label": "## Columns: id, x, y\n0 1.5 -2\n1 3 4000\n2 .25 6\n",
    "names with another separator": "# id x y\n0,1.5,-2\n1,3,4000\n2,.25,6\n",
    "names with units": "id X [m] Y [m]\n0 1.5 -2\n1 3 4000\n2 .25 6\n",
    "units in a row": "x,y\n[m],[m]\n1.5,-2\n3,4000\n0.25,6\n",
    "sentence with a comma": "# Survey one, north\n1.5,-2\n3,4000\n0.25,6\n",
    "too few names": "# x y\n1.5 -2 7\n3 4000 8\n0.25 6 9\n",
    "index and no names from pandas": ",0,1\n0,1.5,-2\n1,3,4000\n2,0.25,6\n",
    "gaps in an unused column": "x,m,y\n1.5,,-2\n3,NA,4000\n0.25,1,6\n",
}

REFUSED = [
    ("x,y\n1,2\n3,\n5,6\n", "line 3, column 'y': the cell is empty"),
    ("x,y\n1,2\n\n3,abc\n5,6\n", "line 4, column 'y': 'abc' is not a number"),
    ("1,2,3,4\n1,2,,4\n1,2,3,4\n", "the cell is empty. All 4 columns of numbers were taken"),
    ("1,abc\n3,4\n5,6\n", "line 1, column 1: 'abc'"),
    ("1 abc\n# x y\n3 4\n5 6\n", "line 1, column 'y': 'abc'"),
    ("NA,NA\n3,4\n5,6\n", "line 1, column 0: 'NA'"),
    ("x,y\nm,m\n3,4\n5,6\n", "line 2, column 'x': 'm'"),
    ("x,y\n1,2\n#N/A,4\n", "line 3, column 'x': '#N/A'"),
    ("x,y\n1,2\n3,nan\n", "not a finite number"),
    ("x,y\n1,2\n3,1e999\n", "not a finite number"),
    ("1,2,3\n4,5\n6,7,8\n", "line 2: it has 2 cells"),
    ("4,5\n1,2,3\n6,7,8\n", "line 1: it has 2 cells"),
    ("x,y\n1,2\n3,4,5\n6,7\n", "line 3: it has 3 cells"),
    ("x\ty\n1,234\t5\n2,500\t6\n", "line 2, column 'x': '1,234' may have a decimal mark"),
    ("x;y\n1,5;2,5\n1.234;6,5\n", "line 3, column 'x': '1.234' may have"),
    ('x,y\n1,2\n"3,000.5",4\n', "line 3, column 'x': '3,000.5' may have"),
    ("x,y\nkm,km\n3,4\n", "If this line gives units"),
    ("x\n1,5\n2,5\n", "may be two columns"),
    ("name,x,y\na,1,2\n#1,3,4\n", "line 3: this may be a comment or a row"),
    ("name,x,y\n#1,3,4\na,1,2\n", "line 2: this may be a comment or a row"),
    ("#1,3,4\na,1,2\n", "line 1: this may be a comment or a row"),
    ("colour,x,y\n#ff0000,3,4\n#00ff00,1,2\n", "line 2: this may be a comment or a row"),
    ("name,x,y\na,1,2\nb,3,4\nTotal,4,6\n\n", "line 4: this may be a row of totals"),
    ("a;1;2\nb;3;4\n;;\nSUM:;4;6\nmean;2;3", "line 4: this may be a row of totals"),
    ("a,b\n1,2\n", "--columns. Its columns are: a, b"),
    ("x,x,y\n1,2,3\n", "both named 'x'"),
    ("x,y\n1,\x1b[2J\n3,4\n", "'?[2J'"),
    ("", "empty"),
    ("\n\n", "no table"),
    ("x,y\n1,2\n" + "1" * 3_000_000, "line 3: it is longer than the limit"),
]


def written(tmp_path, text, name="a.csv"):
    (tmp_path / name).write_bytes(text.encode())
    return tmp_path / name


@pytest.mark.parametrize("form", SAME_POINTS)
def test_reads_a_table_as_people_save_it(tmp_path, form):
    file = written(tmp_path, SAME_POINTS[form])
    assert results(tmp_path, "points", "--input", file)["points"].tolist() == POINTS


@pytest.mark.parametrize("form", ["windows", "empty rows", "line break in a cell", "old mac"])
@pytest.mark.parametrize("ranks", [3, 7])
def test_ranks_may_cut_the_text_anywhere(tmp_path, form, ranks):
    file = written(tmp_path, SAME_POINTS[form])
    read = results(tmp_path, "points", "--input", file, "--ranks", ranks)
    assert read["points"].tolist() == POINTS


@pytest.mark.parametrize("text, cause", REFUSED, ids=range(len(REFUSED)))
def test_names_the_line_and_the_cause(tmp_path, text, cause):
    file = written(tmp_path, text)
    message = refusal("points", "--input", file)
    assert message.startswith(f"copse: {file}: ")
    assert cause in message


def test_names_the_first_bad_line_on_any_ranks(tmp_path):
    file = written(tmp_path, "x,y\n" + ("1,2\n" * 500 + "1,-\n") * 3)
    assert "line 502," in refusal("points", "--input", file, "--ranks", 5)


# Cells as they stand in the file. Some have lines that would pass for rows, and some have quotes
# that would pass for the start or end of a cell.
NOTES = {
    "lines like rows": ['"a\n7,b,8\n9,c"', "d"],
    "breaks at both ends": ['"\n7,b,8\n"'],
    "quotes that open nothing": ['5"', '"a', "b", 'c"d', '"e\n""f"",\n# g"', '""', '""""'],
}


def with_notes(points, notes, comment=""):
    rows = [f"{x},{notes[i % len(notes)]},{y}\n" for i, (x, y) in enumerate(points)]
    return "x,note,y\n" + "".join(row + comment * (i % 5 == 0) for i, row in enumerate(rows))


@pytest.mark.parametrize("ranks", [2, 5, 11])
def test_quotes_mislead_no_rank(tmp_path, ranks):
    points = np.random.default_rng(ranks).integers(0, 999, (40, 2)).tolist()
    texts = [with_notes(points, notes) for notes in NOTES.values()]
    texts += [with_notes(points, ["a", '"b\n1,c,2\n"'], '# it is,"5\n% or 6",\n')]
    texts += [text.replace("\n", end) for text in texts for end in ["\r\n", "\r"]]
    # Each file by itself, so that the ranks cut it in many places.
    clean = written(tmp_path, with_notes(points, ["a"]), "clean.csv")
    files = [clean] + [written(tmp_path, text, f"{i}.csv") for i, text in enumerate(texts)]
    inputs = [f"--input {file}" for file in files] + [f"--input '{tmp_path}/*.csv'"]
    jobs = "".join(f"points {words} --output {tmp_path}/{i}\n" for i, words in enumerate(inputs))
    done = run("batch", written(tmp_path, jobs, "jobs"), "--ranks", ranks, "--group-size", ranks)
    assert done.returncode == 0, done.stderr
    read = [np.load(tmp_path / f"{i}/points.npy").tolist() for i in range(len(inputs))]
    assert read == [points] * len(files) + [points * len(files)]


def test_only_true_rows_are_counted_or_refused(tmp_path):
    rows = '1,"a\n,,\n#3,b,4\n5,c,bad\n",2\n' * 50
    text = "x,note,y\n" + rows + ",,\n" + rows
    report = results(tmp_path, "points", "--input", written(tmp_path, text), "--ranks", 7)["report"]
    (note,) = report["inputs"]["input"]["notes"]
    assert report["points"] == 100 and "1 row of empty cells" in note
    file = written(tmp_path, text + "1,a,first\n" + rows + "1,a,second\n")
    assert "line 503, column 'y': 'first'" in refusal("points", "--input", file, "--ranks", 7)


def test_a_quote_that_would_close_beyond_the_limit_of_its_row_is_a_character(tmp_path):
    """The second rank starts in the long cell, from where the last quote is within the limit."""
    long_cell = '"' + "text\n" * 120_000 + '"'
    rows = ["1,a,b,2"] * 1000 + [f'3,{long_cell},"b,4'] + ["5,a,b,6"] * 80_000 + ['7,a,b",8']
    file = written(tmp_path, "x,note,more,y\n" + "\n".join(rows))
    read = results(tmp_path, "points", "--input", file, "--ranks", 3)["points"]
    assert read.tolist() == [[1, 2]] * 1000 + [[3, 4]] + [[5, 6]] * 80_000 + [[7, 8]]


@pytest.mark.parametrize("notes", [["a"] * 500_000 + ['"b\nc"'], *NOTES.values()], ids=range(4))
def test_each_rank_reads_about_its_share_of_the_bytes(tmp_path, notes):
    def read_on_three_ranks(points):
        file = written(tmp_path, with_notes(points, notes))
        # The kernel adds what a child has read to its parent's count.
        counting = ["mpirun", "-n", "3", "sh", "-c", '"$0" "$@" && grep rchar /proc/$$/io']
        line = ["points", "--input", file, "--threads", 2, "--output", tmp_path / "out"]
        done = run(*line, launcher=counting)
        assert done.returncode == 0, done.stderr
        assert np.load(tmp_path / "out/points.npy").tolist() == points
        counts = list(map(int, re.findall(r"rchar: (\d+)", done.stdout)))
        assert len(counts) == 3
        return max(counts), file.stat().st_size / 3

    points = np.random.default_rng(1).integers(10**14, size=(1000, 2)).tolist()
    to_start, _ = read_on_three_ranks(points[:9])
    most, share = read_on_three_ranks(points * 900)
    # The head of 2 MiB, and a row's limit beyond each of two stretches.
    assert share < most - to_start < share + 4.5 * 2**20


def test_says_what_it_took_and_passed_over(tmp_path):
    done = run("points", "--input", written(tmp_path, "My towns\n1,a,2\n3,b,4\n"))
    assert "columns 0, 2" in done.stdout
    assert "line 1, 'My towns', was taken as a title" in done.stderr


@pytest.mark.parametrize(
    "text, count, note",
    [
        ("x,y\n,\n1,2\n\n,\n3,4\n,\n,\n", 2, "2 rows of empty cells were skipped, so the ids"),
        ('x\n1\n""\n3\n\n', 2, "1 row of empty cells was skipped"),
        ("name x y\n#1 3 4\na 1 2\n", 1, "1 row behind a comment mark was skipped"),
        ("id,x,y\n#1,3,4\n2,1,2\n#3,1,2\n", 1, "2 rows behind a comment mark"),
        ("0,1,2\n0.5,1.5,2.5\n", 2, "line 1, '0,1,2', was taken as a point, but may be a header"),
        ("# x y\n1 2 3 4\n", 1, "line 1, '# x y', was not taken for the names of the 4"),
        ("# id, x and y in m\n1 2 3\n", 1, "was not taken for the names of the 3"),
        ("# id px py\n1 2 3\n", 1, "names no x and y, so all 3 columns"),
    ],
)
def test_notes_what_may_be_misread_once_on_any_ranks(tmp_path, text, count, note):
    report = results(tmp_path, "points", "--input", written(tmp_path, text), "--ranks", 3)["report"]
    (only,) = report["inputs"]["input"]["notes"]
    assert note in only and report["points"] == count


def test_a_sentence_gives_no_names(tmp_path):
    found = results(tmp_path, "points", "--input", written(tmp_path, "# x and y\n1 2 3\n4 5 6\n"))
    assert found["points"].tolist() == [[1, 2, 3], [4, 5, 6]]
    assert found["report"]["inputs"]["input"]["columns"] == ["0", "1", "2"]


def test_a_name_may_have_quotes(tmp_path):
    file = written(tmp_path, 'a,"5"" pipe"\n1,2\n')
    found = results(tmp_path, "points", "--input", file, "--columns", '5" pipe,a')
    assert found["points"].tolist() == [[2, 1]]


def test_suggests_a_column(tmp_path):
    file = written(tmp_path, "easting,northing\n1,2\n")
    assert "Did you mean 'easting'?" in refusal("points", "--input", file, "--columns", "estng")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_refuses_utf16_by_name(tmp_path, encoding):
    (tmp_path / "a.txt").write_bytes(SAME_POINTS["tabs"].encode(encoding))
    assert "UTF-16" in refusal("points", "--input", tmp_path / "a.txt")


@pytest.mark.parametrize("dimensions", [3, 5])
def test_written_numbers_read_back_to_the_same_bits(tmp_path, dimensions):
    bits = np.random.default_rng(2).integers(0, 2**64, (150_000, dimensions), dtype=np.uint64)
    values = np.nan_to_num(bits.view(float))
    file = saved(tmp_path / "a.npy", values)
    run("points", "--input", file, "--format", "csv", "--output", tmp_path / "csv", "--ranks", 3)
    text = tmp_path / "csv/points.csv"
    assert np.array_equal(np.loadtxt(text, delimiter=",", skiprows=1), values)
    assert results(tmp_path, "points", "--input", text)["points"].tobytes() == values.tobytes()


@pytest.mark.parametrize("ranks", [1, 3])
def test_pieces_run_on_in_numeric_order_with_their_weights(tmp_path, ranks):
    for piece in [10, 2, 1]:
        written(tmp_path, f"y,x\n0,{piece}\n1,{piece}\n", f"part{piece}.csv")
    last = saved(tmp_path / "last.npy", [[7.0, 7.0]])
    weights = written(tmp_path, "mass\n" + "".join(f"{i}\n" for i in range(7)), "w.txt")
    arguments = ["--input", tmp_path / "part*.csv", "--input", last, "--weights-file", weights]
    read = results(tmp_path, "points", *arguments, "--ranks", ranks)
    assert read["points"][:, 0].tolist() == [1, 1, 2, 2, 10, 10, 7]
    assert read["weights"].tolist() == list(range(7))
