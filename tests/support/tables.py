"""Tables that Copse has written, as their usual readers see them."""

import numpy as np
import pandas as pd
import pytest

from tests.support.command import run

PLY_TYPES = dict(
    char="i1", uchar="u1", short="<i2", ushort="<u2", int="<i4", uint="<u4", float="<f4",
    double="<f8",
)


def needs(optional_format):
    if optional_format not in run("--version").stdout.splitlines()[-1].split():
        pytest.skip(f"this build has no {optional_format}")


def written(path, *arguments):
    """Runs on one rank and on three, which must write the same. Returns the second run."""
    copies = []
    for ranks in [1, 3]:
        done = run(*arguments, "--table", path, "--ranks", ranks)
        assert done.returncode == 0, done.stderr
        copies.append(loaded(path).to_csv() if path.suffix == ".parquet" else path.read_bytes())
    assert copies[0] == copies[1]
    return done


def loaded(path):
    """As a DataFrame. Integers with blanks are of pandas' nullable types, or else floats."""
    if path.suffix in [".csv", ".tsv"]:
        return pd.read_csv(path, sep=",\t"[path.suffix == ".tsv"], float_precision="round_trip")
    if path.suffix == ".parquet":
        return pd.read_parquet(path)
    if path.suffix == ".ply":
        header, body = path.read_bytes().split(b"end_header\n", 1)
        lines = [line.split() for line in header.decode().splitlines()]
        types = [(line[2], PLY_TYPES[line[1]]) for line in lines if line[0] == "property"]
        return pd.DataFrame(np.frombuffer(body, types))
    from astropy.table import Table

    table = Table.read(path)
    table.convert_bytestring_to_unicode()
    return table.to_pandas()
