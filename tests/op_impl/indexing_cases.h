#ifndef OPFORGE_TESTS_OP_IMPL_INDEXING_CASES_H_
#define OPFORGE_TESTS_OP_IMPL_INDEXING_CASES_H_

// Seeded random uses of the indexing ops, and ways to run one.

#include <cstdint>
#include <initializer_list>
#include <ostream>
#include <random>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/tensors/dense_tensor.h"
#include "testing/matchers.h"

namespace opforge::indexing {

struct Call {
  std::string domain;
  std::string op;
  std::vector<Tensor> inputs;
  std::vector<AttrLiteral> attrs;
  int num_outputs = 1;
};
using Outputs = absl::StatusOr<std::vector<Tensor>>;

std::string Describe(const Call& call);

struct CallOptions {
  std::string kernel = "tuned";
  int threads = 1;
  // If set, it takes the place of input 0 and may be overwritten.
  Tensor* donated = nullptr;
};

// New outputs start as a pattern of bytes, and are checked for writes past
// their ends.
Outputs Execute(const Call& call, const CallOptions& options = {});

// Expects the reference kernel's outputs or error from the tuned one, at 1, 2
// and 7 threads and on every SIMD target, and gives them.
Outputs ExpectTunedEqualsReference(const Call& call);

// Infers the shapes with a symbol for each dim, and expects that they evaluate
// to those of `outputs`.
void ExpectInferenceMatches(const Call& call,
                            const std::vector<Tensor>& outputs);

// How many times the thread pools of Execute have been given several tasks.
int64_t SplitJobCount();

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  // Inclusive.
  int64_t Int(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine_() % (high - low + 1));
  }
  bool OneIn(int count) { return Int(1, count) == 1; }
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Int(0, std::ssize(choices) - 1)];
  }

  // From 1 to `largest` each, and now and then 0.
  Sizes Dims(int64_t rank, int64_t largest);
  DataType Type();
  DataType IndexType() { return Pick({DT_INT32, DT_INT64}); }

  // Any bits, or else a few values that tie often, with NaNs and signed zeros.
  Tensor Values(DataType dtype, const Sizes& dims);
  // Element i is below bounds[i % bounds.size()]. With `negative`, half count
  // from the end. With `bad`, a few are out of range.
  Tensor Indices(DataType dtype, const Sizes& dims, const Sizes& bounds,
                 bool negative, bool bad);
  // For rows of up to `longest` entries, the first of which is `start`.
  std::vector<int64_t> Splits(int64_t rows, int64_t longest, int64_t start);

 private:
  std::mt19937_64 engine_;
};

// Of type int32 or int64.
Tensor Ints(DataType dtype, const Sizes& dims,
            const std::vector<int64_t>& values);

Sizes Joined(Sizes first, const Sizes& second);

}  // namespace opforge::indexing

#endif  // OPFORGE_TESTS_OP_IMPL_INDEXING_CASES_H_
