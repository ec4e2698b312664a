// Kernels of MatMul and Gemm.

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "graph/kernel.h"
#include "op_impl/common/arguments.h"
#include "op_impl/common/arithmetic.h"
#include "op_impl/common/convert.h"
#include "op_impl/common/row_functions.h"
#include "op_impl/common/strided_copy.h"
#include "op_impl/math/product.h"
#include "ops_proto/domains.h"

namespace opforge::onnx::math {
namespace {

// `T` is unsigned, and so wraps. All of `b` is one panel.
template <typename T>
void MultiplyIntegers(const ProductBlock& given) {
  const ProductBlock block = given;  // No store can change a copy.
  const auto* bias = static_cast<const T*>(block.bias);
  for (int64_t row = 0; row < block.m; ++row) {
    const T* a = static_cast<const T*>(block.a) + row * block.k;
    T* c = static_cast<T*>(block.c) + row * block.c_stride;
    for (int64_t j = 0; j < block.n; ++j) c[j] = bias == nullptr ? 0 : bias[j];
    for (int64_t i = 0; i < block.k; ++i) {
      const T factor = a[i];
      const T* b = static_cast<const T*>(block.b) + i * block.b_row_stride;
      OPFORGE_INDEPENDENT_TURNS
      for (int64_t j = 0; j < block.n; ++j) c[j] += factor * b[j];
    }
  }
}

ProductLoops FindProductLoops(DataType type, int64_t n) {
  if (IsFloating(type)) return FindFloatProductLoops(type);
  const auto loop = ElementBytes(type) == 4
                        ? Vectorize<MultiplyIntegers<uint32_t>>()
                        : Vectorize<MultiplyIntegers<uint64_t>>();
  return {loop, loop, 1, n};
}

// Multiplies stacks of [m, k] by stacks of [k, n]. No size is 0 but perhaps
// `k`.
class Product {
 public:
  Product(DataType type, absl::Span<const int64_t> a_stack,
          absl::Span<const int64_t> b_stack, int64_t m, int64_t k, int64_t n,
          bool b_is_transposed)
      : type_(type),
        width_(ElementBytes(type)),
        loops_(FindProductLoops(type, n)),
        m_(m),
        k_(k),
        n_(n),
        b_count_(ProductOf(b_stack)),
        b_is_transposed_(b_is_transposed),
        packed_width_(
            n == 1 ? 1 : std::min(RoundUp(n, loops_.lanes), loops_.panel)),
        packed_size_(RoundUp(n, packed_width_) * k) {
    if (b_count_ == 1) {
      m_ *= ProductOf(a_stack);
      return;
    }
    const int rank = static_cast<int>(std::max(a_stack.size(), b_stack.size()));
    Sizes stack(rank);
    for (int axis = 0; axis < rank; ++axis)
      stack[axis] =
          std::max(DimOf(a_stack, rank, axis), DimOf(b_stack, rank, axis));
    const Sizes c_strides = DenseStrides(stack, 1);
    const Sizes a_strides = BroadcastStrides(a_stack, rank, 1);
    const Sizes b_strides = BroadcastStrides(b_stack, rank, 1);
    for (int axis = 0; axis < rank; ++axis)
      AddLoop(stack_, {stack[axis],
                       {c_strides[axis], a_strides[axis], b_strides[axis]}});
  }

  // Whether a `b` that is used once is best laid out in panels first.
  bool GainsByPacking() const {
    constexpr int64_t kFewRows = 8;
    if (n_ == 1) return false;
    return b_is_transposed_ || n_ % loops_.lanes != 0 ||
           (n_ > loops_.panel && m_ > kFewRows);
  }

  // Lays each matrix of `b` out in panels, whose rows are padded with zeros.
  absl::StatusOr<Tensor> Pack(const Tensor& b, Allocator& allocator,
                              ThreadPool& threads) const {
    OPFORGE_ASSIGN_OR_RETURN(
        Tensor packed,
        Tensor::Allocate(type_, {b_count_, packed_size_}, allocator));
    if (k_ == 0) return packed;
    if (n_ % packed_width_ != 0) {
      CopyOrZero(nullptr, packed.mutable_data(),
                 static_cast<int64_t>(packed.num_bytes()), threads);
    }
    const int64_t down = (b_is_transposed_ ? 1 : n_) * width_;
    const int64_t across = (b_is_transposed_ ? k_ : 1) * width_;
    const int64_t line = packed_width_ * width_;
    const auto copy = [&](int64_t first, int64_t panels, int64_t columns) {
      StridedCopy(
          type_,
          CopyNest({b_count_, panels, k_, columns},
                   {packed_size_ * width_, k_ * line, line, width_},
                   {k_ * n_ * width_, packed_width_ * across, down, across}))
          .Run(b.data() + first * packed_width_ * across,
               packed.mutable_data() + first * k_ * line, threads);
    };
    copy(0, n_ / packed_width_, packed_width_);
    if (n_ % packed_width_ != 0)
      copy(n_ / packed_width_, 1, n_ % packed_width_);
    return packed;
  }

