#include "graph/dims/dim.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "graph/dims/condition.h"
#include "graph/dims/dim_formula.h"
#include "graph/dims/dim_table.h"
#include "gtest/gtest.h"
#include "tests/support/tensors.h"

namespace opforge {
namespace {

constexpr int64_t kInt64Max = std::numeric_limits<int64_t>::max();

class DimTest : public testing::Test {
 protected:
  Dim Read(const char* text) { return ParseDim(text, table_).value(); }
  std::string Simplify(const char* text) { return Read(text).ToString(); }

  DimTable table_;
  Dim a_ = table_.Symbol("a");
  Dim b_ = table_.Symbol("b");
  Dim c_ = table_.Symbol("c");
};

TEST_F(DimTest, FormsAreShort) {
  EXPECT_EQ(Simplify("b + a + 1 + a - 1"), "2*a + b");
  EXPECT_EQ(Simplify("(a - 1)//2 + 1"), "(a + 1)//2");
  EXPECT_EQ(Simplify("((a + 1)//2 + 1)//2"), "(a + 3)//4");
  EXPECT_EQ(Simplify("a*b*64//(8*a)"), "8*b");
  EXPECT_EQ(Simplify("(a*a - b*b)//(a + b)"), "a - b");
  EXPECT_EQ(Simplify("a - 32*(a//32)"), "a % 32");
  EXPECT_EQ(Simplify("a + (8 - a % 8) % 8"), "8*((a + 7)//8)");
  EXPECT_EQ(Simplify("min(a + b, a)"), "a");
  EXPECT_EQ(Simplify("max(a//2, a)"), "a");
  EXPECT_EQ(Simplify("min(min(a, 512), 1024)"), "min(a, 512)");
  EXPECT_EQ(Simplify("broadcast(a, broadcast(b, a))"), "broadcast(a, b)");
  EXPECT_EQ(Min(a_, kInt64Max), a_);
}

TEST_F(DimTest, AssumesNothingOfSmallSizes) {
  EXPECT_EQ(Prove(LessEqual(5, Min(a_, 5))), Truth::kUnknown);
  EXPECT_EQ(Prove(LessEqual(b_, a_ * b_)), Truth::kUnknown);
  EXPECT_EQ(Prove(Equal(BroadcastOf(a_, b_), Max(a_, b_))), Truth::kUnknown);
  EXPECT_EQ(BoundsOf(Read("(a - 1)//2")).lower, -1);
  EXPECT_EQ(BroadcastOf(0, 1), 0);
  EXPECT_EQ(Prove(Equal(Dim::Unknown(), Dim::Unknown())), Truth::kUnknown);
}

TEST_F(DimTest, OverflowIsCaught) {
  EXPECT_EQ(Dim(kInt64Max) + 1, Dim::Overflow());
  EXPECT_EQ(Dim(kInt64Max) * 2 * a_, Dim::Overflow());
  EXPECT_EQ(FloorDiv(-kInt64Max - 1, -1), Dim::Overflow());
  EXPECT_TRUE((a_ * kInt64Max * 2).is_unknown());
}

TEST_F(DimTest, GrowthIsCapped) {
  Dim dim = a_ + b_ + c_;
  for (int i = 0; i < 100; ++i) dim = dim * dim + 1;
  EXPECT_TRUE(dim.is_unknown());
}

TEST_F(DimTest, FactsRefineAndRollBack) {
  const Dim capped = Min(a_, 512);
  const Dim rounded = FloorDiv(c_, 32) * 32;
  table_.Assume(LessEqual(a_ + b_, 512));
  const size_t checkpoint = table_.Checkpoint();
  table_.Assume(Divisible(c_, 32));
  EXPECT_EQ(table_.Resolve(capped), a_);
  EXPECT_EQ(table_.Resolve(rounded), c_);
  table_.Rollback(checkpoint);
  EXPECT_EQ(table_.Resolve(capped), a_);
  EXPECT_EQ(table_.Resolve(rounded), rounded);
  table_.Assume(Equal(c_, a_ + b_));
  EXPECT_EQ(table_.Resolve(c_ - a_), b_);
}

TEST_F(DimTest, AReplacementThatSimplifiesBackToItselfEnds) {
  const Dim half = FloorDiv(a_, 2);
  table_.Assume(Divisible(a_, 2));
  table_.Assume(Divisible(half, 2));
  table_.Assume(Equal(FloorDiv(a_, 8) * 4, half));
  table_.Assume(Divisible(a_, 8));
  for (const Dim dim : {half, FloorDiv(a_, 8) * 4, FloorDiv(a_, 4) * 2}) {
    const Dim resolved = table_.Resolve(dim);
    EXPECT_EQ(Substitute(resolved, [](const DimExpr&) { return Dim(40); }), 20);
  }
}

TEST_F(DimTest, AChainOfReplacementsNeedsLittleStack) {
  Dims chain;
  for (int i = 0; i < 100'000; ++i) chain.push_back(table_.InventSymbol("x"));
  for (size_t i = chain.size() - 1; i > 0; --i) {
    table_.Assume(Equal(chain[i], chain[i - 1] + 1));
  }
  // The symbols were made in order, so their ids count up along the chain.
  const Dim last = table_.Resolve(chain.back());
  EXPECT_EQ(Substitute(last, [](const DimExpr& x) { return Dim(x.id); }),
            chain.back().expr()->id);
}

TEST_F(DimTest, DimsOfTwoTablesDoNotMix) {
  DimTable other;
  const Dim theirs = other.Symbol("a");
  for (const auto function :
       {Plus, Minus, Times, FloorDiv, FloorMod, Min, Max, BroadcastOf}) {
    EXPECT_EQ(function(a_, theirs), Dim::Mixed());
    EXPECT_EQ(function(theirs + 1, b_) + 1, Dim::Mixed());
  }
  EXPECT_EQ(Prove(Equal(a_, theirs)), Truth::kUnknown);
}

TEST_F(DimTest, AForeignDimIsImportedByItsNames) {
  DimTable other;
  const Dim theirs = FloorDiv(other.Symbol("b") + other.Symbol("d"), 2);
  const Dim imported = table_.Import(theirs);
  EXPECT_EQ(imported, Read("(b + d)//2"));
  table_.Assume(Equal(other.Symbol("b"), 4));
  EXPECT_EQ(table_.Resolve(theirs), Read("d//2 + 2"));
  EXPECT_EQ(other.Resolve(theirs), theirs);
  // Both are called count_0, and have nothing to do with each other.
  table_.InventSymbol("count");
  EXPECT_TRUE(table_.Import(other.InventSymbol("count")).is_unknown());
}

TEST_F(DimTest, AnyTextNamesASymbol) {
  const Dim spaced = table_.Symbol("batch size");
  EXPECT_EQ(spaced.ToString(), "batch size");
  EXPECT_EQ((spaced * 2).ToString(), "2*batch_size");
  EXPECT_EQ((table_.Symbol("min") + 1).ToString(), "dim_min + 1");
  EXPECT_NE((table_.Symbol("batch-size") * 2).ToString(), "2*batch_size");
}

TEST_F(DimTest, BadTextIsRefused) {
  for (const char* text :
       {"", "a +", "(a", "a b", "d", "f(a)", "a / 2", "99999999999999999999"}) {
    EXPECT_FALSE(ParseDim(text, table_).ok()) << text;
  }
  EXPECT_FALSE(ParseDim(std::string(100000, '('), table_).ok());
}

// Random expressions, built as Dims and as plain numbers side by side.
class Sampler {
 public:
  struct Sample {
    Dim dim;
    int64_t value;
    std::string text;
  };

  explicit Sampler(unsigned seed) : random_(seed) {
    for (const char* name : {"p", "q", "r"}) {
      const std::array<int64_t, 4> sizes = {0, 1, Below(5), Below(40)};
      symbols_.push_back({table_.Symbol(name), sizes[Below(4)], name});
    }
    symbols_.push_back({table_.InventSymbol("v", {}), Below(21) - 10, "v_0"});
  }

  DimTable& table() { return table_; }
  int64_t Below(int64_t limit) {
    return static_cast<int64_t>(random_() % limit);
  }

  Sample Next(int depth) {
    if (depth == 0 || Below(8) == 0) {
      const int64_t number = Below(13) - 3;
      return Below(3) == 0 ? Sample{number, number, std::to_string(number)}
                           : symbols_[Below(4)];
    }
    const Sample x = Next(depth - 1);
    const Sample y = Next(Below(2) == 0 ? 0 : depth - 1);
    const auto made = [&](const char* sign, Dim dim, int64_t value) {
      return Sample{dim, value, "(" + x.text + sign + y.text + ")"};
    };
    const int64_t kind = Below(9);
    if (kind == 0) return made(" - ", x.dim - y.dim, x.value - y.value);
    if (kind == 1) return made("*", x.dim * y.dim, x.value * y.value);
    if (kind == 2)
      return made(" min ", Min(x.dim, y.dim), std::min(x.value, y.value));
    if (kind == 3)
      return made(" max ", Max(x.dim, y.dim), std::max(x.value, y.value));
    if (kind <= 6 && y.value != 0) {
      const auto quotient = static_cast<int64_t>(std::floor(
          static_cast<double>(x.value) / static_cast<double>(y.value)));
      return kind == 4 ? made(" % ", FloorMod(x.dim, y.dim),
                              x.value - quotient * y.value)
                       : made("//", FloorDiv(x.dim, y.dim), quotient);
    }
    if (kind == 7 && (x.value == y.value || x.value == 1 || y.value == 1)) {
      return made(" broadcast ", BroadcastOf(x.dim, y.dim),
                  x.value == 1 ? y.value : x.value);
    }
    return made(" + ", x.dim + y.dim, x.value + y.value);
  }

  // A condition on two samples, and whether it is true.
  std::pair<Condition, bool> Relate(const Sample& x, const Sample& y) {
    const auto relation = static_cast<Condition::Relation>(Below(5));
    const std::array<bool, 5> truths = {
        x.value == y.value, x.value != y.value, x.value <= y.value,
        x.value == y.value || x.value == 1 || y.value == 1,
        x.value == y.value || x.value == 1};
    return {{relation, x.dim, y.dim}, truths[static_cast<int>(relation)]};
  }

  // Through its printed form, so that printing is tested too.
  Dim Evaluate(Dim dim) const {
    const std::string printed = dim.ToString();
    absl::string_view text = printed;
    const auto slot_of = [&](absl::string_view, absl::string_view name) {
      return absl::StatusOr<int>(name == "v_0" ? 3 : name[0] - 'p');
    };
    return DimFormula::Consume(text, slot_of).value().Evaluate([&](int slot) {
      return Dim(symbols_[slot].value);
    });
  }

 private:
  std::mt19937 random_;
  DimTable table_;
  std::vector<Sample> symbols_;
};

void CheckSample(Sampler& sampler, const Sampler::Sample& sample) {
  SCOPED_TRACE(sample.text);
  for (const Dim dim : {sample.dim, sampler.table().Resolve(sample.dim)}) {
    if (dim.is_unknown()) continue;
    ASSERT_EQ(sampler.Evaluate(dim), sample.value) << dim.ToString();
    ASSERT_LE(BoundsOf(dim).lower, sample.value) << dim.ToString();
    ASSERT_GE(BoundsOf(dim).upper, sample.value) << dim.ToString();
  }
}

TEST(DimPropertyTest, FormsBoundsAndProofsAgreeWithEvaluation) {
  int decided = 0;
  for (unsigned seed = 0; seed < 4000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Sampler sampler(seed);
    std::vector<Sampler::Sample> samples;
    for (int round = 0; round < 8; ++round) {
      samples.push_back(sampler.Next(1 + round % 3));
      samples.push_back(sampler.Next(round % 2));
      const Sampler::Sample& x = samples[sampler.Below(2 * round + 2)];
      const auto [condition, is_true] = sampler.Relate(x, samples.back());
      const Truth truth = Prove(condition);
      ASSERT_NE(truth, is_true ? Truth::kNo : Truth::kYes)
          << condition.ToString();
      decided += truth == Truth::kUnknown ? 0 : 1;
      // Half of the seeds learn true facts as they go.
      if (seed % 2 == 1 && is_true && truth == Truth::kUnknown) {
        sampler.table().Assume(condition);
      }
    }
    for (const Sampler::Sample& sample : samples) CheckSample(sampler, sample);
  }
  EXPECT_GT(decided, 4000);
}

}  // namespace
}  // namespace opforge
