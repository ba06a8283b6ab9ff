load("//tools:rules.bzl", "python_test")

[python_test(
    name = src[:-len("_test.py")],
    src = src,
    data = ["//examples:knn"] + glob(["checkpoint_1/*"]),
) for src in glob(["*_test.py"])]
