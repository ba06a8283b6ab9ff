"""Macros for the libraries, programs and tests of Copse."""

# g++ 12 finds uninitialised values in its own AVX-512 header, by way of Eigen.
# tools/tidy has clang look for real ones. The last warning takes a bundle's
# source files for headers.
_WARNINGS = [
    "-Wall",
    "-Wextra",
    "-Wno-maybe-uninitialized",
    "-Wno-uninitialized",
    "-Wno-subobject-linkage",
]

# Tests take longer to compile than to run. What they test is built in full.
_TEST_OPTIONS = _WARNINGS + ["-O1"]

def _bundled(name, srcs, most):
    """Joins source files, up to `most` in one: their headers cost more than they do.

    Names must therefore differ between a folder's files, even in unnamed namespaces.
    """
    if most == 1 or len(srcs) < 2:
        return srcs
    count = (len(srcs) + most - 1) // most
    for i in range(count):
        native.genrule(
            name = "%s_bundle%d" % (name, i),
            srcs = srcs[i::count],
            outs = ["%s_bundle%d.cc" % (name, i)],
            cmd = 'for f in $(SRCS); do echo "#line 1 \\"$$f\\""; cat $$f; done >$@',
        )
    return [":%s_bundle%d" % (name, i) for i in range(count)]

def copse_library(name, srcs = [], unbundled = [], copts = [], **kwargs):
    """A library whose headers are included as copse/FOLDER/NAME.h.

    All are optimised alike, since the linker may take an inline function from any.
    """
    native.cc_library(
        name = name,
        srcs = _bundled(name, [src for src in srcs if src not in unbundled], 40) + unbundled,
        copts = _WARNINGS + copts,
        include_prefix = "copse/" + native.package_name(),
        linkstatic = True,
        **kwargs
    )
    native.filegroup(
        name = name + "_headers",
        srcs = kwargs.get("hdrs", []),
        visibility = ["//:above_kernels"],
    )

def _headers_of(ctx):
    return [CcInfo(compilation_context = ctx.attr.library[CcInfo].compilation_context)]

headers_of = rule(
    doc = "A library's headers, with nothing to link.",
    implementation = _headers_of,
    attrs = {"library": attr.label(providers = [CcInfo])},
)

def copse_binary(name, srcs, bundle = 1, copts = [], **kwargs):
    native.cc_binary(name = name, srcs = _bundled(name, srcs, bundle), copts = _WARNINGS + copts, **kwargs)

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

def mpi_test(name, srcs, ranks, deps = [], **kwargs):
    """A GoogleTest binary that runs under mpirun, as NAME_N for each N of `ranks`.

    NAME_synchronous runs it on three ranks with every send synchronous.
    """
    native.cc_binary(
        name = name + "_binary",
        srcs = _bundled(name, srcs, 5),
        copts = _TEST_OPTIONS,
        testonly = True,
        deps = deps + ["//tests/support:main"],
        **kwargs
    )
    launches = {"%s_%d" % (name, count): [str(count)] for count in ranks}
    launches[name + "_synchronous"] = ["3", "env", "COPSE_SYNCHRONOUS_SENDS=1"]
    for test, launch in launches.items():
        native.sh_test(
            name = test,
            srcs = ["//tools:run_ranks.sh"],
            args = launch + ["$(rootpath :%s_binary)" % name],
            data = [name + "_binary", "//tools:scripts"],
            timeout = "long",  # Many ranks on two cores take minutes.
        )
    native.test_suite(name = name, tests = launches.keys())
