load("//tools:rules.bzl", "copse_library", "mpi_test")

copse_library(
    name = "support",
    testonly = True,
    srcs = [
        "formula_case.cc",
        "random_formula.cc",
    ],
    hdrs = glob(["*.h"]),
    deps = [
        "//formulas:common",
        "//tests/support:main",
    ],
)

mpi_test(
    name = "formulas",
    srcs = glob(["*_test.cc"]),
    ranks = [
        1,
        2,
        3,
    ],
    deps = [
        ":support",
        "//formulas",
    ],
)
