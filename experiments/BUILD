load("//tools:rules.bzl", "copse_library")

package(default_visibility = ["//:above_kernels"])

exports_files(["copse-plot"])

copse_library(
    name = "experiments",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    deps = [
        "//framework",
        "//io",
        "@fmt",
        "@json",
        "@tbb",
    ],
)

filegroup(
    name = "plot_sources",
    srcs = glob(["copse_plot/*.py"]),
)

sh_binary(
    name = "plot",
    srcs = ["copse-plot"],
    data = [
        ":plot_sources",
        "//:copse",
        "//tools:python",
    ],
)
