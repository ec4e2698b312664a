#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "graph/infer_context.h"
#include "graph/op_spec.h"
#include "graph/registry.h"
#include "graph/specs/lint.h"
#include "gtest/gtest.h"
#include "testing/matchers.h"

namespace opforge {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

// A node of a new op with this equation. It has the inputs a, b and c, the
// output y, and also z if the equation mentions it.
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
  builder.Output("y", "\"T\"");
  if (absl::StrContains(equation, "z["))
    builder.Output("z", "\"T\"", Arity::kDynamic);
  builder.Attr("mode", AttrValue::OfString("fast"))
      .Allowed({"fast", "slow", "safe"})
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
              IsRefused("a and b must agree, but 4 != 3: dim 0 of b is 3 where "
                        "dim 1 of a is 4"));
  EXPECT_THAT(WithEquation(product, {"int8[p]", "int8[3, q]"}),
              IsRefused("a must have rank 2, but has rank 1"));
}

TEST(EquationTest, FormulasAreCheckedAndComputed) {
  const char* equation = "a[2*n], b[n] -> y[n + 1, (n + 1)//2] where n >= 2";
  EXPECT_THAT(WithEquation(equation, {"int8[10]", "int8[5]"}),
              Infers("int8[6, 3]"));
  EXPECT_THAT(WithEquation(equation, {"int8[9]", "int8[5]"}),
              IsRefused("dim 0 of a is 9 where it must be 10"));
  EXPECT_THAT(WithEquation(equation, {"int8[2]", "int8[1]"}),
              IsRefused("dim 0 of b must be at least 2, but is 1"));
  EXPECT_THAT(WithEquation(equation, {"int8[2*p]", "int8[p]"}),
              Requires("p >= 2"));
}

TEST(EquationTest, CountsSplitGroups) {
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

TEST(EquationTest, GroupsAreSolvedInAnyOrder) {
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
      IsRefused("dim 2 of a is 6 where dim 1 of c is 7"));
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
  EXPECT_THAT(WithEquation(both, {"int8[2]", "int8[3]"}),
              IsRefused("dim 0 of b is 3 where a has 2"));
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
              IsRefused("dim 0 of a[1] is 3 where a[0] has 2"));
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

TEST(EquationTest, AProductGivesItsOneUnknownFactor) {
  const char* heads = "a[t, keep*size] -> y[keep, t, size]";
  EXPECT_THAT(WithEquation(heads, {"int8[p, 12]"}, {{"keep", 4}}),
              Infers("int8[4, p, 3]"));
  EXPECT_THAT(WithEquation(heads, {"int8[p, q]"}, {{"keep", 4}}),
              Requires("q % 4 == 0"));
  EXPECT_THAT(WithEquation(heads, {"int8[p, 10]"}, {{"keep", 4}}),
              IsRefused("dim 1 of a is 10, which is no multiple of 4"));
  // Any size would do for a factor of 0.
  EXPECT_THAT(WithEquation(heads, {"int8[p, 0]"}, {{"keep", 0}}),
              Infers("int8[0, p, op_0]"));
  EXPECT_THAT(
      WithEquation("a[2*m], b[m*n] -> y[m, n]", {"int8[6]", "int8[12]"}),
      Infers("int8[3, 4]"));
}

TEST(EquationTest, ArithmeticGoesOverGroupsAndLists) {
  const char* strided =
      "a[n, *s(r)], sizes=[*step(r)] default 2 -> y[n, *(s//step), r]";
  EXPECT_THAT(WithEquation(strided, {"int8[p, q, 9]"}),
              Infers("int8[p, q//2, 4, 2]"));
  EXPECT_THAT(WithEquation(strided, {"int8[p, q, 9]"}, {{"sizes", {1, 3}}}),
              Infers("int8[p, q, 3, 2]"));
  EXPECT_THAT(WithEquation(strided, {"int8[...]"}, {{"sizes", {1}}}),
              Infers("int8[op_0, op_1, 1]"));
  EXPECT_THAT(WithEquation(strided, {"int8[p, q, 9]"}, {{"sizes", {1}}}),
              IsRefused("sizes must have 2 entries, but has 1"));
  const char* picks = "a[*s] -> y[s[-1], sizes[1], sum(s), max(sizes)]";
  EXPECT_THAT(WithEquation(picks, {"int8[2, p]"}, {{"sizes", {7, 5}}}),
              Infers("int8[p, 5, p + 2, 7]"));
  EXPECT_THAT(WithEquation(picks, {"int8[2, p]"}, {{"sizes", {7}}}),
              IsRefused("sizes has no entry 1"));
  EXPECT_THAT(
      WithEquation("a[*s], b[*t] -> y[*(s + t)]", {"int8[1, 2]", "int8[1]"}),
      IsRefused("equally long"));
}

