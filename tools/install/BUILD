_LIBRARIES = [
    "//base",
    "//base:instruction_set",
    "//comm",
    "//comm:common",
    "//experiments",
    "//experiments:trace",
    "//experiments:trial",
    "//formulas:common",
    "//framework",
    "//framework:run",
    "//io",
    "//io:common",
    "//kernels:common",
    "//scheduler",
    "//trees",
]

# As data, a library itself would bring only what it needs at run time.
filegroup(
    name = "archives",
    srcs = _LIBRARIES + [
        "//formulas:archives",
        "//kernels:archives",
    ],
)

sh_binary(
    name = "install",
    srcs = ["install.sh"],
    data = [
        (library if ":" in library else library + ":" + library[2:]) + "_headers"
        for library in _LIBRARIES
    ] + [
        ":archives",
        "copse.pc.in",
        "copse-config.cmake.in",
        "copse-config-version.cmake.in",
        "//:LICENSE",
        "//:copse",
        "//docs",
        "//experiments:copse-plot",
        "//experiments:plot_sources",
        "//tools:python",
    ],
    visibility = ["//:__pkg__"],
)
