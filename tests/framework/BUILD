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
    deps = ["//examples:extensions"],
)

copse_test(
    name = "checker",
    srcs = ["checker_check.cc"],
    deps = ["//examples:extensions"],
)

python_test(
    name = "compile_errors",
    src = "compile_errors_test.py",
    data = [
        "//base:base_headers",
        "//comm:common_headers",
        "//experiments:experiments_headers",
        "//experiments:trace_headers",
        "//experiments:trial_headers",
        "//formulas:common_headers",
        "//framework:run_headers",
        "//io:common_headers",
        "//kernels:common_headers",
        "//scheduler:scheduler_headers",
        "//trees:trees_headers",
    ],
)

copse_test(
    name = "reordering",
    srcs = [
        "batch_check.cc",
        "reordering_check.cc",
    ],
    deps = [
        "//examples:extensions",
        "//formulas",
        "//io",
        "//kernels",
    ],
)
