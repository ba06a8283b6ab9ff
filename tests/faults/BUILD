load("//tools:rules.bzl", "copse_binary", "python_test")

[copse_binary(
    name = program,
    testonly = True,
    srcs = [program + ".cc"],
    deps = ["//cli"],
) for program in [
    "faulty_copse",
    "scenarios",
]]

[python_test(
    name = src[:-len("_test.py")],
    src = src,
    data = [
        ":faulty_copse",
        ":scenarios",
    ],
    # They have deadlines, which other tests' load would make them miss.
    tags = ["exclusive"],
) for src in glob(["*_test.py"])]