TEST(EquationTest, ListsOfAxes) {
  const auto apply = [](const char* equation, const char* axes) {
    return WithEquation(equation, {"int8[p, q, 1]", axes});
  };
  const char* known = "int64[2] = [-1, 0]";
  EXPECT_THAT(apply("a[*s] -> y[*drop(s, b)]", known), Infers("int8[q]"));
  EXPECT_THAT(apply("a[*s] -> y[*insert(s, b, 7)]", known),
              Infers("int8[7, p, q, 1, 7]"));
  EXPECT_THAT(apply("a[*s] -> y[*put(s, b, [5, 6])]", known),
              Infers("int8[6, q, 5]"));
  EXPECT_THAT(apply("a[*s] -> y[*permute(s, b)]", known), Infers("int8[1, p]"));
  EXPECT_THAT(apply("a[*s] -> y[*drop(s, b)]", "int64[2]"),
              Infers("int8[op_0]"));
  EXPECT_THAT(apply("a[*s] -> y[*drop(s, b)]", "int64[k]"),
              Infers("int8[...]"));
  EXPECT_THAT(apply("a[*s] -> y[*put(s, b, 1)]", "int64[k]"),
              Infers("int8[op_0, op_1, 1]"));
  EXPECT_THAT(apply("a[*s] -> y[*drop(s, b)]", "int64[2] = [2, -1]"),
              IsRefused("axis 2 is repeated"));
  EXPECT_THAT(apply("a[*s] -> y[*drop(s, b)]", "int64[1] = [3]"),
              IsRefused("axis 3 is out of range for rank 3"));
}

TEST(EquationTest, Alternatives) {
  const char* by_rank = "a[n, f] | [f] -> y[n, f] where n = 1 if rank(a) == 1";
  EXPECT_THAT(WithEquation(by_rank, {"int8[p, q]"}), Infers("int8[p, q]"));
  EXPECT_THAT(WithEquation(by_rank, {"int8[q]"}), Infers("int8[1, q]"));
  EXPECT_THAT(WithEquation(by_rank, {"int8[...]"}), Infers("int8[op_0, op_1]"));
  EXPECT_THAT(WithEquation(by_rank, {"int8[]"}),
              IsRefused("a must have rank 2 or 1, but has rank 0"));
  const char* by_mode =
      "a[m, n] if mode == 'fast' else [n, m] "
      "-> y[m] if mode in ('fast', 'slow') else []";
  EXPECT_THAT(WithEquation(by_mode, {"int8[p, q]"}), Infers("int8[p]"));
  EXPECT_THAT(WithEquation(by_mode, {"int8[p, q]"}, {{"mode", "slow"}}),
              Infers("int8[q]"));
  EXPECT_THAT(WithEquation(by_mode, {"int8[p, q]"}, {{"mode", "safe"}}),
              Infers("int8[]"));
  const char* by_input = "a[n], b[past] -> y[past + n if given(b) else n]";
  EXPECT_THAT(WithEquation(by_input, {"int8[p]"}), Infers("int8[p]"));
  EXPECT_THAT(WithEquation(by_input, {"int8[p]", "int8[2]"}),
              Infers("int8[p + 2]"));
}

TEST(EquationTest, AnUndecidedTestGivesWhatBothBranchesShare) {
  const char* equation = "a[n] -> y[3, 8//n] if n > 4 else [3, 0]";
  EXPECT_THAT(WithEquation(equation, {"int8[p]"}), Infers("int8[3, op_0]"));
  EXPECT_THAT(WithEquation(equation, {"int8[p]"}), Not(Requires("p != 0")));
  EXPECT_THAT(WithEquation("a[n] -> y[n] where n == 9 if n > 4", {"int8[p]"}),
              Infers("int8[p]"));
}

TEST(EquationTest, OutputsShareANamedSize) {
  EXPECT_THAT(
      WithEquation("a[n] -> y[kept, ?], z[kept] where kept = ?(n)", {"int8[p]"})
          .Outputs(2),
      Infers("int8[op_0, op_1]; int8[op_0]"));
  EXPECT_THAT(
      WithEquation("a[n] -> y[n], z[+sizes]", {"int8[p]"}, {{"sizes", {4, 5}}})
          .Outputs(3),
      Infers("int8[p]; int8[4]; int8[5]"));
}

