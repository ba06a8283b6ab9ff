load("//tools:rules.bzl", "copse_library")

package(default_visibility = ["//:above_kernels"])

# Copse's own formats, samples and the sky. These need no other library.
_COMMON = glob(["internal/index_*.cc"]) + [
    "generate.cc",
    "internal/checkpoint_file.cc",
    "internal/coordinate_names.cc",
    "internal/file.cc",
    "internal/plots.cc",
    "internal/result_folder.cc",
    "internal/shared_file.cc",
    "internal/staged_file.cc",
    "internal/words.cc",
    "open_tree.cc",
    "sky.cc",
]

copse_library(
    name = "common",
    srcs = _COMMON,
    hdrs = glob(["**/*.h"]),
    deps = [
        "//trees",
        "@eigen",
        "@fmt",
        "@json",
    ],
)

copse_library(
    name = "io",
    srcs = glob(
        ["**/*.cc"],
        exclude = _COMMON,
    ),
    # Its library's header opens the namespace std.
    unbundled = ["unpacking/laz.cc"],
    deps = [
        ":common",
        "//comm",
        "@cfitsio",
        "@hdf5",
        "@laszip",
        "@libzip",
        "@lzf",
        "@parquet",
        "@zlib",
        "@zstd",
    ],
)
