load("//tools:rules.bzl", "copse_test")

copse_test(
    name = "scheduler",
    srcs = glob(["*_test.cc"]),
)
