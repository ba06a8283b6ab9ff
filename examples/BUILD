load("//tools:rules.bzl", "copse_binary", "copse_library")

package(default_visibility = ["//tests:__subpackages__"])

[copse_binary(
    name = kernel,
    srcs = [
        "kernel.cc",
        "//cli:commands/%s.cc" % kernel,
    ],
    bundle = 2,
    local_defines = ["COPSE_MAKE_COMMAND=Make%sCommand" % kernel.title()],
    deps = ["//cli:kernel_program"] + ([] if kernel in ["index", "points"] else ["//kernels:" + kernel]),
) for kernel in [
    "dbscan",
    "emst",
    "fof",
    "gravity",
    "hdbscan",
    "index",
    "kde",
    "knn",
    "normals",
    "outliers",
    "pairs",
    "points",
    "range",
    "triples",
]]

# Whole programs, each with a rule of its own.
[copse_binary(
    name = program,
    srcs = [program + ".cc"] + glob([program + ".h"]),
    deps = ["//:library"],
) for program in [
    "align_scans",
    "cylinder",
    "epidemic",
    "hausdorff",
    "host_program",
    "majority_vote",
    "projected_pairs",
    "scaling",
    "sph_density",
    "tangent_planes",
]]

copse_library(
    name = "extensions",
    hdrs = glob(["*.h"]),
    deps = ["//framework"],
)