  struct Operands {
    const std::byte* a;
    const std::byte* b;
    bool b_is_packed;
    const std::byte* bias;
    std::byte* c;
  };

  void Run(const Operands& operands, ThreadPool& threads) const {
    // A whole number of tiles, for every shape of tile.
    constexpr int64_t kRowUnit = 24;
    const int64_t rows = CountTurns(stack_) * m_;
    // The bytes that could be copied in the time that one output takes.
    const int64_t work = width_ + k_ * width_ / 32;
    const int tasks = CountTasks(threads, rows * n_ * work / 2, 2);
    const bool shares_columns = rows < tasks * kRowUnit && n_ > loops_.panel;
    RunTasks(threads, tasks, [&](int task) {
      if (shares_columns) {
        RunPart(operands, {0, rows}, Share(n_, tasks, task, loops_.panel));
      } else {
        RunPart(operands, Share(rows, tasks, task, kRowUnit), {0, n_});
      }
      return true;
    });
  }

 private:
  static int64_t RoundUp(int64_t size, int64_t unit) {
    return (size + unit - 1) / unit * unit;
  }
  static int64_t DimOf(absl::Span<const int64_t> dims, int rank, int axis) {
    const int own = axis - rank + static_cast<int>(dims.size());
    return own < 0 ? 1 : dims[own];
  }

  // `rows` count through the whole stack.
  void RunPart(const Operands& operands, Range rows, Range columns) const {
    if (columns.size() == 0) return;
    const bool packed = operands.b_is_packed;
    const int64_t b_size = packed ? packed_size_ : k_ * n_;
    const int64_t b_first = columns.begin * (packed ? k_ : 1);
    for (int64_t row = rows.begin; row < rows.end;) {
      Offsets matrix = {};
      int64_t index = stack_.empty() ? 0 : row / m_;
      const int64_t first = row - index * m_;
      for (size_t i = stack_.size(); i-- > 0; index /= stack_[i].size)
        matrix = stack_[i].Advance(matrix, index % stack_[i].size);
      const int64_t count = std::min(m_ - first, rows.end - row);
      (n_ == 1 ? loops_.by_column : loops_.by_panels)(
          {.a = operands.a + (matrix[1] * m_ + first) * k_ * width_,
           .b = operands.b + (matrix[2] * b_size + b_first) * width_,
           .bias = operands.bias == nullptr
                       ? nullptr
                       : operands.bias + columns.begin * width_,
           .c = operands.c + (row * n_ + columns.begin) * width_,
           .m = count,
           .k = k_,
           .n = columns.size(),
           .c_stride = n_,
           .b_row_stride = packed ? packed_width_ : n_,
           .b_panel_stride = loops_.panel * (packed ? k_ : 1)});
      row += count;
    }
  }

  DataType type_;
  int64_t width_;
  ProductLoops loops_;
  int64_t m_;
  int64_t k_;
  int64_t n_;
  int64_t b_count_;
  bool b_is_transposed_;
  // Of one panel's row, and of one matrix, in elements.
  int64_t packed_width_;
  int64_t packed_size_;
  // Its strides count the matrices of the result, of `a` and of `b`.
  LoopNest stack_;
};

// A product of a node's first two inputs.
class NodeProduct {
 public:
  NodeProduct(PrepareContext& context, Product product)
      : product_(std::move(product)),
        type_(ComputedType(context.dtype("B"))),
        packs_(product_.GainsByPacking()) {
    const Tensor* weights = context.constant("B");
    if (weights == nullptr) return;
    weights_ =
        context.Once<absl::StatusOr<Tensor>>([&]() -> absl::StatusOr<Tensor> {
          Allocator& allocator = Allocator::Default();
          OPFORGE_ASSIGN_OR_RETURN(
              const Tensor b,
              Converted(*weights, type_, allocator, ThreadPool::Inline()));
          return product_.Pack(b, allocator, ThreadPool::Inline());
        });
  }

  absl::Status Run(const std::byte* a, const std::byte* bias, std::byte* c,
                   KernelContext& context) const {
    if (weights_ != nullptr && weights_->ok()) {
      product_.Run({a, (*weights_)->data(), true, bias, c}, context.threads());
      return absl::OkStatus();
    }
    OPFORGE_ASSIGN_OR_RETURN(Tensor b,
                             Converted(context.input("B"), type_, context));
    if (packs_) {
      OPFORGE_ASSIGN_OR_RETURN(
          b, product_.Pack(b, context.allocator(), context.threads()));
    }
    product_.Run({a, b.data(), packs_, bias, c}, context.threads());
    return absl::OkStatus();
  }

