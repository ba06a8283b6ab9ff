load("//tools:rules.bzl", "copse_library")

exports_files(["main.cc"])

copse_library(
    name = "cli",
    srcs = glob(
        ["**/*.cc"],
        exclude = ["main.cc"],
    ),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:above_kernels"],
    deps = [
        "//experiments",
        "//io",
        "//kernels",
        "@cli11",
        "@fmt",
        "@json",
    ],
)
