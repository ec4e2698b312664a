#include <string>
#include <vector>

#include "graph/op_spec.h"
#include "graph/registry.h"
#include "gtest/gtest.h"
#include "testing/matchers.h"

namespace opforge {
namespace {

// A node of a new op with inputs a, b and c, outputs y and z, and this
// equation.
NodeCase WithEquation(const char* equation, std::vector<std::string> inputs,
                      std::vector<AttrLiteral> attrs = {},
                      Arity arity_of_a = Arity::kSingle) {
  static int count = 0;
  const std::string domain = "test.equation" + std::to_string(count++);
  OpSpecBuilder builder(domain, "Op");
  builder.Input("a", "\"T\"", arity_of_a).TypeVariable("T", TensorType::ALL());
  if (arity_of_a == Arity::kSingle) {
    builder.Input("b", "", Arity::kOptional).Input("c", "", Arity::kOptional);
  }
  builder.Output("y", "\"T\"")
      .Output("z", "\"T\"", Arity::kOptional)
      .Attr("axis", AttrValue::OfInt(0))
      .Attr("keep", AttrValue::OfInt(1))
      .OptionalAttr("sizes", AttrKind::kListInt)
      .Equation(equation);
  Registry::Global().Declare(builder.Build().value());
  return {domain, "Op", std::move(inputs), std::move(attrs)};
}

TEST(EquationTest, NamesBindAndAgree) {
  const char* product = "a[m, k], b[k, n] -> y[m, n]";
  EXPECT_THAT(WithEquation(product, {"int8[p, 3]", "int8[3, q]"}),
              Infers("int8[p, q]"));
  EXPECT_THAT(WithEquation(product, {"int8[p, r]", "int8[3, r]"}),
              Infers("int8[p, 3]"));
  EXPECT_THAT(WithEquation(product, {"int8[p, r]", "int8[3, q]"}),
              Requires("r == 3"));
  EXPECT_THAT(WithEquation(product, {"int8[...]", "int8[3, q]"}),
              Infers("int8[op_0, q]"));
  EXPECT_THAT(WithEquation(product, {"int8[p, 4]", "int8[3, q]"}),
              IsRefused("k must agree in a[m, k] and b[k, n], but 4 != 3"));
  EXPECT_THAT(WithEquation(product, {"int8[p]", "int8[3, q]"}),
              IsRefused("a has rank 1, which does not fit a[m, k]"));
}

TEST(EquationTest, FormulasAreCheckedAndComputed) {
  const char* equation = "a[2*n], b[n] -> y[n + 1, (n + 1)//2] where n >= 2";
  EXPECT_THAT(WithEquation(equation, {"int8[10]", "int8[5]"}),
              Infers("int8[6, 3]"));
  EXPECT_THAT(WithEquation(equation, {"int8[9]", "int8[5]"}),
              IsRefused("9 != 10"));
  EXPECT_THAT(WithEquation(equation, {"int8[2]", "int8[1]"}),
              IsRefused("n >= 2"));
  EXPECT_THAT(WithEquation(equation, {"int8[2*p]", "int8[p]"}),
              Requires("p >= 2"));
}

TEST(EquationTest, CountsSplitRuns) {
  const char* flatten = "a[*s(axis), *t] -> y[prod(s), prod(t), len(t)]";
  EXPECT_THAT(WithEquation(flatten, {"int8[p, q, 4]"}, {{"axis", 1}}),
              Infers("int8[p, 4*q, 2]"));
  EXPECT_THAT(WithEquation(flatten, {"int8[p, q, 4]"}, {{"axis", -1}}),
              Infers("int8[p*q, 4, 1]"));
  EXPECT_THAT(WithEquation(flatten, {"int8[p]"}, {{"axis", 2}}),
              IsRefused("axis is 2"));
  EXPECT_THAT(WithEquation(flatten, {"int8[p]"}, {{"axis", -2}}),
              IsRefused("axis is -2"));
}

TEST(EquationTest, RunsAreSolvedInAnyOrder) {
  const char* scatter =
      "a[*picked(k), *slice], b[*n, k], c[*n, *slice] -> y[*picked, *slice]";
  EXPECT_THAT(
      WithEquation(scatter, {"int8[4, 5, 6]", "int64[p, k]", "int8[p, 6]"}),
      Requires("k == 2"));
  EXPECT_THAT(
      WithEquation(scatter, {"int8[4, 5, 6]", "int64[...]", "int8[...]"}),
      Infers("int8[4, 5, 6]"));
  EXPECT_THAT(
      WithEquation(scatter, {"int8[4, 5, 6]", "int64[p, 2]", "int8[p, 7]"}),
      IsRefused("*slice"));
}

TEST(EquationTest, Broadcasts) {
  const char* both = "a[~s], b[~s] -> y[*s]";
  EXPECT_THAT(WithEquation(both, {"int8[p, 1, q]", "int8[r, 4]"}),
              Infers("int8[p, r, 4]"));
  EXPECT_THAT(WithEquation(both, {"int8[p]", "int8[q]"}),
              Infers("int8[broadcast(p, q)]"));
  EXPECT_THAT(WithEquation(both, {"int8[0]", "int8[1]"}), Infers("int8[0]"));
  EXPECT_THAT(WithEquation(both, {"int8[2]", "int8[...]"}),
              Infers("int8[...]"));
  EXPECT_THAT(WithEquation(both, {"int8[2]", "int8[3]"}), IsRefused("2 != 3"));
  const char* onto = "b[~s], a[*s] -> y[*s]";
  EXPECT_THAT(WithEquation(onto, {"int8[p, q]", "int8[r]"}),
              Infers("int8[p, q]"));
  EXPECT_THAT(WithEquation(onto, {"int8[1]", "int8[2]"}),
              IsRefused("must broadcast"));
}

TEST(EquationTest, SumsOverADynamicPort) {
  const char* concat = "a[*s(axis), +n, *t] -> y[*s, n, *t]";
  EXPECT_THAT(WithEquation(concat, {"int8[b, p]", "int8[b, q]", "int8[b, 2]"},
                           {{"axis", -1}}, Arity::kDynamic),
              Infers("int8[b, p + q + 2]"));
  EXPECT_THAT(WithEquation(concat, {"int8[2, p]", "int8[3, q]"}, {{"axis", 1}},
                           Arity::kDynamic),
              IsRefused("2 != 3"));
}

TEST(EquationTest, ReadsElementsFlagsAndLists) {
  const char* expand = "a[~s], b=[~s] -> y[*s]";
  EXPECT_THAT(WithEquation(expand, {"int8[3, 1]", "int64[3] = [p, 1, q]"}),
              Infers("int8[p, 3, q]"));
  EXPECT_THAT(WithEquation(expand, {"int8[1]", "int64[1] = [-2]"}),
              IsRefused("negative"));
  const char* reduce = "a[*s(axis), _, *t] -> y[*s, 1 if keep, *t]";
  EXPECT_THAT(WithEquation(reduce, {"int8[p, q]"}), Infers("int8[1, q]"));
  EXPECT_THAT(WithEquation(reduce, {"int8[p, q]"}, {{"keep", 0}}),
              Infers("int8[q]"));
  EXPECT_THAT(WithEquation("-> y[*sizes]", {"int8[]"}, {{"sizes", {2, 3}}}),
              Infers("int8[2, 3]"));
}

TEST(EquationTest, AFaultyEquationIsReportedWithItsPlace) {
  EXPECT_THAT(WithEquation("a[n] -> y[m]", {"int8[1]"}),
              IsRefused("no input or attribute gives 'm'"));
  EXPECT_THAT(WithEquation("x[n] -> y[n]", {"int8[1]"}),
              IsRefused("there is no input 'x'"));
  EXPECT_THAT(WithEquation("a[n -> y[n]", {"int8[1]"}),
              IsRefused("equation_test.cc:"));
}

}  // namespace
}  // namespace opforge
