load("//tools:rules.bzl", "python_test")

[python_test(
    name = src[:-len("_test.py")],
    src = src,
    data = [
        "//:README.md",
        "//docs:formula-gallery.md",
        "//docs:python.md",
        "//python",
        "//python:distribution/write_stubs.py",
    ] + glob(
        ["*.py"],
        exclude = ["*_test.py"],
    ),
) for src in glob(["*_test.py"])]
