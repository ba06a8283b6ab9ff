load("//tools:rules.bzl", "copse_binary", "copse_library")

# Manual, since only bench/run installs its header.
copse_binary(
    name = "nanoflann",
    srcs = ["peers/nanoflann.cc"],
    tags = ["manual"],
    deps = ["//io"],
)

copse_binary(
    name = "leaving_times",
    srcs = ["leaving_times.cc"],
    deps = ["//comm"],
)

copse_library(
    name = "hand_written_rules",
    hdrs = ["hand_written_rules.h"],
    deps = ["//formulas:common"],
)

copse_binary(
    name = "formulas",
    srcs = ["formulas.cc"],
    deps = [
        ":hand_written_rules",
        "//formulas",
        "//io",
        "//kernels:knn",
        "//kernels:pairs",
    ],
)
