load("//tools:rules.bzl", "python_test")

PROGRAMS = [source[:-len(".cc")] for source in glob(["*/programs/*.cc"])]

# The sources never change, so they are not held to newer warnings.
[cc_binary(
    name = program,
    testonly = True,
    srcs = [program + ".cc"] + glob([program.split("/")[0] + "/programs/**/*.h"]),
    copts = [
        "-w",
        "-O0" if program.endswith("/library") else "-O1",
    ],
    deps = ["//:library"] + (["@googletest_main"] if program.endswith("_test") else []),
) for program in PROGRAMS]

filegroup(
    name = "stored",
    srcs = glob(["*/stored/**"]),
    visibility = ["//tests:__subpackages__"],
)

python_test(
    name = "released",
    src = "released_test.py",
    data = PROGRAMS + glob(["*/release.json"]) + [
        ":stored",
        "//experiments:plot",
    ],
)

[python_test(
    name = source[:-len("_test.py")],
    src = source,
    data = [
        "released_test.py",
        "//experiments:plot",
    ] + glob(
        [source.split("/")[0] + files for files in ["/*.py", "/release.json", "/stored/**"]],
        exclude = ["*/*_test.py"],
    ) + (["//python"] if source.endswith("/python_test.py") else []),
) for source in glob(["*/*_test.py"])]
