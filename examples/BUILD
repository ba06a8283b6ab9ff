load("//tools:rules.bzl", "copse_binary")

package(default_visibility = ["//tests:__subpackages__"])

[copse_binary(
    name = kernel,
    srcs = ["kernel.cc"],
    local_defines = ["COPSE_KERNEL='\"%s\"'" % kernel],
    deps = ["//cli"],
) for kernel in [
    "dbscan",
    "emst",
    "fof",
    "gravity",
    "hdbscan",
    "kde",
    "knn",
    "pairs",
    "points",
    "range",
]]
