exports_files(["writing-a-rule.md"])

filegroup(
    name = "docs",
    srcs = glob([
        "*.md",
        "*.png",
    ]),
    visibility = ["//tools/install:__pkg__"],
)
