"""Macros for the libraries, programs and tests of Copse."""

# g++ 12 finds uninitialised values in its own AVX-512 header, by way of Eigen.
# tools/tidy has clang look for real ones.
_WARNINGS = ["-Wall", "-Wextra", "-Wno-maybe-uninitialized", "-Wno-uninitialized"]

# Tests take longer to compile than to run. What they test is built in full.
_TEST_OPTIONS = _WARNINGS + ["-O1"]

def copse_library(name, **kwargs):
    """A library whose headers are included as copse/FOLDER/NAME.h."""
    native.cc_library(
        name = name,
        copts = _WARNINGS,
        include_prefix = "copse/" + native.package_name(),
        linkstatic = True,
        **kwargs
    )
    native.filegroup(
        name = name + "_headers",
        srcs = kwargs.get("hdrs", []),
        visibility = ["//:above_kernels"],
    )

def copse_binary(name, **kwargs):
    native.cc_binary(name = name, copts = _WARNINGS, **kwargs)

def copse_test(name, deps = [], **kwargs):
    """A GoogleTest binary that runs as one process, with no launcher."""
    native.cc_test(
        name = name,
        copts = _TEST_OPTIONS,
        deps = deps + ["//tests/support:main"],
        **kwargs
    )

def python_test(name, src, data = [], **kwargs):
    """A pytest file, which may import tests/support and run the programs in `data`."""
    native.sh_test(
        name = name,
        srcs = ["//tools:run_pytest.sh"],
        args = ["$(rootpath %s)" % src],
        data = data + [src, "//:copse", "//tests/support:python", "//tools:scripts"],
        **kwargs
    )

def mpi_test(name, ranks, deps = [], **kwargs):
    """A GoogleTest binary that runs under mpirun, as NAME_N for each N of `ranks`."""
    native.cc_binary(
        name = name + "_binary",
        copts = _TEST_OPTIONS,
        testonly = True,
        deps = deps + ["//tests/support:main"],
        **kwargs
    )
    for count in ranks:
        native.sh_test(
            name = "%s_%d" % (name, count),
            srcs = ["//tools:run_ranks.sh"],
            args = [str(count), "$(rootpath :%s_binary)" % name],
            data = [name + "_binary", "//tools:scripts"],
        )
    native.test_suite(name = name, tests = ["%s_%d" % (name, count) for count in ranks])
