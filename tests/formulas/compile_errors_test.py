"""A formula that cannot be compiled gets one error, and it says what to write."""

import pytest

from tests.support.compiler import errors_in


def errors_of(call, scratch):
    source = scratch / "formula.cc"
    text = f"""#include "copse/formulas/over.h"
        void Use(const copse::PairSet& pairs) {{ pairs.{call}; }}"""
    source.write_text(text)
    return errors_in(source)


def of_pair(body):
    return f"[](const auto& p) {{ {body} }}"


def test_plain_conditions_and_numbers_mix_with_formulas(tmp_path):
    body = "bool flag = p.query.dimensions() > 2; return flag ? p.distance.value() : 1.0;"
    assert errors_of(f"Where({of_pair('return true;')}).Sum({of_pair(body)})", tmp_path) == []


@pytest.mark.parametrize(
    "call, body, named",
    [
        ("Sum({})", "return p.distance < 1 ? 1.0 : 0.0;", "copse::Select(condition, yes, no)"),
        ("Sum({})", "return std::max(p.offset(0), p.offset(1));", "copse::Max"),
        ("Sum({})", "return std::exp(-p.distance.value());", "Use copse::Exp"),
        ("Where({}).Count()", "return std::abs(p.offset(2)) < 1;", "copse::Abs"),
        ("Where({}).Count()", "return p.distance;", "Where takes a condition"),
        ("Smallest(1, {})", "p.offset(0);", "must give a number"),
        ("Sum({})", "return std::pair(p.offset(0), 1);", "std::array"),
        ("Sum({})", "return p.distnace;", "no member named"),
        ("Smallest(1, {})", "return p.distnace;", "no member named"),
        ("Where({}).Count()", "return p.distnace < 1;", "no member named"),
        ("Histogram({})", "return p.distance;", "copse::Axis(value, edges)"),
        ("Sum([](double x) {{ return x; }})", "", "no match for call"),
        ("TotalSum({})", "double sum = 0; sum += p.offset(0); return sum;", "copse::Formula"),
        ("Histogram(copse::Axis({}, {{0, 1}}))", "return p.distnace;", "no member named"),
        ("Sum(Eigen::VectorXd(9))", "", "where the column was set"),
        ('Sum("mass")', "", "where the column was set"),
    ],
)
def test_the_first_lines_name_the_fault(tmp_path, call, body, named):
    [(at, line)] = errors_of(call.format(of_pair(body)), tmp_path)
    assert named in line
    assert at < 15