 private:
  Product product_;
  DataType type_;
  bool packs_;
  // A constant B, packed.
  std::shared_ptr<const absl::StatusOr<Tensor>> weights_;
};

absl::Span<const int64_t> StackOf(absl::Span<const int64_t> dims) {
  return dims.first(std::max<size_t>(dims.size(), 2) - 2);
}

Kernel::Function PrepareMatMul(PrepareContext& context) {
  if (ProductOf(OutputDims(context)) == 0) return AllocateOnly;
  const absl::Span<const int64_t> a = context.dims("A");
  const absl::Span<const int64_t> b = context.dims("B");
  const DataType type = ComputedType(context.dtype("A"));
  NodeProduct product(context, {type, StackOf(a), StackOf(b),
                                a.size() == 1 ? 1 : a[a.size() - 2], a.back(),
                                b.size() == 1 ? 1 : b.back(), false});
  return PrepareInType(context, type, 1, 1,
                       [product = std::move(product)](const Elements& elements,
                                                      KernelContext& run) {
                         return product.Run(elements.input<std::byte>(0),
                                            nullptr,
                                            elements.output<std::byte>(0), run);
                       });
}

// Gives `alpha * product + beta * c`. `c` is null if it takes no part.
template <typename T>
void ScaleAndAdd(const void* product, const void* addend, T alpha, T beta,
                 void* output, int64_t count) {
  const auto* x = static_cast<const T*>(product);
  const auto* c = static_cast<const T*>(addend);
  auto* y = static_cast<T*>(output);
  OPFORGE_INDEPENDENT_TURNS
  for (int64_t i = 0; i < count; ++i)
    y[i] = c == nullptr ? alpha * x[i] : alpha * x[i] + beta * c[i];
}

// What Gemm does after the product, where the product cannot do it in passing.
ElementLoop GemmEnding(const Operand& result, const std::optional<Operand>& c,
                       float alpha, float beta) {
  if (c.has_value() && alpha == 1 && beta == 1)
    return CombiningLoop(Reduction::kAdd, result, *c, result);
  const DataType type = IsInteger(result.dtype) ? DT_DOUBLE : result.dtype;
  ElementRow row = VisitFloat(type, [&]<typename T>(T) -> ElementRow {
    return [=, loop = Vectorize<ScaleAndAdd<T>>()](const RowInputs& x, void* y,
                                                   int64_t count) {
      loop(x[0], x[1], alpha, beta, y, count);
    };
  });
  absl::InlinedVector<Operand, 2> inputs = {result};
  if (c.has_value()) inputs.push_back(*c);
  return {inputs, result, InType(type, inputs, result.dtype, std::move(row))};
}

struct GemmSteps {
  absl::Status operator()(const Elements& elements, KernelContext& run) const {
    const auto* a = elements.input<std::byte>(0);
    Tensor transposed;
    if (transposition.has_value()) {
      OPFORGE_ASSIGN_OR_RETURN(
          transposed,
          Tensor::Allocate(type, run.input("A").dims(), run.allocator()));
      transposition->Run(a, transposed.mutable_data(), run.threads());
      a = transposed.data();
    }
    const std::byte* c = reads_c ? run.input("C").data() : nullptr;
    Tensor widened;
    if (reads_c && run.input("C").dtype() != type) {
      OPFORGE_ASSIGN_OR_RETURN(widened, Converted(run.input("C"), type, run));
      c = widened.data();
    }
    auto* result = elements.output<std::byte>(0);
    OPFORGE_RETURN_IF_ERROR(
        product.Run(a, ending.has_value() ? nullptr : c, result, run));
    if (ending.has_value()) ending->Run({result, c}, result, run.threads());
    return absl::OkStatus();
  }

  NodeProduct product;
  DataType type;
  bool reads_c;
  std::optional<StridedCopy> transposition;
  std::optional<ElementLoop> ending;
};

Kernel::Function PrepareGemm(PrepareContext& context) {
  const DataType type = ComputedType(context.dtype("A"));
  const Operand result = {type, OutputDims(context)};
  if (ProductOf(result.dims) == 0) return AllocateOnly;
  const bool b_is_transposed = context.attr("transB").AsBool();
  const int64_t k = context.dims("B")[b_is_transposed ? 1 : 0];
  const int64_t n = result.dims.back();
  const int64_t rows = ProductOf(result.dims) / n;
  const float alpha = context.attr("alpha").AsFloat();
  const float beta = context.attr("beta").AsFloat();
  GemmSteps steps = {{context, {type, {}, {}, rows, k, n, b_is_transposed}},
                     type,
                     context.has_input("C") && beta != 0};

  if (context.attr("transA").AsBool() && result.dims.size() > 1) {
    const int64_t m = result.dims[result.dims.size() - 2];
    const int64_t width = ElementBytes(type);
    const Sizes dims = {rows / m, m, k};
    steps.transposition.emplace(type,
                                CopyNest(dims, DenseStrides(dims, width),
                                         {m * k * width, width, m * width}));
  }
  std::optional<Operand> c;
  if (steps.reads_c) c = Operand{type, InputOperand(context, 2).dims};
  const bool c_is_bias = c.has_value() && beta == 1 &&
                         ProductOf(c->dims) == n &&
                         (n == 1 || c->dims.back() == n);
  if (alpha != 1 || (c.has_value() && !c_is_bias))
    steps.ending = GemmEnding(result, c, alpha, beta);
  return PrepareInType(context, type, 1, 1, std::move(steps));
}

}  // namespace

REG_KERNEL(MatMul, Kernel::Prepared("panels", PrepareMatMul));
REG_KERNEL(Gemm, Kernel::Prepared("panels", PrepareGemm));

}  // namespace opforge::onnx::math
