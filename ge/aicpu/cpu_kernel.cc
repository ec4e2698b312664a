#include "ge/aicpu/cpu_kernel.h"

#include <algorithm>
#include <cstring>

#include "ge/aicpu/kernel_util.h"
#include "ge/op_def/cpu_types.h"
#include "ge/shape_functions/formats.h"
#include "ge/tensors/convert.h"
#include "graph/kernel.h"

namespace aicpu {
namespace {

// Several for each thread even out tasks that take unequal times.
constexpr int64_t kShardsPerThread = 4;

std::string InstanceName(const opforge::Op::Port& port, int instance) {
  return port.arity == opforge::Arity::kDynamic
             ? absl::StrCat(port.name, instance)
             : port.name;
}

// AICPU packs strings in a way of its own, and has no sequences.
bool SuitsCpuKernel(const opforge::Node& node,
                    absl::Span<const opforge::ValueType* const> inputs) {
  const auto is_plain = [](const opforge::ValueType* type) {
    return type == nullptr || (type->is_tensor() && type->dtype != DT_STRING);
  };
  return std::all_of(inputs.begin(), inputs.end(), is_plain) &&
         ops::HasCpuTypes(node, inputs);
}

}  // namespace

// One run of a CpuKernel on one node.
class CpuKernelCall {
 public:
  explicit CpuKernelCall(opforge::KernelContext& host)
      : host_(host), node_(host.node()), context_(op().name, host.threads()) {}

  absl::Status Run(CpuKernel& kernel) {
    OPFORGE_ASSIGN_OR_RETURN(const ge::NodeFormats formats,
                             ge::RecordedFormats(node_));
    AddAttrs();
    AddInputs(formats);
    OPFORGE_RETURN_IF_ERROR(AddOutputs(formats));
    if (HasWork()) {
      const ge::ErrorLog::Scope scope(context_.log_);
      OPFORGE_RETURN_IF_ERROR(
          context_.log_.StatusOf(kernel.Compute(context_), "kernel"));
    }
    for (int i = 0; i < host_.num_outputs(); ++i) {
      OPFORGE_RETURN_IF_ERROR(TakeOutput(i));
    }
    return absl::OkStatus();
  }

 private:
  const opforge::Op& op() const { return node_.op(); }

  void AddAttrs() {
    for (const opforge::Op* each = &op(); each != nullptr; each = each->base) {
      for (const opforge::Op::Attr& attr : each->attrs) {
        const opforge::AttrValue& value = node_.attr(attr.name);
        if (value.has_value()) context_.attrs_.try_emplace(attr.name, value);
      }
    }
  }

  void AddInputs(const ge::NodeFormats& formats) {
    for (int port = 0; port < std::ssize(op().inputs); ++port) {
      const opforge::PortRange range = node_.InputRange(port);
      for (int i = range.begin; i < range.end(); ++i) {
        if (!host_.has_input(i)) continue;
        context_.inputs_.push_back(std::make_unique<Tensor>(
            InstanceName(op().inputs[port], i - range.begin), host_.input(i),
            formats.inputs[i]));
      }
    }
  }

  absl::Status AddOutputs(const ge::NodeFormats& formats) {
    for (int port = 0; port < std::ssize(op().outputs); ++port) {
      const opforge::PortRange range = node_.OutputRange(port);
      for (int i = range.begin; i < range.end(); ++i) {
        OPFORGE_RETURN_IF_ERROR(
            AddOutput(i, InstanceName(op().outputs[port], i - range.begin),
                      formats.outputs[i]));
      }
    }
    return absl::OkStatus();
  }

  absl::Status AddOutput(int index, const std::string& name, Format format) {
    const opforge::ValueType& type = host_.output_type(index);
    if (type.dtype == DT_STRING) {
      return opforge::Invalid("an AICPU kernel cannot give strings");
    }
    std::unique_ptr<Tensor>& output = context_.outputs_.emplace_back();
    if (type.shape.is_static()) {
      OPFORGE_ASSIGN_OR_RETURN(const opforge::Tensor* elements,
                               host_.Allocate(index));
      output = std::make_unique<Tensor>(name, *elements, format);
      allocated_.push_back(elements);
    } else {
      output = std::make_unique<Tensor>(
          name, type.dtype, TensorShape(ge::ToDims(type.shape), format),
          host_.allocator());
      allocated_.push_back(nullptr);
    }
    for (const std::unique_ptr<Tensor>& input : context_.inputs_) {
      if (input->name_ == name) OPFORGE_RETURN_IF_ERROR(Share(*input, *output));
    }
    return absl::OkStatus();
  }

