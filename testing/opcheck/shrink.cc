#include "testing/opcheck/shrink.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

namespace opforge::opcheck {
namespace {

// Bounds the time that a failure takes to report.
constexpr int kMaxShrinkTrials = 3000;
constexpr size_t kMaxShrunkElements = 64;

class Shrinker {
 public:
  Shrinker(OpCase failing, absl::FunctionRef<bool(const OpCase&)> fails)
      : best_(std::move(failing)), fails_(fails) {}

  OpCase Run() {
    do {
      progressed_ = false;
      DropParts();
      for (const int group : Groups()) DropAxes(group);
      for (const int group : Groups()) LowerSizes(group);
      for (const int group : Groups()) SimplifyElements(group);
      SimplifyTypes();
    } while (progressed_);
    return best_;
  }

 private:
  static constexpr int kAll = -1;

  void Try(absl::FunctionRef<void(OpCase&)> edit) {
    if (trials_ >= kMaxShrinkTrials) return;
    OpCase smaller = best_;
    edit(smaller);
    if (smaller == best_) return;
    ++trials_;
    if (!fails_(smaller)) return;
    best_ = std::move(smaller);
    progressed_ = true;
  }

  // Dims that must agree can shrink only together, so an edit goes to all
  // operands, then to each pair, and then to each alone. These are bit masks.
  std::vector<int> Groups() {
    const int count = std::min<int>(best_.Operands().size(), 8);
    std::vector<int> groups = {kAll};
    for (int a = 0; a < count; ++a) {
      for (int b = count - 1; b >= a; --b) groups.push_back(1 << a | 1 << b);
    }
    return groups;
  }

  void TryOn(int group, absl::FunctionRef<void(Operand&)> edit) {
    Try([&](OpCase& target) {
      int rest = group;
      for (Operand* operand : target.Operands()) {
        if ((rest & 1) != 0) edit(*operand);
        rest >>= 1;
      }
    });
  }

  void DropParts() {
    for (const Op::Attr& attr : best_.op->attrs) {
      Try([&](OpCase& target) { target.SetAttr(attr.name, {}); });
    }
    Try([](OpCase& target) {
      target.output_counts = OpCase(*target.op).output_counts;
    });
    for (size_t port = 0; port < best_.inputs.size(); ++port) {
      for (size_t i = best_.inputs[port].size(); i-- > 0;) {
        Try([&](OpCase& target) {
          target.inputs[port].erase(target.inputs[port].begin() + i);
        });
      }
    }
  }

  void DropAxes(int group) {
    for (const int axis : {0, -1, 1, -2, 2, -3, 3}) {
      TryOn(group, [&](Operand& operand) {
        if (axis >= operand.rank() || axis < -operand.rank()) return;
        const int at = axis < 0 ? axis + operand.rank() : axis;
        Sizes dims = operand.dims;
        dims[at] = 1;
        operand.Resize(dims);
        operand.dims.erase(operand.dims.begin() + at);
      });
    }
  }

  // Down to 1: an empty input would show another fault than the one found.
  void LowerSizes(int group) {
    std::set<int64_t> sizes;
    for (const Operand* operand : best_.Operands()) {
      sizes.insert(operand->dims.begin(), operand->dims.end());
    }
    for (const int64_t size : sizes) {
      if (size == 1) continue;
      for (const int64_t lower : {int64_t{1}, size / 2, size - 1}) {
        // Every axis, the first, the last, and all but the first or the last.
        for (const int axes : {~0, 1, 2, ~1, ~2}) {
          TryOn(group, [&](Operand& operand) {
            ReplaceSize(size, std::max<int64_t>(lower, 1), axes, operand);
          });
        }
      }
    }
  }

  static void ReplaceSize(int64_t from, int64_t to, int axes,
                          Operand& operand) {
    Sizes dims = operand.dims;
    for (int i = 0; i < operand.rank(); ++i) {
      const int place = i == 0 ? 1 : i == operand.rank() - 1 ? 2 : 4;
      if (dims[i] == from && (axes & place) != 0) dims[i] = to;
    }
    operand.Resize(dims);
  }

  void SimplifyElements(int group) {
    TryOn(group, [](Operand& operand) {
      std::fill(operand.values.begin(), operand.values.end(), 0);
    });
    if (group == kAll || (group & (group - 1)) != 0) return;
    for (size_t i = 0; i < kMaxShrunkElements; ++i) {
      for (const double plain : {0, 1}) {
        TryOn(group, [&](Operand& operand) {
          if (i < operand.values.size() && operand.values[i] != 0) {
            operand.values[i] = plain;
          }
        });
      }
    }
  }

  void SimplifyTypes() {
    for (size_t i = 0; i < best_.Operands().size(); ++i) {
      const DataType from = best_.Operands()[i]->dtype;
      for (const DataType to : {DT_FLOAT, DT_INT64}) {
        if (from == DT_FLOAT || from == DT_INT64) break;
        TryOn(kAll, [&](Operand& operand) {
          if (operand.dtype == from) operand.dtype = to;
        });
      }
    }
  }

  OpCase best_;
  absl::FunctionRef<bool(const OpCase&)> fails_;
  int trials_ = 0;
  bool progressed_ = false;
};

}  // namespace

OpCase Shrink(OpCase failing, absl::FunctionRef<bool(const OpCase&)> fails) {
  return Shrinker(std::move(failing), fails).Run();
}

}  // namespace opforge::opcheck
