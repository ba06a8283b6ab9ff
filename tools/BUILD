package(default_visibility = ["//:__subpackages__"])

exports_files([
    "python",
    "run_pytest.sh",
    "run_ranks.sh",
])

filegroup(
    name = "scripts",
    srcs = [
        "hosts.py",
        "local_mpi.sh",
        "mpi_leaks.txt",
        "python",
    ],
)

cc_library(
    name = "keep_modules",
    srcs = ["keep_modules.cc"],
    visibility = ["//visibility:public"],
    alwayslink = True,
)
