load("//tools:rules.bzl", "copse_library")

copse_library(
    name = "scheduler",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:above_scheduler"],
    deps = [
        "//comm:common",
        "//trees",
    ],
)
