#include "op_impl/segment/bags.h"

#include <algorithm>
#include <array>

#include "graph/status.h"
#include "op_impl/indexing/lookups.h"

namespace opforge::segment {
namespace {

// The type that elements of type T are reduced in.
template <typename T>
using Total = std::conditional_t<HalfFloat<T>, float, T>;

template <typename T>
[[gnu::always_inline]] inline Total<T> Widen(T element) {
  if constexpr (HalfFloat<T>) {
    return element.ToFloat();
  } else {
    return element;
  }
}

// Turns the total of `count` rows into the output's element.
template <typename T>
T Finish(const BagReduction& how, Total<T> total, int64_t count) {
  if constexpr (std::is_floating_point_v<Total<T>>) {
    if (how.Divides(count)) total /= how.DivisorOf<Total<T>>(count);
  } else if constexpr (std::is_integral_v<T>) {
    if (how.Divides(count) && count > 0) total = static_cast<T>(total / count);
  }
  if constexpr (HalfFloat<T>) {
    return T::From(total);
  } else {
    return total;
  }
}

// The definition: one element of the output at a time. The ids are valid.
template <typename T>
void ReducePlainly(const Bags& bags) {
  const RowIds ids = bags.row_ids();
  T* out = bags.output.mutable_data<T>();
  for (const Range bag : bags.positions) {
    for (int64_t column = 0; column < bags.width; ++column) {
      auto total = bags.how.Start<Total<T>>(bag.size());
      for (int64_t i = bag.begin; i < bag.end; ++i) {
        T element = bags.table.data<T>()[ids[i] * bags.width + column];
        if (bags.weights != nullptr) {
          element =
              Combine(Reduction::kMul, element, bags.weights->data<T>()[i]);
        }
        total = Combine(bags.how.reduction, total, Widen(element));
      }
      *out++ = Finish<T>(bags.how, total, bag.size());
    }
  }
}

constexpr int kManyColumns = 64;

// Takes up to kManyColumns columns at a time. A smaller kColumns is the exact
// width of a row, whose totals then stay in registers.
template <typename T, Reduction kReduction, int kColumns>
bool ReduceByColumns(const Bags& bags, Range which) {
  const RowIds ids = bags.row_ids();
  const BagReduction how = bags.how;
  const uint64_t num_rows = bags.num_rows();
  const int64_t width = kColumns < kManyColumns ? kColumns : bags.width;
  const T* const table = bags.table.data<T>();
  const T* const weights =
      bags.weights != nullptr ? bags.weights->data<T>() : nullptr;
  T* out = bags.output.mutable_data<T>() + which.begin * width;
  for (const Range bag : bags.positions.subspan(which.begin, which.size())) {
    for (int64_t first = 0; first < width; first += kColumns) {
      const int64_t columns = std::min<int64_t>(kColumns, width - first);
      std::array<Total<T>, kColumns> totals;
      std::fill_n(totals.begin(), columns, how.Start<Total<T>>(bag.size()));
      for (int64_t i = bag.begin; i < bag.end; ++i) {
        const uint64_t id = ids[i];
        if (id >= num_rows) return false;
        const T* row = table + id * width + first;
#pragma GCC unroll 3
        for (int64_t k = 0; k < columns; ++k) {
          const T element = weights != nullptr
                                ? Combine(Reduction::kMul, row[k], weights[i])
                                : row[k];
          totals[k] = Combine(kReduction, totals[k], Widen(element));
        }
      }
#pragma GCC unroll 3
      for (int64_t k = 0; k < columns; ++k) {
        *out++ = Finish<T>(how, totals[k], bag.size());
      }
    }
  }
  return true;
}

template <typename T, Reduction kReduction>
BagLoop ColumnLoop(int64_t width) {
  if constexpr (std::is_same_v<T, float>) {
    if (width == 2) return ReduceByColumns<T, kReduction, 2>;
    if (width == 3) return ReduceByColumns<T, kReduction, 3>;
  }
  return width == 1 ? ReduceByColumns<T, kReduction, 1>
                    : ReduceByColumns<T, kReduction, kManyColumns>;
}

// Calls `visit` with a value of the table's type, which is never bool.
template <typename Visit>
void VisitElements(const Bags& bags, Visit visit) {
  VisitArithmetic(bags.table.dtype(), [&]<typename T>(T element) {
    if constexpr (!std::is_same_v<T, BoolByte>) visit(element);
  });
}

// Names the first bad id of the first bag that has one.
absl::Status CheckBagIds(const Bags& bags, const char* ids_name) {
  if (bags.ids == nullptr) return absl::OkStatus();
  const int64_t num_rows = bags.table.dim(0);
  for (const Range bag : bags.positions) {
    for (int64_t i = bag.begin; i < bag.end; ++i) {
      const int64_t id = bags.ids->IntAt(i);
      if (indexing::ResolveIndex(id, num_rows, bags.wraps) !=
          indexing::kNoSlice) {
        continue;
      }
      return Invalid(
          ids_name, "[", i, "] = ", id, " is out of range for shape ",
          SizesToString(bags.table.dims()), ": axis 0",
          num_rows == 0 ? " is empty"
                        : absl::StrCat(" takes ", bags.wraps ? -num_rows : 0,
                                       " to ", num_rows - 1));
    }
  }
  return absl::OkStatus();
}

}  // namespace

BagLoop GeneralBagLoop(const Bags& bags) {
  BagLoop loop = nullptr;
  VisitElements(bags, [&]<typename T>(T) {
    switch (bags.how.reduction) {
      case Reduction::kMul:
        loop = ColumnLoop<T, Reduction::kMul>(bags.width);
        break;
      case Reduction::kMin:
        loop = ColumnLoop<T, Reduction::kMin>(bags.width);
        break;
      case Reduction::kMax:
        loop = ColumnLoop<T, Reduction::kMax>(bags.width);
        break;
      default:
        loop = ColumnLoop<T, Reduction::kAdd>(bags.width);
    }
  });
  return loop;
}

absl::StatusOr<absl::Span<Range>> AllocateBags(int64_t count,
                                               Allocator& allocator,
                                               Tensor& owner) {
  OPFORGE_ASSIGN_OR_RETURN(owner,
                           Tensor::Allocate(DT_INT64, {count, 2}, allocator));
  return absl::MakeSpan(reinterpret_cast<Range*>(owner.mutable_data()), count);
}

absl::Status ReduceBags(Bags bags, const char* ids_name, bool tuned,
                        ThreadPool& threads) {
  if (bags.output.num_elements() == 0) return CheckBagIds(bags, ids_name);
  const int64_t count = std::ssize(bags.positions);
  bags.width = bags.output.num_elements() / count;
  if (!tuned) {
    OPFORGE_RETURN_IF_ERROR(CheckBagIds(bags, ids_name));
    VisitElements(bags, [&]<typename T>(T) { ReducePlainly<T>(bags); });
    return absl::OkStatus();
  }

  BagLoop loop = VectorBagLoop(bags);
  if (loop == nullptr) loop = GeneralBagLoop(bags);
  // Bags differ in size, so each thread gets several tasks to even that out.
  const int64_t row_bytes = bags.width * ElementBytes(bags.table.dtype());
  const int tasks =
      CountTasks(threads, (bags.num_positions() + count) * (row_bytes + 8),
                 /*per_thread=*/4);
  const bool ids_are_good = RunTasks(threads, tasks, [&](int task) {
    return loop(bags, Share(count, tasks, task));
  });
  return ids_are_good ? absl::OkStatus()
                      : indexing::ExplainFailure(CheckBagIds(bags, ids_name));
}

}  // namespace opforge::segment
