load("//tools:rules.bzl", "copse_library")

copse_library(
    name = "comm",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    linkopts = ["-pthread"],
    visibility = ["//:above_comm"],
    deps = [
        "@fmt",
        "@mpi",
        "@tbb",
    ],
)
