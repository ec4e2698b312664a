#ifndef OPFORGE_TESTS_SUPPORT_RANDOM_CHAIN_H_
#define OPFORGE_TESTS_SUPPORT_RANDOM_CHAIN_H_

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <random>
#include <utility>
#include <vector>

#include "runtime/session.h"
#include "tests/support/tensors.h"

namespace opforge {

// A random graph of all that a chain can do, with inputs for it.
class RandomChain {
 public:
  explicit RandomChain(std::function<uint32_t()> random)
      : random_(std::move(random)),
        numbers_(random_()),
        width_(Pick<int64_t>({1, 2, 3, 7, 16, 24, 47, 64, 100, 256, 300})),
        has_specials_(Pick({true, false, false})) {
    places_ = Input(RandomFloats({kRows, 2}));
    rows_ = {Input(RandomFloats({kRows, width_})), Lookup(), Lookup()};
    for (int steps = Pick({2, 6, 30}); steps > 0; --steps) {
      rows_.push_back(Step());
    }
    // Reading the early rows last keeps more values alive than registers hold.
    Value* total = rows_.back();
    for (int i = Pick({0, 0, static_cast<int>(rows_.size())}); i-- > 0;) {
      total = Add("Add", {total, rows_[i]});
    }
    graph_->AddOutput(Pick({true, false}) ? total : Scatter(total));
  }

  const Graph& graph() const { return *graph_; }

  // The bits of the output, with one pattern for every NaN.
  std::vector<uint32_t> Run(bool fuse) const {
    const Tensor output = Session::Create(graph_, {.threads = 1, .fuse = fuse})
                              .value()
                              ->Run(inputs_)
                              .value()[0];
    std::vector<uint32_t> bits;
    for (const float element : output.elements<float>()) {
      bits.push_back(std::isnan(element) ? 0x7fc00000
                                         : std::bit_cast<uint32_t>(element));
    }
    return bits;
  }

 private:
  static constexpr int64_t kRows = 70;
  static constexpr int64_t kTableRows = 5;

  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  Tensor RandomFloats(const Sizes& dims) {
    constexpr float kInfinity = std::numeric_limits<float>::infinity();
    constexpr std::array kSpecials = {NAN,   kInfinity, -kInfinity,
                                      1e30F, -0.0F,     0.0F};
    std::vector<float> elements(CountElements(dims).value());
    for (float& element : elements) {
      element = has_specials_ && numbers_() % 40 == 0
                    ? kSpecials[numbers_() % kSpecials.size()]
                    : std::normal_distribution<float>(0, 3)(numbers_);
    }
    return Floats(dims, elements);
  }

  Value* Input(Tensor tensor) {
    return graph_->AddInput("", inputs_.emplace_back(std::move(tensor)).type());
  }
  Value* Constant(Tensor tensor) {
    return graph_->AddConstant("", std::move(tensor));
  }
  Value* Integer(int64_t number) { return Constant(Int64s({}, {number})); }
  Value* List(int64_t number) { return Constant(Int64s({1}, {number})); }
  Value* Add(const char* op, const std::vector<Value*>& inputs,
             std::vector<Attribute> attrs = {}) {
    return graph_->AddNode(kOnnxDomain, op, inputs, std::move(attrs))->output();
  }
  Value* Cast(Value* value, DataType type) {
    return Add("Cast", {value}, {{"to", AttrValue::OfType(type)}});
  }
  Value* Join(Value* left, Value* right) {
    return Add("Concat", {left, right}, {{"axis", AttrValue::OfInt(1)}});
  }
  Value* Columns(Value* value, int64_t first, int64_t count) {
    return Add("Slice", {value, List(first), List(first + count), List(1)});
  }

  // A column of indices, computed from floats. Some count from the end.
  Value* Index() {
    Value* place = Add(Pick({"Floor", "Ceil", "Neg"}), {places_});
    Value* index = Cast(Columns(place, Pick({0, 1}), 1), DT_INT64);
    index = Add(Pick({"Add", "Sub", "Mul", "Min", "Max"}),
                {index, Integer(Pick({-1, 2}))});
    return Add("Clip", {index, Integer(-kTableRows), Integer(kTableRows - 1)});
  }

  Value* Lookup() {
    if (Pick({true, false})) {
      return Add("Gather", {Input(RandomFloats({kTableRows, width_})),
                            Add("Squeeze", {Index(), List(1)})});
    }
    return Add("GatherND", {Input(RandomFloats({kTableRows, 6, width_})),
                            Join(Index(), Index())});
  }

  Value* Scatter(Value* updates) {
    const char* reduction = Pick({"none", "add", "mul", "min", "max"});
    return Add("ScatterND",
               {Input(RandomFloats({kTableRows, width_})), Index(), updates},
               {{"reduction", AttrValue::OfString(reduction)}});
  }

  Value* AnyRows() { return rows_[random_() % rows_.size()]; }

  Value* Operand() {
    switch (random_() % 6) {
      case 0:
        return Lookup();
      case 1:
        return Constant(RandomFloats({Pick({int64_t{1}, width_})}));
      case 2:
        return Cast(Index(), DT_FLOAT);
      case 3:
        return Add(Pick({"ReduceSum", "ReduceMean", "ReduceL1", "ReduceL2",
                         "ReduceSumSquare"}),
                   {AnyRows(), List(-1)});
      default:
        return AnyRows();
    }
  }

  Value* Step() {
    Value* x = rows_.back();
    switch (random_() % 8) {
      case 0:
        return Add(Pick({"Relu", "LeakyRelu", "Neg", "Floor", "Ceil"}), {x});
      case 1:
        return Add("Sqrt", {Add("Abs", {x})});
      case 2:
        return Columns(Join(x, AnyRows()), random_() % width_, width_);
      case 3:
        return Pick({true, false})
                   ? Add("Pow", {x, Integer(2)})
                   : Add("Clip", {x, nullptr, Constant(Floats({}, {4}))});
      default: {
        const char* op = Pick({"Add", "Sub", "Mul", "Div", "Min", "Max"});
        return Pick({true, false}) ? Add(op, {x, Operand()})
                                   : Add(op, {Operand(), x});
      }
    }
  }

  // The first chooses the nodes, and the second the elements.
  std::function<uint32_t()> random_;
  std::mt19937 numbers_;
  int64_t width_;
  bool has_specials_;
  std::shared_ptr<Graph> graph_ = std::make_shared<Graph>();
  std::vector<Tensor> inputs_;
  Value* places_ = nullptr;
  std::vector<Value*> rows_;
};

}  // namespace opforge

#endif  // OPFORGE_TESTS_SUPPORT_RANDOM_CHAIN_H_
