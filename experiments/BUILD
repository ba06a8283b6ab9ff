load("//tools:rules.bzl", "copse_library")

package(default_visibility = ["//:above_kernels"])

exports_files(["copse-plot"])

# What a single run needs.
copse_library(
    name = "trial",
    hdrs = ["trial.h"],
    deps = ["//framework:run"],
)

copse_library(
    name = "trace",
    srcs = ["trace.cc"],
    hdrs = ["trace.h"],
    deps = [
        ":trial",
        "//io",
        "@fmt",
    ],
)

copse_library(
    name = "experiments",
    srcs = glob(
        ["**/*.cc"],
        exclude = ["trace.cc"],
    ),
    hdrs = glob(
        ["**/*.h"],
        exclude = [
            "trace.h",
            "trial.h",
        ],
    ),
    deps = [
        ":trace",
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
