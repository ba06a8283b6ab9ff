load("//tools:rules.bzl", "copse_test", "mpi_test")

mpi_test(
    name = "kernels",
    srcs = glob(["*_test.cc"]),
    ranks = [
        1,
        2,
        3,
        7,
    ],
    deps = [
        "//io",
        "//kernels",
    ],
)

copse_test(
    name = "rules",
    srcs = ["rules_check.cc"],
    deps = ["//kernels"],
)
