// Matrix products, normalizations, attention, recurrent layers, quantization,
// searches and transforms.

#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "testing/matchers.h"

namespace opforge {
namespace {

TEST(MatMulRule, FollowsNumPy) {
  EXPECT_THAT(Onnx("MatMul", {"float32[b, 1, m, 4]", "float32[h, 4, n]"}),
              Infers("float32[b, h, m, n]"));
  EXPECT_THAT(Onnx("MatMul", {"float32[4]", "float32[b, 4, n]"}),
              Infers("float32[b, n]"));
  EXPECT_THAT(Onnx("MatMul", {"float32[4]", "float32[4]"}),
              Infers("float32[]"));
  EXPECT_THAT(Onnx("MatMul", {"float32[a, 2, 2]", "float32[b, 2, 2]"}),
              Infers("float32[broadcast(a, b), 2, 2]"));
  EXPECT_THAT(Onnx("MatMul", {"float32[2, 3]", "float32[4, 5]"}),
              IsRefused("inner dims"));
  EXPECT_THAT(Onnx("MatMul", {"float32[]", "float32[4]"}), IsRefused("rank 1"));
  EXPECT_THAT(
      Onnx("MatMulInteger", {"uint8[2, 3]", "int8[3, 5]", "", "int8[3]"}),
      IsRefused("zero point"));
}

TEST(GemmRule, TransposesAndChecksTheBias) {
  EXPECT_THAT(Onnx("Gemm", {"float32[4, m]", "float32[8, 4]", "float32[8]"},
                   {{"transA", 1}, {"transB", 1}}),
              Infers("float32[m, 8]"));
  EXPECT_THAT(Onnx("Gemm", {"float32[m, 4]", "float32[4, 8]", "float32[9]"}),
              IsRefused("C must broadcast"));
  EXPECT_THAT(Onnx("Gemm", {"float32[b, m, 4]", "float32[4, 8]"}).Version(29),
              Infers("float32[b, m, 8]"));
  EXPECT_THAT(Onnx("Gemm", {"float32[b, m, 4]", "float32[4, 8]"}).Version(13),
              IsRefused("rank 2"));
}

NodeCase Einsum(const char* equation, std::vector<std::string> inputs) {
  return Onnx("Einsum", std::move(inputs), {{"equation", equation}});
}

TEST(EinsumRule, ReadsEveryForm) {
  EXPECT_THAT(
      Einsum("bqd, bkd -> bqk", {"float32[b, q, 8]", "float32[b, k, 8]"}),
      Infers("float32[b, q, k]"));
  EXPECT_THAT(Einsum("...ii->i...", {"float32[a, b, n, n]"}),
              Infers("float32[n, a, b]"));
  EXPECT_THAT(Einsum("bA", {"float32[2, 3]"}), Infers("float32[3, 2]"));
  EXPECT_THAT(Einsum("ij,jk", {"float32[m, 1]", "float32[5, n]"}),
              Infers("float32[m, n]"));
  EXPECT_THAT(Einsum("", {"float32[]"}), Infers("float32[]"));
}

TEST(EinsumRule, RefusesBadEquations) {
  EXPECT_THAT(Einsum("i,i", {"float32[2]"}), IsRefused("2 operand"));
  EXPECT_THAT(Einsum("i", {"float32[2, 2]"}), IsRefused("rank 2"));
  EXPECT_THAT(Einsum("ii", {"float32[1, 2]"}), IsRefused("diagonal"));
  EXPECT_THAT(Einsum("i->j", {"float32[2]"}), IsRefused("in no operand"));
  EXPECT_THAT(Einsum("i->ii", {"float32[2]"}), IsRefused("repeated"));
  EXPECT_THAT(Einsum("i..", {"float32[2]"}), IsRefused("letters"));
  EXPECT_THAT(Einsum("...i->i", {"float32[2, 2]"}), IsRefused("must keep"));
}

TEST(NormalizationRules, CheckTheirParameters) {
  const std::string c = "float32[3]";
  EXPECT_THAT(Onnx("BatchNormalization", {"float32[n, 3, t]", c, c, c, c},
                   {{"training_mode", 1}})
                  .Outputs(3),
              Infers("float32[n, 3, t]; float32[3]; float32[3]"));
  EXPECT_THAT(Onnx("BatchNormalization", {"float32[n, 4]", c, c, c, c}),
              IsRefused("each channel"));
  EXPECT_THAT(Onnx("LayerNormalization", {"float16[n, t, 3]", "float16[3]"},
                   {{"axis", 1}})
                  .Outputs(2),
              Infers("float16[n, t, 3]; float32[n, 1, 1]"));
  EXPECT_THAT(
      Onnx("BatchNormalization", {"float32[n, 3]", c, c, c, c}).Outputs(3),
      IsRefused("training_mode"));
  EXPECT_THAT(Onnx("RMSNormalization", {"float32[n, 4]", c}),
              IsRefused("scale"));
  EXPECT_THAT(Onnx("GroupNormalization", {"float32[n, 3, t]", c, c},
                   {{"num_groups", 2}}),
              IsRefused("num_groups"));
  EXPECT_THAT(Onnx("Softmax", {c}, {{"axis", 1}}), IsRefused("axis"));
}

TEST(LossRule, ReducesOrNot) {
  EXPECT_THAT(
      Onnx("SoftmaxCrossEntropyLoss", {"float32[n, c, t]", "int64[n, t]"})
          .Outputs(2),
      Infers("float32[]; float32[n, c, t]"));
  EXPECT_THAT(Onnx("NegativeLogLikelihoodLoss", {"float32[n, c]", "int64[n]"},
                   {{"reduction", "none"}}),
              Infers("float32[n]"));
  EXPECT_THAT(
      Onnx("NegativeLogLikelihoodLoss", {"float32[n, c]", "int64[n, c]"}),
      IsRefused("target must have rank 1"));
}

TEST(AttentionRule, GrowsTheCaches) {
  const std::string kv = "float32[b, s, 16]";
  const std::string past = "float32[b, 2, p, 8]";
  EXPECT_THAT(Onnx("Attention", {"float32[b, s, 32]", kv, kv, "", past, past},
                   {{"q_num_heads", 4}, {"kv_num_heads", 2}})
                  .Outputs(2),
              Infers("float32[b, s, 32]; float32[b, 2, s + p, 8]"));
  EXPECT_THAT(Onnx("Attention", {kv, kv, kv}), IsRefused("q_num_heads"));
  EXPECT_THAT(Onnx("Attention", {past, past, past, "", past}),
              IsRefused("together"));
  EXPECT_THAT(Onnx("Attention", {"float32[b, 3, s, 8]", past, past}),
              IsRefused("equal groups"));
}

TEST(AttentionRule, TakesShortMasksFromVersion24) {
  const std::string x = "float32[1, 2, 5, 8]";
  EXPECT_THAT(Onnx("Attention", {x, x, x, "bool[5, 4]"}).Version(24),
              Infers(x));
  EXPECT_THAT(Onnx("Attention", {x, x, x, "bool[5, 4]"}).Version(23),
              IsRefused("attn_mask"));
  EXPECT_THAT(Onnx("Attention", {x, x, x, "bool[5, 6]"}),
              IsRefused("attn_mask"));
}

TEST(AttentionRule, LetsAMaskOfWidthOneBroadcastToNoKeys) {
  const std::string kv = "float32[1, 2, 0, 8]";
  EXPECT_THAT(Onnx("Attention", {"float32[1, 2, 5, 8]", kv, kv, "bool[w]"}),
              Requires("w <= 1"));
}

TEST(LinearAttentionRule, NeedsTheGatesOfItsUpdateRule) {
  const std::vector<std::string> inputs = {
      "float32[b, t, 32]", "float32[b, t, 16]", "float32[b, t, 6]"};
  EXPECT_THAT(
      Onnx("LinearAttention", inputs,
           {{"q_num_heads", 4}, {"kv_num_heads", 2}, {"update_rule", "linear"}})
          .Outputs(2),
      Infers("float32[b, t, 12]; float32[b, 2, 8, 3]"));
  EXPECT_THAT(
      Onnx("LinearAttention", inputs, {{"q_num_heads", 4}, {"kv_num_heads", 2}})
          .Outputs(2),
      IsRefused("needs decay"));
}

TEST(RotaryEmbeddingRule, ChecksTheCaches) {
  const std::string x = "float32[b, 2, s, 8]";
  EXPECT_THAT(Onnx("RotaryEmbedding",
                   {x, "float32[9, 4]", "float32[9, 4]", "int64[b, s]"}),
              Infers(x));
  EXPECT_THAT(
      Onnx("RotaryEmbedding", {x, "float32[b, s, 8]", "float32[b, s, 8]"}),
      IsRefused("each rotated pair"));
}

TEST(RecurrentRule, OrdersDimsByLayout) {
  EXPECT_THAT(
      Onnx("LSTM",
           {"float32[t, b, 3]", "float32[2, 20, 3]", "float32[2, 20, 5]"},
           {{"direction", "bidirectional"}})
          .Outputs(3),
      Infers("float32[t, 2, b, 5]; float32[2, b, 5]; float32[2, b, 5]"));
  EXPECT_THAT(
      Onnx("GRU",
           {"float32[b, t, 3]", "float32[1, 15, 3]", "float32[1, 15, 5]"},
           {{"layout", 1}})
          .Outputs(2),
      Infers("float32[b, t, 1, 5]; float32[b, 1, 5]"));
  EXPECT_THAT(
      Onnx("RNN", {"float32[t, b, 3]", "float32[1, 5, 4]", "float32[1, 5, 5]"}),
      IsRefused("dim 2 of W is 4 where X has 3"));
  EXPECT_THAT(Onnx("RNN", {"float32[t, b, 3]", "float32[1, 5, 3]",
                           "float32[1, 5, 5]", "float32[1, 5]"}),
              IsRefused("dim 1 of B is 5 where it must be 10"));
}

TEST(QuantizationRules, ChooseTypesAndCheckScales) {
  EXPECT_THAT(Onnx("QuantizeLinear", {"float32[n]", "float32[]"}),
              Infers("uint8[n]"));
  EXPECT_THAT(Onnx("QuantizeLinear", {"float32[n]", "float32[]"},
                   {{"output_dtype", DT_INT4}}),
              Infers("int4[n]"));
  EXPECT_THAT(Onnx("DequantizeLinear", {"int8[n, 5]", "float16[n, 3]"},
                   {{"block_size", 2}}),
              Infers("float16[n, 5]"));
  EXPECT_THAT(Onnx("DequantizeLinear", {"int8[n, 5]", "float32[4]"}),
              IsRefused("each slice"));
  EXPECT_THAT(Onnx("BitCast", {"float32[n]"}, {{"to", DT_INT64}}),
              IsRefused("equally wide"));
}

TEST(PackingRules, CountWords) {
  EXPECT_THAT(Onnx("Pack", {"uint8[n, 8]"}, {{"bits", 3}}),
              Infers("uint8[n, 3]"));
  EXPECT_THAT(Onnx("Pack", {"uint8[n]"}, {{"radix", 3}, {"group_size", 5}}),
              Infers("uint8[(n + 4)//5]"));
  EXPECT_THAT(Onnx("Pack", {"uint8[n]"}, {{"radix", 2}, {"group_size", 63}}),
              IsRefused("63 bits"));
  EXPECT_THAT(Onnx("Unpack", {"uint32[2]", "int64[] = [3]"}, {{"bits", 5}}),
              IsRefused("just the words"));
  EXPECT_THAT(Onnx("DequantizePacked", {"uint8[36]"},
                   {{"format", "gguf:q4_0"}, {"shape", {2, 32}}}),
              Infers("float32[2, 32]"));
  EXPECT_THAT(Onnx("DequantizePacked", {"uint8[36]"},
                   {{"format", "gguf:q8_0"}, {"shape", {2, 32}}}),
              IsRefused("just the bytes"));
}

TEST(SearchRules, ShareOneSymbolForASizeFromTheData) {
  EXPECT_THAT(
      Onnx("Unique", {"float32[m, n]"}).Outputs(4),
      Infers(
          "float32[unique_0]; int64[unique_0]; int64[m*n]; int64[unique_0]"));
  EXPECT_THAT(
      Onnx("NonMaxSuppression", {"float32[1, n, 4]", "float32[1, 2, n]"}),
      Infers("int64[0, 3]"));
  EXPECT_THAT(
      Onnx("NonMaxSuppression", {"float32[1, 5, 4]", "float32[1, 2, 6]"}),
      IsRefused("scores"));
}

TEST(SearchRules, ReadCountsFromInputs) {
  EXPECT_THAT(Onnx("TopK", {"float32[b, n]", "int64[1] = [k]"}).Outputs(2),
              Infers("float32[b, k]; int64[b, k]"));
  EXPECT_THAT(Onnx("TopK", {"float32[b, 3]", "int64[1] = [4]"}).Outputs(2),
              IsRefused("k must not exceed"));
  EXPECT_THAT(Onnx("OneHot", {"int64[n]", "float32[] = [3.7]", "int32[2]"},
                   {{"axis", 0}}),
              Infers("int32[3, n]"));
  EXPECT_THAT(Onnx("ArgMax", {"float32[b, n]"}, {{"keepdims", 0}}),
              Infers("int64[n]"));
}

TEST(SearchRules, NeedSomethingToSearch) {
  EXPECT_THAT(Onnx("ArgMax", {"float32[0, 3]"}),
              IsRefused("must not be empty"));
  EXPECT_THAT(Onnx("ArgMin", {"float32[b, n]"}, {{"axis", -1}}),
              Requires("n >= 1"));
  EXPECT_THAT(Onnx("ArgMin", {"float32[3, 0]"}), Infers("int64[1, 0]"));
}

NodeCase Bigrams(std::initializer_list<int64_t> pool) {
  return Onnx("TfIdfVectorizer", {"int64[n, t]"},
              {{"mode", "TF"},
               {"min_gram_length", 2},
               {"max_gram_length", 2},
               {"max_skip_count", 0},
               {"ngram_counts", {0, 0}},
               {"ngram_indexes", {4, 1}},
               {"pool_int64s", pool}});
}

TEST(TfIdfRule, HasAColumnForEachIndex) {
  EXPECT_THAT(Bigrams({1, 2, 3, 4}), Infers("float32[n, 5]"));
  EXPECT_THAT(Bigrams({1, 2, 3}), IsRefused("whole n-grams"));
}

TEST(SignalRules, CountBinsAndFrames) {
  EXPECT_THAT(Onnx("DFT", {"float32[b, n, 1]"}, {{"onesided", 1}}),
              Infers("float32[b, n//2 + 1, 2]"));
  EXPECT_THAT(
      Onnx("DFT", {"float32[b, 9, 2]"}, {{"onesided", 1}, {"inverse", 1}}),
      Infers("float32[b, 16, 1]"));
  EXPECT_THAT(Onnx("DFT", {"float32[b, n, 3]"}), IsRefused("complex"));
  EXPECT_THAT(
      Onnx("STFT", {"float32[b, n, 1]", "int64[] = [4]", "float32[16]"}),
      Infers("float32[b, n//4 - 3, 9, 2]"));
  EXPECT_THAT(
      Onnx("STFT", {"float32[b, n, 1]", "int64[] = [0]", "float32[16]"}),
      IsRefused("frame_step"));
}

}  // namespace
}  // namespace opforge
