load("//tools:rules.bzl", "copse_binary")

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

copse_binary(
    name = "formulas",
    srcs = [
        "formulas.cc",
        "hand_written_rules.h",
    ],
    deps = [
        "//formulas",
        "//io",
        "//kernels:knn",
        "//kernels:pairs",
    ],
)
