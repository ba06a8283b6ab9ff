load("//tools:rules.bzl", "copse_test", "python_test")

copse_test(
    name = "experiments",
    srcs = glob(["*_test.cc"]),
    deps = ["//experiments"],
)

[python_test(
    name = src[:-len("_test.py")],
    src = src,
    data = ["//experiments:plot"],
) for src in glob(["*_test.py"])]
