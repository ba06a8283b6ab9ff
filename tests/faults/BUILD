load("//tools:rules.bzl", "copse_binary", "python_test")

[copse_binary(
    name = program,
    testonly = True,
    srcs = [program + ".cc"],
    copts = ["-O1"],
    deps = [
        "//comm",
        library,
    ],
) for program, library in {
    "faulty_copse": "//cli",
    "out_of_step": "//framework",
    "scenarios": "//kernels",
}.items()]

[python_test(
    name = src[:-len("_test.py")],
    src = src,
    data = [
        ":faulty_copse",
        ":out_of_step",
        ":scenarios",
        "//docs",
    ],
    # They have deadlines, which other tests' load would make them miss.
    tags = ["exclusive"],
) for src in glob(["*_test.py"])]
