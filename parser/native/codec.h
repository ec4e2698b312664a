#ifndef OPFORGE_PARSER_NATIVE_CODEC_H_
#define OPFORGE_PARSER_NATIVE_CODEC_H_

#include <cstddef>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "google/protobuf/repeated_field.h"
#include "graph/ir.h"
#include "graph/status.h"

// What reading and writing share. Both keep the same limits, so that whatever
// is written can be read.

namespace opforge::native_format {

template <typename Message>
using Repeated = google::protobuf::RepeatedPtrField<Message>;

// Keeps the first fault, so that a conversion reads as plain assignments. After
// one, results are harmless placeholders.
class Codec {
 public:
  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }

  // Gives whether `status` is OK.
  bool Check(const absl::Status& status) {
    status_.Update(status);
    return status.ok();
  }
  template <typename... Parts>
  void Fail(const Parts&... parts) {
    Check(Invalid(parts...));
  }

  // Runs `convert` unless there was a fault, and says where a new one lies.
  template <typename Convert>
  void Within(const char* noun, absl::string_view name, Convert convert) {
    if (!ok()) return;
    convert();
    if (ok()) return;
    status_ = WithContext(absl::StrCat(noun, " '", name, "'"), status_);
  }

  bool CheckLimit(const char* what, size_t count, size_t limit) {
    return count <= limit ||
           Check(absl::ResourceExhaustedError(absl::StrCat(
               what, " is ", count, ", above the limit of ", limit)));
  }

  // `depth` is that of the group that has them, or 0.
  bool CheckAttributes(size_t count, int depth) {
    return CheckLimit("the number of attributes", count, kMaxAttributes) &&
           CheckLimit("the nesting of attributes", depth, kMaxNesting);
  }

  bool CheckDepth(const Graph& graph) {
    return CheckLimit("the nesting of subgraphs", graph.depth(), kMaxNesting);
  }

  void CheckShape(const Shape& shape) {
    CheckLimit("the rank", shape.rank(), kMaxRank);
    for (const Dim dim : shape.dims()) {
      if (!dim.is_constant() || dim.value() >= -1) continue;
      Fail("dim ", dim.value(),
           " is negative; only -1 stands for an unknown size");
    }
  }

  void CheckDynamicCounts(const Node& node) {
    CheckCounts("input", node.dynamic_input_counts(), node.num_inputs());
    CheckCounts("output", node.dynamic_output_counts(), node.num_outputs());
  }

  void FailAsDefinedTwice(const Value& value) {
    Fail("value '", value.name(), "' is defined twice");
  }

 private:
  void CheckCounts(const char* noun, absl::Span<const int> counts, int total) {
    int left = total;
    for (const int count : counts) {
      if (count < 0 || count > left) {
        return Fail("its dynamic counts do not fit its ", total, " ", noun,
                    "(s)");
      }
      left -= count;
    }
  }

  absl::Status status_;
};

}  // namespace opforge::native_format

#endif  // OPFORGE_PARSER_NATIVE_CODEC_H_
