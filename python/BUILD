load("//tools:rules.bzl", "copse_binary", "copse_library")

package(default_visibility = ["//tests:__subpackages__"])

exports_files(["distribution/write_stubs.py"])

copse_library(
    name = "native",
    srcs = glob(
        ["native/*.cc"],
        exclude = ["native/probe.cc"],
    ),
    hdrs = glob(["native/*.h"]),
    alwayslink = True,
    # pybind11's types are hidden, and so must be those that hold them.
    copts = ["-fvisibility=hidden"],
    deps = [
        "//cli:commands",
        "//formulas",
        "@pybind11",
        "@python",
    ],
)

# It exports one name, so it cannot clash with another module's C++ libraries.
copse_binary(
    name = "copse/_builds/native/_core.so",
    srcs = [],
    linkopts = [
        "-Wl,--as-needed",
        "-Wl,--version-script=$(location native/exports.lds)",
    ],
    linkshared = True,
    deps = [
        "native/exports.lds",
        ":native",
    ],
)

copse_binary(
    name = "copse/_builds/native/probe.so",
    srcs = ["native/probe.cc"],
    linkshared = True,
    deps = ["//base:instruction_set"],
)

# The package, as it is imported. The wheel has these libraries once for each
# instruction set: see distribution/copse_backend.py.
filegroup(
    name = "python",
    srcs = glob(["copse/**/*.py*"], exclude = ["**/__pycache__/**"]) + [
        "copse/_builds/native/_core.so",
        "copse/_builds/native/probe.so",
        "copse/py.typed",
    ],
)
