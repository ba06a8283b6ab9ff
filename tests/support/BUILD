load("//tools:rules.bzl", "copse_library")

package(default_visibility = ["//tests:__subpackages__"])

copse_library(
    name = "main",
    testonly = True,
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//comm",
        "//framework",
        "@googletest",
    ],
)

filegroup(
    name = "python",
    srcs = glob(["*.py"]),
)
