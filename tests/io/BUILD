load("//tools:rules.bzl", "python_test")

[python_test(
    name = src[:-len("_test.py")],
    src = src,
) for src in glob(["*_test.py"])]
