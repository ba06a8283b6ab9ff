load("//tools:rules.bzl", "mpi_test")

mpi_test(
    name = "trees",
    srcs = glob(["*_test.cc"]),
    ranks = [
        1,
        2,
        3,
        7,
    ],
)
