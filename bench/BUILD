load("//tools:rules.bzl", "copse_binary", "copse_library")

# Manual, since only bench/run installs its header.
copse_binary(
    name = "nanoflann",
    srcs = ["peers/nanoflann.cc"],
    tags = ["manual"],
    deps = ["//io"],
)

[copse_binary(
    name = name,
    srcs = [name + ".cc"],
    deps = ["//comm"],
) for name in [
    "collectives",
    "leaving_times",
]]

copse_library(
    name = "hand_written_rules",
    hdrs = ["hand_written_rules.h"],
    deps = ["//formulas:common"],
)

copse_binary(
    name = "formulas",
    srcs = ["formulas.cc"],
    deps = [
        ":hand_written_rules",
        "//formulas",
        "//io",
        "//kernels:knn",
        "//kernels:pairs",
    ],
)

copse_binary(
    name = "small_calls",
    srcs = ["small_calls.cc"],
    deps = [
        "//formulas:sum",
        "//io",
        "//kernels:knn",
        "//kernels:range",
    ],
)

# Manual, since only the benchmark's scripts install SimGrid. Its mpi.h and its
# library come first, and so take the place of Open MPI's.
copse_binary(
    name = "fat_tree.so",
    srcs = ["fat_tree.cc"],
    copts = [
        "-I/usr/include/smpi",
        "-DSMPI_NO_OVERRIDE_MALLOC",
    ],
    linkopts = [
        "-lsimgrid",
        "-Wl,-Bsymbolic",
    ],
    linkshared = True,
    tags = ["manual"],
    deps = [
        "//io",
        "//kernels:knn",
        "//kernels:pairs",
    ],
)
