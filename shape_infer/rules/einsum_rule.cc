// The shape rule of Einsum.

#include <algorithm>
#include <array>
#include <bitset>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "shape_infer/rules/operands.h"

namespace opforge::onnx {
namespace {

// The subscripts of one operand, or of the result.
struct Subscripts {
  int size() const { return static_cast<int>(labels.size()); }
  bool has_ellipsis() const { return ellipsis >= 0; }

  absl::InlinedVector<unsigned char, 16> labels;
  // How many labels come before "...", or -1.
  int ellipsis = -1;
};

absl::StatusOr<Subscripts> ParseSubscripts(absl::string_view text) {
  Subscripts subscripts;
  for (size_t i = 0; i < text.size(); ++i) {
    if (absl::ascii_isalpha(text[i])) {
      subscripts.labels.push_back(text[i]);
    } else if (text.substr(i, 3) == "..." && !subscripts.has_ellipsis()) {
      subscripts.ellipsis = subscripts.size();
      i += 2;
    } else if (text[i] != ' ') {
      return Invalid(
          "a term of the equation must be letters and at most one '...', but "
          "is '",
          text, "'");
    }
  }
  return subscripts;
}

// What the operands say of each label.
class EinsumSizes {
 public:
  explicit EinsumSizes(InferContext& context) : context_(context) {}

  absl::Status AddOperand(int index, const Subscripts& term) {
    const Shape& shape = context_.shape(index);
    const int unnamed = shape.rank() - term.size();
    if (shape.has_rank() &&
        (term.has_ellipsis() ? unnamed < 0 : unnamed != 0)) {
      return Invalid("the equation names ", term.size(), " dims of ",
                     context_.node().InputName(index), ", which has rank ",
                     shape.rank());
    }
    const auto size_at = [&](int i) {
      return DimAt(shape, term.has_ellipsis() && i >= term.ellipsis
                              ? i - term.size()
                              : i);
    };
    for (int i = 0; i < term.size(); ++i) {
      const unsigned char label = term.labels[i];
      const auto first = static_cast<int>(
          std::find(term.labels.begin(), term.labels.end(), label) -
          term.labels.begin());
      if (first < i) {
        context_.Unify(size_at(first), size_at(i),
                       "a diagonal's dims must agree");
      } else {
        sizes_[label] = seen_[label]
                            ? context_.Broadcast(sizes_[label], size_at(i))
                            : size_at(i);
      }
      repeated_[label] = seen_[label];
      seen_[label] = true;
    }
    if (term.has_ellipsis()) AddUnnamed(shape, term.ellipsis, unnamed);
    return absl::OkStatus();
  }

  // With no "->": the unnamed dims, then the labels used once, in ASCII order.
  Subscripts ImplicitResult() const {
    Subscripts result = {.ellipsis = 0};
    for (unsigned char label = 'A'; label <= 'z'; ++label) {
      if (seen_[label] && !repeated_[label]) result.labels.push_back(label);
    }
    return result;
  }

  absl::StatusOr<Shape> ShapeOf(const Subscripts& result) const {
    Dims dims;
    Labels unused = seen_;
    for (const unsigned char label : result.labels) {
      if (!unused[label]) {
        return Invalid("the result's label '",
                       std::string(1, static_cast<char>(label)),
                       seen_[label] ? "' is repeated" : "' is in no operand");
      }
      unused[label] = false;
      dims.push_back(sizes_[label]);
    }
    if (result.has_ellipsis()) {
      if (!unnamed_.has_rank()) return Shape();
      dims.insert(dims.begin() + result.ellipsis, unnamed_.dims().begin(),
                  unnamed_.dims().end());
    } else if (unnamed_.rank() > 0) {
      return Invalid("the result must keep the dims that '...' stands for");
    }
    return Shape(std::move(dims));
  }

  // How many combinations of labels there are, each of which is one term.
  Dim NumTerms() const {
    Dim terms = unnamed_.NumElements();
    for (int label = 'A'; label < kLabelLimit; ++label) {
      if (seen_[label]) terms = terms * sizes_[label];
    }
    return terms;
  }
  int num_labels() const { return static_cast<int>(seen_.count()); }

 private:
  static constexpr int kLabelLimit = 'z' + 1;
  using Labels = std::bitset<kLabelLimit>;

  void AddUnnamed(const Shape& shape, int begin, int count) {
    Shape run;
    if (shape.has_rank()) {
      run = Dims(shape.dims().begin() + begin,
                 shape.dims().begin() + begin + count);
    }
    unnamed_ = context_.Broadcast(unnamed_, run);
  }

  InferContext& context_;
  std::array<Dim, kLabelLimit> sizes_;
  Labels seen_;
  Labels repeated_;
  Shape unnamed_ = Shape::Scalar();
};

absl::Status InferEinsum(InferContext& context) {
  const absl::string_view equation = context.attr("equation").AsString();
  const size_t arrow = equation.find("->");
  const absl::string_view operands = equation.substr(0, arrow);
  const auto count = std::count(operands.begin(), operands.end(), ',') + 1;
  if (count != context.num_inputs()) {
    return Invalid("the equation has ", count, " operand(s), but the node has ",
                   context.num_inputs());
  }
  EinsumSizes sizes(context);
  int index = 0;
  for (const absl::string_view text : absl::StrSplit(operands, ',')) {
    OPFORGE_ASSIGN_OR_RETURN(const Subscripts term, ParseSubscripts(text));
    OPFORGE_RETURN_IF_ERROR(sizes.AddOperand(index++, term));
  }
  OPFORGE_ASSIGN_OR_RETURN(const Subscripts result,
                           arrow == absl::string_view::npos
                               ? sizes.ImplicitResult()
                               : ParseSubscripts(equation.substr(arrow + 2)));
  OPFORGE_ASSIGN_OR_RETURN(context.output(0).shape, sizes.ShapeOf(result));
  const bool sums = result.size() < sizes.num_labels();
  context.set_flops(sizes.NumTerms() * (count - 1 + (sums ? 1 : 0)));
  return absl::OkStatus();
}

REG_SHAPE_RULE(Einsum, InferEinsum);

}  // namespace
}  // namespace opforge::onnx
