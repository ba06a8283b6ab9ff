load("//tools:rules.bzl", "copse_binary")

copse_binary(
    name = "copse",
    srcs = ["//cli:main.cc"],
    visibility = ["//visibility:public"],
    deps = ["//cli"],
)

# What a user's program depends on.
cc_library(
    name = "library",
    visibility = ["//visibility:public"],
    deps = [
        "//experiments",
        "//formulas",
        "//io",
        "//kernels",
    ],
)

# `./bazelw run //:install -- PREFIX`, or `-- FILE.tar.gz` for an archive.
alias(
    name = "install",
    actual = "//tools/install",
)

exports_files([
    "LICENSE",
    "README.md",
])

# Who may use each layer.

package_group(
    name = "above_kernels",
    packages = [
        "//",
        "//bench/...",
        "//cli/...",
        "//examples/...",
        "//experiments/...",
        "//python/...",
        "//tests/...",
        "//tools/install",
    ],
)

package_group(
    name = "above_formulas",
    includes = [":above_kernels"],
    packages = ["//kernels/..."],
)

package_group(
    name = "above_framework",
    includes = [":above_formulas"],
    packages = ["//formulas/..."],
)

package_group(
    name = "above_scheduler",
    includes = [":above_kernels"],
    packages = ["//framework/..."],
)

package_group(
    name = "above_trees",
    includes = [":above_scheduler"],
    packages = [
        "//io/...",
        "//scheduler/...",
    ],
)

package_group(
    name = "above_comm",
    includes = [":above_trees"],
    packages = ["//trees/..."],
)

package_group(
    name = "above_base",
    includes = [":above_comm"],
    packages = ["//comm/..."],
)
