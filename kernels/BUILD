load("//tools:rules.bzl", "copse_library")

copse_library(
    name = "kernels",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:above_kernels"],
    deps = [
        "//framework",
        "@eigen",
        "@fmt",
    ],
)
