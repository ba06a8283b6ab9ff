load("//tools:rules.bzl", "copse_binary", "copse_library")

copse_library(
    name = "base",
    srcs = glob(
        ["**/*.cc"],
        exclude = ["internal/instruction_set.cc"],
    ),
    hdrs = glob(["**/*.h"]) + ["internal/built_for.h"],
    linkopts = ["-pthread"],
    unbundled = ["internal/parallel_for.cc"],
    visibility = ["//:above_base"],
    deps = [
        ":instruction_set",
        "@eigen",
        "@fmt",
        "@highway",
        "@tbb",
    ],
)

# It has no other code, so a processor that cannot run the rest can load it.
copse_library(
    name = "instruction_set",
    srcs = ["internal/instruction_set.cc"],
    hdrs = ["internal/instruction_set.h"],
    visibility = ["//:above_base"],
)

# The program is a source and not a tool, so it is built with the library's flags.
genrule(
    name = "built_for",
    srcs = [":describe_build"],
    outs = ["internal/built_for.h"],
    cmd = "$(location :describe_build) >$@",
)

copse_binary(
    name = "describe_build",
    srcs = ["//tools:describe_build.cc"],
    deps = [":vector_layout"],
)

copse_library(
    name = "vector_layout",
    hdrs = ["internal/vector_layout.h"],
    deps = [
        "@eigen",
        "@highway",
    ],
)
