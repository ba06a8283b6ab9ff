load("//tools:rules.bzl", "copse_library")

package(default_visibility = ["//:above_framework"])

# What a program does not compile if its rules give only numbers, records or the
# k best.
_BEYOND_A_PLAIN_RUN = glob(["checker/*.cc"]) + [
    "batch.cc",
    "bins.cc",
    "components.cc",
    "groups.cc",
    "results/bin_search.cc",
    "results/bin_table.cc",
    "results/histogram.cc",
    "results/lightest_edges.cc",
    "results/links.cc",
    "results/point_copies.cc",
    "results/region_tally.cc",
    "results/tally.cc",
    "results/union_find.cc",
]

copse_library(
    name = "run",
    srcs = glob(
        ["**/*.cc"],
        exclude = _BEYOND_A_PLAIN_RUN,
    ),
    hdrs = glob(["**/*.h"]),
    deps = [
        "//comm:common",
        "//scheduler",
        "//trees",
        "@eigen",
        "@fmt",
    ],
)

copse_library(
    name = "framework",
    srcs = _BEYOND_A_PLAIN_RUN,
    deps = [":run"],
)
