"""A faulty rule, or a wrong flag, gets one compile error, and it names the fault."""

import subprocess
from pathlib import Path

import pytest

from tests.support.compiler import BUILT_FOR, EIGEN, errors_in

SCORE = "auto Score(const auto&, const auto&) const { return copse::PruneIf(false); }"
CASE = "void BaseCase(const auto&, auto&) const {}"
RESULT = "using Result = double;"
GLOBAL = "using Global = int;"
LARGEST = """using Result = copse::Largest; using Bound = Result::Bound; int ResultWidth() const;
    auto BoundOf(const auto&, const auto& best) const { return best.worst(); }"""


def errors_of(body, scratch, *options, kind="error:"):
    source = scratch / "rule.cc"
    text = f"""#include "copse/framework/run.h"
        struct Rule {{ {body} }};
        void Use(const copse::KdTree& tree) {{ copse::Run(Rule(), tree, tree); }}"""
    source.write_text(text)
    return errors_in(source, *options, kind=kind)


def test_an_older_standard_gets_one_error_from_every_public_header():
    headers = sorted(Path().glob("*/*.h"))
    assert len(headers) > 40
    for header in headers:
        [(at, line)] = errors_in(header, "-std=c++17")
        assert "compile with -std=c++20" in line, header


@pytest.mark.skipif("-mavx2" not in BUILT_FOR, reason="the build has no wide vectors to lack")
@pytest.mark.parametrize("option", ["-mno-avx", "-DEIGEN_MAX_ALIGN_BYTES=128"])
def test_other_vectors_than_the_librarys_get_one_error(tmp_path, option):
    [(at, line)] = errors_of(RESULT + SCORE + CASE, tmp_path, option)
    assert "compile with the same -march" in line


def test_a_sound_rule_compiles(tmp_path):
    finish = "void Finish(const auto&, auto&&) const {}"
    assert errors_of(RESULT + SCORE + CASE + finish, tmp_path) == []


@pytest.mark.parametrize("options", [["-Wall", "-Werror"], ["-isystem", ".."]])
def test_likely_misspellings_get_a_warning_each_that_fails_no_build(tmp_path, options):
    body = RESULT + SCORE + CASE + "bool selfPairs; void Finalize(const auto&, auto&) const {}"
    found = errors_of(body, tmp_path, *options, kind=": The rule has")
    assert len(found) == 2
    assert all("warning:" in line for at, line in found)
    assert "`Finalize` but no `Finish`" in found[0][1]
    assert "`selfPairs` but no `self_pairs`" in found[1][1]


def test_if_on_a_mask_gets_one_error_that_names_select(tmp_path):
    case = "void BaseCase(const auto& pair, auto&) const { if (pair.distance < 1) {} }"
    [(at, line)] = errors_of(RESULT + SCORE + case, tmp_path)
    assert "copse::Select(mask, yes, no)" in line


def test_a_name_beside_the_right_one_gets_no_warning(tmp_path):
    parts = "void Finalize() const; void Finish(const auto&, auto&) const {}"
    assert errors_of(RESULT + SCORE + CASE + parts, tmp_path, "-Wextra", kind="warning:") == []


def test_the_traversal_includes_no_kind_of_result_and_nothing_of_the_checker():
    headers = sorted(Path("framework/traversal").glob("*.h"))
    command = ["g++", "-std=c++20", *BUILT_FOR, "-MM", "-MG", "-I..", *EIGEN, *headers]
    included = subprocess.check_output(command, text=True)
    assert "framework/contract/traits.h" in included
    assert "framework/results" not in included
    assert "framework/checker" not in included


@pytest.mark.parametrize(
    "body, named",
    [
        (RESULT + CASE, "needs `auto Score("),
        (RESULT + SCORE + CASE.replace("const {}", "{}"), "needs `void BaseCase("),
        (RESULT + SCORE + CASE.replace("BaseCase", "Basecase"), "exactly one of BaseCase"),
        (RESULT + SCORE.replace("PruneIf", "SummarizeIf") + CASE, "needs Summarize"),
        (RESULT + SCORE + CASE + "void Finish() const {}", "needs `void Finish("),
        (RESULT + SCORE + CASE + "using ReferenceStat = int;", "needs `void LeafStat("),
        (RESULT + SCORE + CASE.replace(", auto&", ", auto"), "with an `auto&` for its Result"),
        (RESULT + SCORE + CASE + "void Finish(const auto&, auto) const {}", "`void Finish("),
        (
            RESULT + SCORE + CASE + "using QueryStat = int; void LeafStat(auto&, int) const {}",
            "needs `void LeafStat(",
        ),
        (GLOBAL + SCORE + CASE + "void Combine(int, int) const {}", "needs `void Combine("),
        (RESULT + SCORE + CASE + "static constexpr bool kSelfPairs = true;", "bool self_pairs"),
        ("using Result = float;" + SCORE + CASE, "needs a Result that is double"),
        ("using Result = copse::Histogram;" + SCORE + CASE, "needs `auto HistogramBins()"),
        (LARGEST + SCORE + CASE, "needs `auto BestKey("),
        (
            "using Result = copse::FromNeighbors<copse::AllOffered, double>;" + SCORE + CASE,
            "const auto& neighbors",
        ),
    ],
)
def test_the_first_lines_name_the_fault(tmp_path, body, named):
    [(at, line)] = errors_of(body, tmp_path)
    assert named in line
    assert at < 12
