load("//tools:rules.bzl", "copse_binary", "copse_test", "python_test")

copse_test(
    name = "experiments",
    srcs = glob(["*_test.cc"]),
    deps = ["//experiments"],
)

copse_binary(
    name = "two_sweeps",
    srcs = ["two_sweeps.cc"],
    deps = ["//experiments"],
)

[python_test(
    name = src[:-len("_test.py")],
    src = src,
    # Beside another test, 64 ranks take three times as long.
    tags = ["exclusive"] if src == "traffic_test.py" else [],
    data = [
        ":two_sweeps",
        "//experiments:plot",
        "//tests/released:stored",
    ],
) for src in glob(["*_test.py"])]
