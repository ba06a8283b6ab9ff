load("//tools:rules.bzl", "copse_test", "mpi_test", "python_test")

mpi_test(
    name = "framework",
    srcs = glob(["*_test.cc"]),
    ranks = [
        1,
        2,
        3,
        7,
    ],
)

copse_test(
    name = "checker",
    srcs = ["checker_check.cc"],
)

python_test(
    name = "compile_errors",
    src = "compile_errors_test.py",
    data = ["//%s:%s_headers" % (layer, layer) for layer in [
        "comm",
        "framework",
        "scheduler",
        "trees",
    ]],
)

copse_test(
    name = "reordering",
    srcs = [
        "batch_check.cc",
        "reordering_check.cc",
    ],
    deps = [
        "//io",
        "//kernels",
    ],
)
