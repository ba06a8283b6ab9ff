load("//tools:rules.bzl", "python_test")

[python_test(
    name = src[:-len("_test.py")],
    src = src,
    data = [
        "//docs:correlations.md",
        "//docs:kernels.md",
        "//docs:scans.md",
        "//docs:search.md",
        "//docs:tables.md",
        "//examples:knn",
        "//experiments:plot",
    ] + glob(["*_1/*"]),
) for src in glob(["*_test.py"])]
