load("//tools:rules.bzl", "copse_library", "headers_of")

package(default_visibility = ["//:above_comm"])

_LINKED_TO_MPI = [
    "clique_communicators.cc",
    "internal/mpi_start.cc",
    "internal/mpi_transport.cc",
    "mpi_context.cc",
]

copse_library(
    name = "comm",
    srcs = _LINKED_TO_MPI,
    deps = [
        ":common",
        "@mpi",
    ],
)

# What the higher layers use. The Python package has this alone, so it needs no MPI.
copse_library(
    name = "common",
    srcs = glob(
        ["**/*.cc"],
        exclude = _LINKED_TO_MPI,
    ),
    hdrs = glob(["**/*.h"]),
    linkopts = ["-ldl"],
    deps = [
        ":mpi_header",
        "//base",
        "@eigen",
        "@fmt",
    ],
)

headers_of(
    name = "mpi_header",
    library = "@mpi",
)
