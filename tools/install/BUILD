_LIBRARIES = [
    "//comm",
    "//experiments",
    "//framework",
    "//io",
    "//io:fits",
    "//io:hdf5",
    "//io:las",
    "//io:npy",
    "//io:ply",
    "//io:table",
    "//io:text",
    "//kernels",
    "//scheduler",
    "//trees",
]

config_setting(
    name = "portable",
    define_values = {"portable": "1"},
)

# As data, a library itself would bring only what it needs at run time.
filegroup(
    name = "archives",
    srcs = _LIBRARIES,
)

sh_binary(
    name = "install",
    srcs = ["install.sh"],
    # The library's vector code and a user's must be built alike.
    args = select({
        ":portable": ["-march=haswell,-maes"],
        "//conditions:default": ["-march=native"],
    }),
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
