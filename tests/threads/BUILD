load("//tools:rules.bzl", "mpi_test")

# .ci/run also runs these with --config=tsan.
mpi_test(
    name = "threads",
    srcs = ["many_threads_test.cc"],
    ranks = [
        1,
        3,
    ],
    deps = [
        "//io",
        "//kernels",
    ],
)
