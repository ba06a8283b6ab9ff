exports_files([
    "correlations.md",
    "formula-gallery.md",
    "formulas.md",
    "kernels.md",
    "python.md",
    "scans.md",
    "search.md",
    "tables.md",
    "writing-a-rule.md",
])

filegroup(
    name = "docs",
    srcs = glob([
        "*.md",
        "*.png",
    ]),
    visibility = [
        "//tests:__subpackages__",
        "//tools/install:__pkg__",
    ],
)
