load("//tools:rules.bzl", "copse_library", "mpi_test", "python_test")

# Name: (a page, the head of a function in manual.h, what that returns).
_PAGES = {
    "gallery": (
        "//docs:formula-gallery.md",
        """GalleryResults Gallery(const copse::Context& context, const copse::KdTree& galaxies,
           const copse::KdTree& halos, const copse::KdTree& particles,
           const copse::KdTree& embedding)""",
        """{hosts, strangers, most_aligned, hausdorff, groups, streams, in_cylinders,
            mean_velocity, variogram, density, potential, shifts, repulsion}""",
    ),
    "readme": (
        "//:README.md",
        """copse::Neighbors Readme(const copse::Matrix<double>& galaxy_points,
           const copse::Matrix<double>& halo_points, const Eigen::VectorXd& radii)""",
        "hosts",
    ),
    "reference": (
        "//docs:formulas.md",
        "ReferenceResults Reference(const copse::KdTree& galaxies, const copse::KdTree& halos)",
        "{masses, smoothed, matches, share_computed}",
    ),
    "search": (
        "//docs:search.md",
        """SearchResults Search(const copse::Context& context, const copse::Matrix<double>& points,
           const Eigen::VectorXd& masses, const copse::Matrix<double>& few, const std::string& path)""",
        "{crowding, nearest, mass_nearby}",
    ),
}

[genrule(
    name = "extract_" + name,
    srcs = [page],
    outs = [name + ".cc"],
    cmd = """{
      echo '#include "copse/tests/formulas/manual.h"'
      echo 'namespace manual { %s {'
      awk '/^```/ { on = 0 } on; /^```cpp/ { on = 1 }' $<
      echo 'return %s; } }'
    } >$@""" % (head, result),
) for name, (page, head, result) in _PAGES.items()]

copse_library(
    name = "support",
    testonly = True,
    hdrs = glob(["*.h"]),
    deps = [
        "//formulas",
        "//io",
        "//kernels:knn",
        "//kernels:range",
        "//tests/support:main",
    ],
)

mpi_test(
    name = "formulas",
    srcs = glob(["*.cc"]) + [name + ".cc" for name in _PAGES],
    ranks = [
        1,
        2,
        5,
    ],
    deps = [":support"],
)

python_test(
    name = "compile_errors",
    src = "compile_errors_test.py",
    data = [
        "//base:base_headers",
        "//comm:common_headers",
        "//formulas:common_headers",
        "//framework:run_headers",
        "//scheduler:scheduler_headers",
        "//trees:trees_headers",
    ],
)
