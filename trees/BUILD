load("//tools:rules.bzl", "copse_library")

copse_library(
    name = "trees",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:above_trees"],
    deps = [
        "//comm:common",
        "@eigen",
        "@fmt",
    ],
)
