load("//tools:rules.bzl", "copse_library")

copse_library(
    name = "kernels",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    bundle = 3,  # Rules are slow to compile, so more cores should have a share.
    visibility = ["//:above_kernels"],
    deps = [
        "//framework",
        "@eigen",
        "@fmt",
    ],
)
