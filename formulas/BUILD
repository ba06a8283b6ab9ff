load("//tools:rules.bzl", "copse_library")

package(default_visibility = ["//:above_formulas"])

# Name: (its source files, what else it links). A program compiles only the
# rules of the reductions that it depends on.
_REDUCTIONS = {
    "count": (
        ["count"],
        [],
    ),
    "histogram": (
        ["histogram"],
        ["//framework"],
    ),
    "link": (
        ["link"],
        ["//framework"],
    ),
    "smallest": (
        ["smallest"],
        [],
    ),
    "sum": (
        [
            "approximate_sum",
            "derivatives",
            "expansion",
            "moments",
            "sum",
            "support",
        ],
        [],
    ),
}

[copse_library(
    name = name,
    srcs = ["internal/%s.cc" % file for file in files],
    deps = [":common"] + deps,
) for name, (files, deps) in _REDUCTIONS.items()]

copse_library(
    name = "common",
    srcs = glob(
        ["**/*.cc"],
        exclude = ["internal/%s.cc" % file for files, _ in _REDUCTIONS.values() for file in files],
    ),
    hdrs = glob(["**/*.h"]),
    deps = [
        "//framework:run",
        "@eigen",
        "@fmt",
    ],
)

cc_library(
    name = "formulas",
    deps = _REDUCTIONS.keys(),
)

filegroup(
    name = "archives",
    srcs = _REDUCTIONS.keys() + [":common"],
)
