#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "testing/matchers.h"

namespace opforge {
namespace {

NodeCase Ml(std::string op, std::vector<std::string> inputs,
            std::vector<AttrLiteral> attrs = {}) {
  return {kOnnxMlDomain, std::move(op), std::move(inputs), std::move(attrs)};
}

AttrValue TwoNames() { return AttrValue::OfListString({"cat", "dog"}); }

AttrValue Ones(size_t count) {
  return AttrValue::OfListFloat(std::vector<float>(count, 1));
}

TEST(MlRules, TakeOutputTypesFromAttributes) {
  EXPECT_THAT(Ml("LabelEncoder", {"int64[n]"},
                 {{"keys_int64s", {1, 2}}, {"values_strings", TwoNames()}}),
              Infers("string[n]"));
  EXPECT_THAT(Ml("LabelEncoder", {"string[n]"}).Version(1), Infers("int64[n]"));
  EXPECT_THAT(Ml("LabelEncoder", {"float32[n]"},
                 {{"keys_int64s", {1, 2}}, {"values_strings", TwoNames()}}),
              IsRefused("the keys are int64"));
  EXPECT_THAT(Ml("LinearClassifier", {"float32[n, 3]"},
                 {{"coefficients", Ones(3)},
                  {"intercepts", Ones(1)},
                  {"classlabels_strings", TwoNames()}})
                  .Outputs(2),
              Infers("string[n]; float32[n, 2]"));
}

TEST(MlRules, TakeAVectorAsOneSample) {
  EXPECT_THAT(Ml("ArrayFeatureExtractor", {"float32[8]", "int64[k]"}),
              Infers("float32[1, k]"));
  EXPECT_THAT(Ml("LinearRegressor", {"float32[3]"},
                 {{"coefficients", Ones(6)}, {"targets", 2}}),
              Infers("float32[1, 2]"));
  EXPECT_THAT(Ml("FeatureVectorizer", {"float32[3]", "float32[1, 4]"},
                 {{"inputdimensions", {2, 5}}}),
              Infers("float32[1, 7]"));
}

TEST(MlRules, CheckTheNumberOfFeatures) {
  EXPECT_THAT(Ml("Scaler", {"float32[n, 3]"},
                 {{"scale", Ones(2)}, {"offset", Ones(2)}}),
              IsRefused("each feature"));
  EXPECT_THAT(
      Ml("ZipMap", {"float32[n, 3]"}, {{"classlabels_strings", TwoNames()}}),
      IsRefused("a label for each score"));
  EXPECT_THAT(Ml("ArrayFeatureExtractor", {"float32[n, 3]", "int64[1] = [3]"}),
              IsRefused("columns of X"));
  EXPECT_THAT(Ml("TreeEnsembleRegressor", {"float32[n, 3]"},
                 {{"nodes_featureids", {0, 3}}})
                  .Version(3),
              IsRefused("every feature"));
  EXPECT_THAT(Ml("TreeEnsembleRegressor", {"float32[n, 3]"},
                 {{"target_ids", {0, 2}}, {"n_targets", 2}})
                  .Version(3),
              IsRefused("each leaf"));
  EXPECT_THAT(Ml("OneHotEncoder", {"int64[n]"}), IsRefused("exactly one"));
}

}  // namespace
}  // namespace opforge
