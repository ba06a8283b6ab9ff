load("//tools:rules.bzl", "copse_library")

package(default_visibility = ["//:above_kernels"])

# Name: (its source files, what else it links). A program that has one kernel
# then compiles no other's rules.
_KERNELS = {
    "clusters": (
        ["internal/clusters"],
        ["//framework"],
    ),
    "dbscan": (
        ["dbscan"],
        [
            ":clusters",
            "//formulas:smallest",
        ],
    ),
    "emst": (
        [
            "emst",
            "internal/core_distances",
            "internal/fragments",
            "internal/listed_edges",
            "internal/search_rounds",
        ],
        ["//framework"],
    ),
    "fof": (
        [
            "fof",
            "internal/centers",
        ],
        [
            ":clusters",
            "//formulas:link",
        ],
    ),
    "gravity": (
        [
            "gravity",
            "internal/expansions",
            "internal/gravity_units",
            "leapfrog",
        ],
        [],
    ),
    "hdbscan": (
        [
            "hdbscan",
            "internal/condense",
            "internal/merge_tree",
            "internal/select_clusters",
        ],
        [
            ":emst",
            ":knn",
        ],
    ),
    "kde": (
        [
            "bandwidth",
            "internal/gauss_grid",
            "internal/gauss_lattice",
            "internal/smooth_density",
            "kde",
        ],
        [":knn"],
    ),
    "knn": (
        ["knn"],
        ["//formulas:smallest"],
    ),
    "normals": (
        [
            "internal/plane",
            "normals",
        ],
        ["//framework"],
    ),
    "outliers": (
        ["outliers"],
        [
            ":knn",
            "//framework",
        ],
    ),
    "pairs": (
        [
            "correlation",
            "internal/box_shares",
            "internal/pair_counting",
            "internal/pair_weights",
            "internal/random_pairs",
            "pairs",
            "regions",
        ],
        [
            ":sight_counts",
            "//formulas:histogram",
        ],
    ),
    "range": (
        ["range"],
        ["//formulas:count"],
    ),
    "sight_counts": (
        ["internal/sight_counts"],
        ["//framework"],
    ),
    "triples": (
        [
            "internal/edge_correction",
            "internal/harmonic_sums",
            "triples",
        ],
        ["//framework"],
    ),
}

[copse_library(
    name = name,
    srcs = [file + ".cc" for file in files],
    deps = [":common"] + deps,
) for name, (files, deps) in _KERNELS.items()]

copse_library(
    name = "common",
    srcs = glob(
        ["**/*.cc"],
        exclude = [file + ".cc" for files, _ in _KERNELS.values() for file in files],
    ),
    hdrs = glob(["**/*.h"]),
    deps = [
        "//formulas:common",
        "//framework:run",
        "@eigen",
        "@fmt",
    ],
)

cc_library(
    name = "kernels",
    deps = _KERNELS.keys(),
)

filegroup(
    name = "archives",
    srcs = _KERNELS.keys() + [":common"],
)
