load("//tools:rules.bzl", "copse_library")

copse_library(
    name = "io",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    # Its library's header opens the namespace std.
    unbundled = ["unpacking/laz.cc"],
    visibility = ["//:above_kernels"],
    deps = [
        "//comm",
        "//trees",
        "@cfitsio",
        "@eigen",
        "@fmt",
        "@hdf5",
        "@json",
        "@laszip",
        "@libzip",
        "@lzf",
        "@parquet",
        "@zlib",
        "@zstd",
    ],
)
