#include "runtime/caller_memory.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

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

// Whoever holds the view is its only holder, and so may overwrite it.
absl::StatusOr<Tensor> ExclusiveView(const Tensor& tensor,
                                     absl::Span<const int64_t> dims) {
  return Tensor::MutableView(tensor.dtype(), dims,
                             const_cast<std::byte*>(tensor.data()),
                             tensor.owner());
}

}  // namespace

absl::Status CallerMemory::Run(Frame& frame, const FusedGraph* fused,
                               Workspace& workspace,
                               std::vector<Tensor>& results) {
  // A donated input must stay intact if the graph itself may yet run.
  absl::Status status =
      LendInputs(frame, workspace, fused == nullptr || !fused->is_stricter());
  status.Update(refusal_);
  if (status.ok()) status = LendOutputs(frame, fused);
  if (!status.ok()) {
    frame.Clear();
    return status;
  }
  OutputPlaces* const places = this;
  status = frame.Run(absl::MakeSpan(results),
                     {outputs_.empty() ? nullptr : places, options_.profile});
  results.resize(graph_.outputs().size());
  return status;
}

absl::Status CallerMemory::LendInputs(Frame& frame, Workspace& workspace,
                                      bool lends) {
  workspace.donated.clear();
  for (const int index : options_.donate) {
    OPFORGE_RETURN_IF_ERROR(CheckDonated(index));
    const Tensor& input = inputs_[index];
    if (!lends || !input.is_array() || OverlapsAny(input, inputs_)) continue;
    OPFORGE_ASSIGN_OR_RETURN(frame.inputs()[index],
                             ExclusiveView(input, input.dims()));
    workspace.donated.push_back(&input);
  }
  return absl::OkStatus();
}

absl::Status CallerMemory::LendOutputs(Frame& frame, const FusedGraph* fused) {
  const absl::Span<const Tensor> supplied = options_.outputs;
  if (supplied.empty() && !options_.allocate_output) return absl::OkStatus();
  const size_t count = graph_.outputs().size();
  if (!supplied.empty() && supplied.size() != count) {
    return Invalid("the graph has ", count, " outputs, but ", supplied.size(),
                   " were supplied");
  }
  if (buffers_.empty()) buffers_.assign(supplied.begin(), supplied.end());
  buffers_.resize(count);
  outputs_.resize(count);
  for (size_t i = 0; i < count; ++i) {
    Output& output = outputs_[i];
    output.is_settled |= HasBuffer(i) || !options_.allocate_output;
    OPFORGE_RETURN_IF_ERROR(CheckBuffer(i));
    const bool needs_dims =
        !output.is_settled && frame.program().is_reshaped[i];
    output.dims =
        needs_dims && fused != nullptr
            ? fused->Measure(graph_.outputs()[i]->type().shape, frame.inputs())
            : std::nullopt;
    output.is_withheld = needs_dims && !output.dims;
  }
  return absl::OkStatus();
}

bool CallerMemory::Has(int index) const {
  return index < std::ssize(outputs_) && !outputs_[index].is_withheld &&
         (HasBuffer(index) || !outputs_[index].is_settled);
}

absl::StatusOr<Tensor> CallerMemory::Take(int index, DataType dtype,
                                          absl::Span<const int64_t> dims) {
  Output& output = outputs_[index];
  // A kernel expects strings to start empty, so they are filled at the end.
  if (std::exchange(output.is_withheld, true) || dtype == DT_STRING) {
    return Tensor();
  }
  OPFORGE_RETURN_IF_ERROR(
      Settle(index, dtype, output.dims ? absl::MakeSpan(*output.dims) : dims));
  OPFORGE_ASSIGN_OR_RETURN(const int64_t count, CountElements(dims));
  const Tensor& buffer = buffers_[index];
  // A buffer that overlaps an input is filled after that has been read.
  if (!buffer.is_array() || buffer.dtype() != dtype ||
      buffer.num_elements() != count || OverlapsAny(buffer, inputs_)) {
    return Tensor();
  }
  wrote_supplied_ |=
      !options_.outputs.empty() && options_.outputs[index].has_value();
  return ExclusiveView(buffer, dims);
}

