# Who may use each layer. A program outside the project takes //:library.

package_group(
    name = "above_kernels",
    packages = [
        "//",
        "//bench/...",
        "//cli/...",
        "//examples/...",
        "//experiments/...",
        "//tests/...",
    ],
)

package_group(
    name = "above_framework",
    includes = [":above_kernels"],
    packages = ["//kernels/..."],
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
