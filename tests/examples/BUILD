load("//tools:rules.bzl", "copse_binary", "python_test")

# A block of code in the tutorial starts with the name of its file.
[genrule(
    name = "extract_" + file,
    srcs = ["//docs:writing-a-rule.md"],
    outs = [file],
    cmd = "awk '/^```/ { on = 0 } on; $$0 == \"// %s\" { on = 1 }' $< > $@" % file,
) for file in [
    "formula.cc",
    "smooth.cc",
    "smooth.h",
    "smooth_test.cc",
]]

copse_binary(
    name = "formula",
    srcs = ["formula.cc"],
    deps = ["//:library"],
)

copse_binary(
    name = "smooth",
    srcs = [
        "smooth.cc",
        "smooth.h",
    ],
    deps = ["//:library"],
)

cc_test(
    name = "smooth_test",
    srcs = [
        "smooth.h",
        "smooth_test.cc",
    ],
    deps = [
        "//:library",
        "@googletest_main",
    ],
)

python_test(
    name = "programs",
    src = "programs_test.py",
    data = [
        ":formula",
        ":smooth",
        "//docs:writing-a-rule.md",
        "//examples:align_scans",
        "//examples:cylinder",
        "//examples:epidemic",
        "//examples:hausdorff",
        "//examples:host_program",
        "//examples:majority_vote",
        "//examples:projected_pairs",
        "//examples:scaling",
        "//examples:sph_density",
        "//examples:tangent_planes",
    ],
)