TEST(EquationTest, ConditionsCombine) {
  const auto where = [](const std::string& test, const char* input) {
    return WithEquation(("a[n] -> y[n] where " + test).c_str(), {input});
  };
  EXPECT_THAT(where("2 <= n < 9", "int8[p]"), Requires("p <= 8"));
  EXPECT_THAT(where("keep == 0 or n == 3", "int8[p]"), Requires("p == 3"));
  EXPECT_THAT(where("n == 2 or n == 3", "int8[p]"), Infers("int8[p]"));
  EXPECT_THAT(where("n in (2, 3): 'it takes a pair or a triple'", "int8[4]"),
              IsRefused("it takes a pair or a triple"));
  EXPECT_THAT(where("n % 3 == 0", "int8[4]"),
              IsRefused("dim 0 of a must be a multiple of 3, but 4 is no"));
  EXPECT_THAT(where("assume n >= 2", "int8[p]"), Requires("p >= 2"));
  EXPECT_THAT(where("assume n >= 2", "int8[1]"), Infers("int8[1]"));
}

TEST(EquationTest, DividingByZeroIsAFault) {
  EXPECT_THAT(WithEquation("a[n] -> y[n//axis]", {"int8[p]"}),
              IsRefused("divides by zero, since axis is 0"));
  EXPECT_THAT(WithEquation("a[n], b[m] -> y[n % m]", {"int8[4]", "int8[0]"}),
              IsRefused("divides by zero"));
  EXPECT_THAT(WithEquation("a[n], b[m] -> y[n//m]", {"int8[4]", "int8[p]"}),
              Requires("p != 0"));
}

TEST(EquationTest, KeywordsAndFunctionsMayStillBeNames) {
  EXPECT_THAT(
      WithEquation("a[in, *drop(axis), size], b[*in] -> y[size, in, *in]",
                   {"int8[p, 3]", "int8[q]"}),
      Infers("int8[3, p, q]"));
}

TEST(EquationTest, TheEquationIsANoteWithoutItsReasons) {
  EXPECT_THAT(WithEquation("a[n], b[n]: 'they go in pairs' -> y[n]",
                           {"int8[1]", "int8[2]"}),
              IsRefused("the equation is a[n], b[n] -> y[n]"));
}

TEST(EquationTest, AForgottenOutputIsAnErrorUnlessARuleFollows) {
  Registry registry(&Registry::Builtin());
  OpSpecBuilder builder("test", "Op");
  builder.Input("a", "").Output("y", "").Output("z", "").Equation(
      "a[n] -> y[n]");
  registry.Declare(builder.Build().value());
  EXPECT_THAT(LintOp(registry, {"test", "Op"}),
              Contains(HasSubstr("forgets the output 'z'")));
  registry.AddShapeRule("test", "Op",
                        [](InferContext&) { return absl::OkStatus(); });
  EXPECT_TRUE(registry.Find("test", "Op").ok());
  EXPECT_THAT(WithEquation("a[n] -> y[*_]", {"int8[1]"}), Infers("int8[...]"));
}

TEST(EquationTest, MostOpsNeedNothingButAnEquation) {
  const Registry& registry = Registry::Builtin();
  int all = 0;
  int with_equation = 0;
  int with_nothing_else = 0;
  for (const Registry::OpName& name : registry.ListOps()) {
    const Op& op = *registry.Find(name.domain, name.name).value();
    ++all;
    if (op.equation.empty()) continue;
    ++with_equation;
    if (op.shape_rules.size() == 1) ++with_nothing_else;
  }
  RecordProperty("counts", absl::StrCat(with_equation, " and ",
                                        with_nothing_else, " of ", all));
  EXPECT_GE(100 * with_equation, 80 * all);
  EXPECT_GE(100 * with_nothing_else, 70 * all);
}

TEST(EquationTest, MisspeltNamesAreRefused) {
  const auto parsed = [](const char* equation) {
    return WithEquation(equation, {"int8[1]"});
  };
  EXPECT_THAT(parsed("a[*s(axsi)] -> y[*s]"), IsRefused("gives 'axsi'"));
  EXPECT_THAT(parsed("a[m*n] -> y[m, n]"), IsRefused("gives 'm'"));
  EXPECT_THAT(parsed("a[n] -> y[n] if mode == 'fats' else []"),
              IsRefused("mode is never 'fats'"));
  EXPECT_THAT(parsed("a[n] -> y[n if given(d)]"),
              IsRefused("'d' is not a port"));
  EXPECT_THAT(parsed("a[n] -> y[m] where m = k, k = n"),
              IsRefused("'k' is used before it is defined"));
  EXPECT_THAT(parsed("a[*s] -> y[s]"), IsRefused("s is a list"));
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
