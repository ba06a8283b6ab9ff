load("//tools:rules.bzl", "copse_library")

copse_library(
    name = "framework",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:above_framework"],
    deps = [
        "//comm",
        "//scheduler",
        "//trees",
        "@eigen",
        "@fmt",
    ],
)
