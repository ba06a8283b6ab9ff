workspace(name = "copse")

load("//third_party:dependencies.bzl", "copse_dependencies")

copse_dependencies()

# Bazel would download these for its own use. A few lines stand in for each.
[
    local_repository(
        name = name,
        path = "third_party/stand_ins/" + name,
    )
    for name in [
        "bazel_skylib",
        "remote_coverage_tools",
        "rules_cc",
        "rules_java",
        "rules_python",
    ]
]
