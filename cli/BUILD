load("//tools:rules.bzl", "copse_library")

package(default_visibility = ["//:above_kernels"])

exports_files(["main.cc"] + glob(["commands/*.cc"]))

# What only the whole `copse` program needs.
_OF_WHOLE_PROGRAM = glob([
    "batch_*.cc",
    "commands/batch.cc",
    "commands/experiment.cc",
    "commands/index.cc",
    "planned_files.cc",
    "program.cc",
    "shell_words.cc",
])

# The kernels' options, and the way from those to their results. The Python
# package has these two as well, so they link no MPI and read no user's file.
_OF_COMMANDS = ["kernel_command.cc"] + glob(
    ["commands/*.cc"],
    exclude = _OF_WHOLE_PROGRAM,
)

_OF_A_CALL = [
    "bins.cc",
    "checkpoints.cc",
    "common_options.cc",
    "index_facts.cc",
    "input_notes.cc",
    "inputs.cc",
    "kept_rows.cc",
    "kernel_call.cc",
    "kernel_run.cc",
    "length_unit.cc",
    "option.cc",
    "pair_table.cc",
    "region_options.cc",
    "remarks.cc",
    "stored_counts.cc",
]

copse_library(
    name = "kernel_call",
    srcs = _OF_A_CALL,
    hdrs = glob(["**/*.h"]),
    deps = [
        "//experiments:trial",
        "//io:common",
        "//kernels:common",
        "@fmt",
        "@json",
    ],
)

copse_library(
    name = "commands",
    srcs = _OF_COMMANDS,
    deps = [
        ":kernel_call",
        "//kernels",
    ],
)

# Runs any one kernel's command.
copse_library(
    name = "kernel_program",
    srcs = glob(
        ["*.cc"],
        exclude = _OF_WHOLE_PROGRAM + _OF_COMMANDS + _OF_A_CALL + ["main.cc"],
    ),
    deps = [
        ":kernel_call",
        "//experiments:trace",
        "//io",
        "@cli11",
    ],
)

copse_library(
    name = "cli",
    srcs = _OF_WHOLE_PROGRAM,
    deps = [
        ":commands",
        ":kernel_program",
        "//experiments",
    ],
)