  // In GraphEngine an input and an output of one name are one buffer, and a
  // kernel may write to either. The real input must stay as it is.
  static absl::Status Share(Tensor& input, const Tensor& output) {
    const opforge::Tensor& elements = output.elements_;
    if (elements.dtype() != input.dtype_ ||
        elements.dims() != input.elements_.dims()) {
      OPFORGE_ASSIGN_OR_RETURN(input.elements_, input.elements_.Clone());
    } else {
      std::memcpy(output.GetData(), input.GetData(), elements.num_bytes());
      input.elements_ = elements;
    }
    return absl::OkStatus();
  }

  // GraphEngine skips a node whose outputs are all empty, so its kernels are
  // not written for one.
  bool HasWork() const {
    const auto& outputs = context_.outputs_;
    return outputs.empty() ||
           std::any_of(outputs.begin(), outputs.end(), [](const auto& output) {
             return output->NumElements() != 0;
           });
  }

  // The kernel may have changed the output's shape, or written to a copy that
  // is better aligned.
  absl::Status TakeOutput(int index) {
    const Tensor& output = *context_.outputs_[index];
    const std::vector<int64_t> dims = output.shape_->GetDimSizes();
    const int64_t count = output.NumElements();
    if (count == 0 && !output.elements_.has_value()) {
      return host_.Allocate(index, dims).status();
    }
    const opforge::Tensor& elements = output.elements_;
    if (!elements.has_value() || count < 0 || count > elements.num_elements()) {
      return opforge::Invalid("its kernel gave output ", output.name_,
                              " the shape ", opforge::SizesToString(dims),
                              ", but asked for the memory of ",
                              elements.num_elements(), " elements");
    }
    const opforge::Tensor* allocated = allocated_[index];
    if (allocated == nullptr || allocated->dims() != dims) {
      host_.SetOutput(index, elements.Part(0, dims));
    } else if (allocated->data() != elements.data()) {
      std::memcpy(const_cast<std::byte*>(allocated->data()), elements.data(),
                  elements.num_bytes());
    }
    return absl::OkStatus();
  }

  opforge::KernelContext& host_;
  const opforge::Node& node_;
  CpuKernelContext context_;
  // For each output, what the host allocated before the call, or null.
  std::vector<const opforge::Tensor*> allocated_;
};

AttrValue* CpuKernelContext::GetAttr(const std::string& name) const {
  const auto found = attrs_.find(name);
  return found == attrs_.end() ? nullptr : &found->second;
}

uint32_t CpuKernelUtils::ParallelFor(
    const CpuKernelContext& context, int64_t total, int64_t grain,
    const std::function<void(int64_t, int64_t)>& work) {
  if (total <= 0) return KERNEL_STATUS_OK;
  // Kernels pass `total / cores`, which may be 0.
  grain = std::clamp<int64_t>(grain, 1, total);
  const int threads = context.threads_.num_threads();
  const int64_t most = threads == 1 ? 1 : threads * kShardsPerThread;
  const int64_t size = grain * CeilMultiple(CeilMultiple(total, grain), most);
  context.threads_.Run(CeilMultiple(total, size), [&](int shard) {
    const ge::ErrorLog::Scope scope(context.log_);
    work(shard * size, std::min(total, (shard + 1) * size));
  });
  return KERNEL_STATUS_OK;
}

uint32_t CpuKernelUtils::GetCPUNum(const CpuKernelContext& context) {
  return context.threads_.num_threads() + kResvCpuNum;
}

bool RegistCpuKernel(const std::string& op, const KERNEL_CREATOR_FUN& create,
                     const opforge::OpDomain& domain) {
  const auto run = [create](opforge::KernelContext& host) {
    return CpuKernelCall(host).Run(*create());
  };
  const opforge::KernelRegistrar registrar(
      domain, op.c_str(), opforge::Kernel("aicpu", run).When(SuitsCpuKernel));
  return true;
}

}  // namespace aicpu
