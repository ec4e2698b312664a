#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "graph/registry.h"

namespace opforge {
namespace {

using ::testing::HasSubstr;

class TraitsTest : public testing::Test {
 protected:
  // Redeclares ONNX's Add.
  TraitsTest() {
    spec_.Input("A", "DT_FLOAT").Input("B", "DT_FLOAT").Output("C", "DT_FLOAT");
  }

  // Gives its traits, or the reason why it is refused.
  std::string Redeclared() {
    registry_.Declare(spec_.Build().value());
    return TraitsOf("Add");
  }
  std::string TraitsOf(const char* name, std::optional<int> version = {}) {
    const auto op = registry_.Find(kOnnxDomain, name, version);
    return op.ok() ? absl::StrJoin((*op)->traits.Names(), " ")
                   : op.status().ToString();
  }

  Registry registry_{&Registry::Builtin()};
  OpSpecBuilder spec_{kOnnxDomain, "Add"};
};

TEST_F(TraitsTest, ATraitMayBeginAtAVersion) {
  // Before version 7, Pow lined its inputs up along `axis`.
  EXPECT_EQ(TraitsOf("Pow", 6), "pure legacy");
  EXPECT_EQ(TraitsOf("Pow", 7), "pure elementwise");
}

TEST_F(TraitsTest, EveryBuiltinOnnxOpIsPureOrRandom) {
  for (const Registry::OpName& name : Registry::Builtin().ListOps()) {
    if (name.domain != kOnnxDomain) continue;
    const Traits& traits =
        registry_.Find(name.domain, name.name).value()->traits;
    EXPECT_NE(traits.pure, traits.random) << name.name;
  }
}

TEST_F(TraitsTest, ARedeclarationInheritsThem) {
  EXPECT_EQ(Redeclared(), "pure elementwise commutative");
}

TEST_F(TraitsTest, ARedeclarationMayStateItsOwn) {
  spec_.HasTraits("random");
  EXPECT_EQ(Redeclared(), "random");
}

TEST_F(TraitsTest, ANewAttributeMayPairElementsDifferently) {
  spec_.Attr("axis", AttrValue::OfInt(0));
  EXPECT_EQ(Redeclared(), "pure");
}

TEST_F(TraitsTest, AMisspeltTraitIsNamed) {
  spec_.HasTraits("pure, elementwize");
  EXPECT_THAT(Redeclared(), HasSubstr("there is no trait 'elementwize'"));
}

TEST_F(TraitsTest, TraitsThatContradictAreRefused) {
  spec_.HasTraits("pure, random");
  EXPECT_THAT(Redeclared(), HasSubstr("a random op can be neither pure"));
}

}  // namespace
}  // namespace opforge
