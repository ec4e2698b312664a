#include "runtime/caller_memory.h"

#include <algorithm>
#include <cstdint>
#include <string>

#include "graph/status.h"

namespace opforge {
namespace {

bool Overlap(const Tensor& a, const Tensor& b) {
  if (a.num_elements() == 0 || b.num_elements() == 0) return false;
  const auto a_start = reinterpret_cast<uintptr_t>(a.data());
  const auto b_start = reinterpret_cast<uintptr_t>(b.data());
  return a_start < b_start + b.num_bytes() && b_start < a_start + a.num_bytes();
}

// `tensor` itself does not count, if it is one of `others`.
bool OverlapsAny(const Tensor& tensor, absl::Span<const Tensor> others) {
  return std::any_of(others.begin(), others.end(), [&](const Tensor& other) {
    return &other != &tensor && Overlap(tensor, other);
  });
}

// They have one type and size, and do not overlap.
void CopyInto(const Tensor& from, Tensor& to) {
  if (to.dtype() == DT_STRING) {
    std::copy_n(from.data<std::string>(), from.num_elements(),
                to.mutable_data<std::string>());
  } else {
    std::copy_n(from.data(), from.num_bytes(), to.mutable_data());
  }
}

}  // namespace

absl::Status CallerMemory::Run(Frame& frame, Workspace& workspace,
                               bool lends_inputs,
                               std::vector<Tensor>& results) {
  if (absl::Status status = LendTo(frame, workspace, lends_inputs);
      !status.ok()) {
    frame.Clear();
    return status;
  }
  if (!buffers_.empty()) buffers_.resize(results.size());
  absl::Status status =
      frame.Run(absl::MakeSpan(results), {buffers_, profile_});
  results.resize(graph_.outputs().size());
  return status;
}

absl::Status CallerMemory::LendTo(Frame& frame, Workspace& workspace,
                                  bool lends_inputs) {
  workspace.donated.clear();
  buffers_.clear();
  for (const int index : donated_) {
    OPFORGE_RETURN_IF_ERROR(CheckDonated(index));
    const Tensor& input = inputs_[index];
    if (!lends_inputs || !input.is_array() || OverlapsAny(input, inputs_))
      continue;
    // The frame is this view's only holder, and so may overwrite it.
    OPFORGE_ASSIGN_OR_RETURN(
        frame.inputs()[index],
        Tensor::MutableView(input.dtype(), input.dims(),
                            const_cast<std::byte*>(input.data()),
                            input.owner()));
    workspace.donated.push_back(&input);
  }
  if (supplied_.empty()) return absl::OkStatus();
  if (supplied_.size() != graph_.outputs().size()) {
    return Invalid("the graph has ", graph_.outputs().size(), " outputs, but ",
                   supplied_.size(), " were supplied");
  }
  for (size_t i = 0; i < supplied_.size(); ++i) {
    buffers_.push_back(nullptr);
    if (!IsSupplied(i)) continue;
    OPFORGE_RETURN_IF_ERROR(CheckSupplied(i));
    // Otherwise it is filled at the end, when the input has been read. So are
    // strings, which a kernel expects to start empty.
    const bool is_input = std::any_of(
        inputs_.begin(), inputs_.end(),
        [&](const Tensor& input) { return Overlap(input, supplied_[i]); });
    if (!is_input && supplied_[i].dtype() != DT_STRING) {
      buffers_.back() = &supplied_[i];
    }
  }
  return absl::OkStatus();
}

absl::Status CallerMemory::CheckDonated(int index) const {
  if (index < 0 || index >= static_cast<int>(inputs_.size())) {
    return Invalid("cannot donate input ", index, ": the graph has ",
                   inputs_.size());
  }
  const Tensor& input = inputs_[index];
  if (!input.has_value() || input.is_read_only()) {
    return Invalid("cannot donate input '", graph_.inputs()[index]->name(),
                   "', which is ",
                   input.has_value() ? "read-only" : "not given");
  }
  return absl::OkStatus();
}

absl::Status CallerMemory::CheckSupplied(size_t index) const {
  const Tensor& tensor = supplied_[index];
  const char* fault = tensor.is_read_only()            ? "is read-only"
                      : OverlapsAny(tensor, supplied_) ? "overlaps another"
                                                       : nullptr;
  if (fault == nullptr) return absl::OkStatus();
  return Invalid("the buffer for output '", graph_.outputs()[index]->name(),
                 "' ", fault);
}

absl::Status CallerMemory::Deliver(std::vector<Tensor>& results,
                                   Allocator& allocator) const {
  for (size_t i = 0; i < results.size(); ++i) {
    if (absl::Status status = Separate(i, results[i], allocator);
        !status.ok()) {
      return WithContext(
          absl::StrCat("output '", graph_.outputs()[i]->name(), "'"), status);
    }
  }
  for (size_t i = 0; i < supplied_.size(); ++i) {
    if (!IsSupplied(i)) continue;
    Tensor buffer = supplied_[i];
    if (buffer.data() != results[i].data()) CopyInto(results[i], buffer);
    results[i] = std::move(buffer);
  }
  for (Tensor& result : results) {
    OPFORGE_RETURN_IF_ERROR(ReturnToDonor(result));
  }
  return absl::OkStatus();
}

// Leaves `result` where filling the supplied outputs cannot change it and, if
// it is to be handed over, where nothing else can.
absl::Status CallerMemory::Separate(size_t index, Tensor& result,
                                    Allocator& allocator) const {
  if (IsSupplied(index)) {
    const Tensor& buffer = supplied_[index];
    if (!buffer.is_array() || !result.is_array()) {
      return Invalid("only a tensor can go in a supplied buffer");
    }
    if (buffer.dtype() != result.dtype() || buffer.dims() != result.dims()) {
      return Invalid("it is ", result.type().ToString(), ", but its buffer is ",
                     buffer.type().ToString());
    }
    if (buffer.data() == result.data()) return absl::OkStatus();
  }
  if (OverlapsAny(result, supplied_) || !result.is_array() ||
      (!IsSupplied(index) && !result.is_exclusive())) {
    OPFORGE_ASSIGN_OR_RETURN(result, result.Clone(allocator));
  }
  return absl::OkStatus();
}

// A result in a donated input's memory takes that input's owner. Holding the
// run's view instead would chain up one view for each time that it is fed back.
absl::Status CallerMemory::ReturnToDonor(Tensor& result) const {
  if (!result.is_exclusive()) return absl::OkStatus();
  for (const int index : donated_) {
    const Tensor& input = inputs_[index];
    if (input.data() == result.data() && input.dtype() == result.dtype() &&
        input.num_elements() == result.num_elements()) {
      OPFORGE_ASSIGN_OR_RETURN(result, input.Reshaped(result.dims()));
    }
  }
  return absl::OkStatus();
}

absl::Status CallerMemory::Explain(const absl::Status& error,
                                   const Workspace& workspace) {
  const bool inputs = workspace.wrote_donated;
  const bool outputs = workspace.offered_buffer;
  if (!inputs && !outputs) return error;
  return {error.code(), absl::StrCat(error.message(), "; the contents of the ",
                                     inputs ? "donated inputs" : "",
                                     inputs && outputs ? " and " : "",
                                     outputs ? "supplied outputs" : "",
                                     " are now unspecified")};
}

}  // namespace opforge
