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
        "//formulas",
        "//io",
        "//kernels",
    ],
)

copse_test(
    name = "rules",
    srcs = ["rules_check.cc"],
    deps = ["//kernels"],
)

mpi_test(
    name = "out_of_memory",
    srcs = ["out_of_memory_check.cc"],
    linkopts = [
        "-Wl,--wrap=malloc",
        "-Wl,--wrap=_Znwm",  # operator new
        "-Wl,--wrap=_ZN5copse8internal13AllocateBlockEm",
    ],
    ranks = [
        1,
        2,
    ],
    deps = ["//kernels"],
)