// Asks the caller for an output's buffer, unless that is settled.
absl::Status CallerMemory::Settle(size_t index, DataType dtype,
                                  absl::Span<const int64_t> dims) {
  if (std::exchange(outputs_[index].is_settled, true)) return absl::OkStatus();
  absl::StatusOr<Tensor> buffer =
      options_.allocate_output(static_cast<int>(index), dtype, dims);
  if (!buffer.ok()) {
    refusal_ = buffer.status();
    return refusal_;
  }
  buffers_[index] = *std::move(buffer);
  return CheckBuffer(index);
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

absl::Status CallerMemory::CheckBuffer(size_t index) const {
  const Tensor& tensor = buffers_[index];
  const char* fault = tensor.is_read_only()           ? "is read-only"
                      : OverlapsAny(tensor, buffers_) ? "overlaps another"
                                                      : nullptr;
  if (fault == nullptr) return absl::OkStatus();
  return Invalid("the buffer for output '", graph_.outputs()[index]->name(),
                 "' ", fault);
}

absl::Status CallerMemory::Deliver(std::vector<Tensor>& results,
                                   Allocator& allocator) {
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (!results[i].is_array()) continue;
    OPFORGE_RETURN_IF_ERROR(Settle(i, results[i].dtype(), results[i].dims()));
  }
  for (size_t i = 0; i < results.size(); ++i) {
    if (absl::Status status = Separate(i, results[i], allocator);
        !status.ok()) {
      return WithContext(
          absl::StrCat("output '", graph_.outputs()[i]->name(), "'"), status);
    }
  }
  for (size_t i = 0; i < buffers_.size(); ++i) {
    if (!HasBuffer(i)) continue;
    Tensor buffer = buffers_[i];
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
  if (HasBuffer(index)) {
    const Tensor& buffer = buffers_[index];
    if (!buffer.is_array() || !result.is_array()) {
      return Invalid("only a tensor can go in a supplied buffer");
    }
    if (buffer.dtype() != result.dtype() || buffer.dims() != result.dims()) {
      return Invalid("it is ", result.type().ToString(), ", but its buffer is ",
                     buffer.type().ToString());
    }
    if (buffer.data() == result.data()) return absl::OkStatus();
  }
  if (OverlapsAny(result, buffers_) || !result.is_array() ||
      (!HasBuffer(index) && !result.is_exclusive())) {
    OPFORGE_ASSIGN_OR_RETURN(result, result.Clone(allocator));
  }
  return absl::OkStatus();
}

// A result in a donated input's memory takes that input's owner. Holding the
// run's view instead would chain up one view for each time that it is fed back.
absl::Status CallerMemory::ReturnToDonor(Tensor& result) const {
  if (!result.is_exclusive()) return absl::OkStatus();
  for (const int index : options_.donate) {
    const Tensor& input = inputs_[index];
    if (input.data() == result.data() && input.dtype() == result.dtype() &&
        input.num_elements() == result.num_elements()) {
      OPFORGE_ASSIGN_OR_RETURN(result, input.Reshaped(result.dims()));
    }
  }
  return absl::OkStatus();
}

absl::Status CallerMemory::Explain(const absl::Status& error,
                                   const Workspace& workspace) const {
  const bool inputs = workspace.wrote_donated;
  const bool outputs = wrote_supplied_;
  if (!inputs && !outputs) return error;
  return {error.code(), absl::StrCat(error.message(), "; the contents of the ",
                                     inputs ? "donated inputs" : "",
                                     inputs && outputs ? " and " : "",
                                     outputs ? "supplied outputs" : "",
                                     " are now unspecified")};
}

}  // namespace opforge
