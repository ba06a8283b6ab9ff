load("//tools:rules.bzl", "copse_library")

copse_library(
    name = "comm",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:above_comm"],
    deps = [
        "//base",
        "@eigen",
        "@fmt",
        "@mpi",
    ],
)
