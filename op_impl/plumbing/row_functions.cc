#include "op_impl/plumbing/row_functions.h"

#include <algorithm>
#include <array>

#include "op_impl/plumbing/convert.h"

namespace opforge::onnx::plumbing {

template RowFunction BinaryRow<Minus>(DataType type);
template RowFunction BinaryRow<Times>(DataType type);

void ComputeRows(absl::Span<const Tensor* const> inputs, Tensor& output,
                 ThreadPool& threads, RowFunctionRef row) {
  const DataType type = inputs[0]->dtype();
  if (!IsHalf(type)) return BroadcastRows(inputs, output, threads, row);
  BroadcastRows(
      inputs, output, threads,
      [&](RowInputs halves, void* results, int64_t count) {
        alignas(64) std::array<std::array<float, kStagedFloats>, 1 + kMaxInputs>
            staged;
        const RowInputs floats = {staged[1].data(), staged[2].data(),
                                  staged[3].data()};
        for (int64_t done = 0; done < count; done += kStagedFloats) {
          const int64_t part = std::min(kStagedFloats, count - done);
          for (size_t i = 0; i < inputs.size(); ++i) {
            ConvertElements(type,
                            static_cast<const uint16_t*>(halves[i]) + done,
                            DT_FLOAT, staged[i + 1].data(), part);
          }
          if (output.dtype() == DT_BOOL) {
            row(floats, static_cast<uint8_t*>(results) + done, part);
          } else {
            row(floats, staged[0].data(), part);
            ConvertElements(DT_FLOAT, staged[0].data(), type,
                            static_cast<uint16_t*>(results) + done, part);
          }
        }
      });
}

absl::Status Compute(KernelContext& context,
                     absl::Span<const Tensor* const> inputs,
                     RowFunctionRef row) {
  OPFORGE_ASSIGN_OR_RETURN(Tensor * output, ReuseOrAllocate(context));
  ComputeRows(inputs, *output, context.threads(), row);
  return absl::OkStatus();
}

}  // namespace opforge::onnx::plumbing
