// Random networks over an image of unknown size. Checking one with symbols must
// agree with checking it at fixed sizes, which uses no symbolic arithmetic.
//
// Each repeat goes on with new graphs, so `--gtest_repeat=2000` checks a
// million.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "graph/dims/dim_table.h"
#include "graph/ir.h"
#include "gtest/gtest.h"
#include "shape_infer/run_conditions.h"
#include "shape_infer/shape_inference.h"
#include "testing/node_case.h"

namespace opforge {
namespace {

constexpr int kGraphsPerRepeat = 500;

// Batch, height and width.
using ImageSizes = std::array<int64_t, 3>;

class RandomNetwork {
 public:
  explicit RandomNetwork(unsigned seed) : random_(seed) {
    graph_.SetOpset(kOnnxDomain, 21);
    DimTable& table = graph_.dim_table();
    const Shape shape = {table.Symbol("n"), 4, table.Symbol("h"),
                         table.Symbol("w")};
    images_.push_back({graph_.AddInput("x", {DT_FLOAT, shape}), 4, 1});
    for (int64_t layers = Between(3, 9); layers > 0; --layers) {
      images_.push_back(NextLayer(Between(0, 5) > 0 ? images_.back() : Any()));
    }
    graph_.AddOutput(images_.back().value);
  }

  Graph& graph() { return graph_; }

  // Sizes that are often, but not always, multiples of the strides.
  ImageSizes DrawSizes() {
    const auto unit = OneOf<int64_t>({1, 1, 2, 4, 8, 16, 48, 192});
    const int64_t height = unit * Between(unit == 1 ? 0 : 1, 12);
    return {Between(1, 3), height,
            Between(0, 2) == 0 ? height : unit * Between(1, 12)};
  }

  std::string ToString() const {
    std::string text;
    for (const auto& node : graph_.nodes()) {
      absl::StrAppend(&text, node->output()->name(), " = ", node->op().name);
      for (const Value* input : node->inputs()) {
        if (input == nullptr) continue;
        absl::StrAppend(&text, " ", input->name());
        const Tensor* constant = input->loaded_constant();
        for (int i = 0; constant && i < constant->num_elements(); ++i) {
          absl::StrAppend(&text, ":", constant->DoubleAt(i));
        }
      }
      for (const Attribute& attr : node->attrs()) {
        absl::StrAppend(&text, " ", attr.name, "=", attr.value.ToString());
      }
      text += "\n";
    }
    return text;
  }

 private:
  struct Image {
    Value* value;
    int64_t channels;
    // About how large it is, relative to the input.
    double scale;
  };

  int64_t Between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_() % (most - least + 1));
  }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }
  Image Any() { return images_[random_() % images_.size()]; }

  Value* Op(const char* name, absl::Span<Value* const> inputs,
            std::initializer_list<AttrLiteral> attrs = {}) {
    return graph_
        .AddNode(kOnnxDomain, name, inputs, {attrs.begin(), attrs.end()})
        ->output();
  }
  template <typename T>
  Value* Vector(DataType type, std::initializer_list<T> items) {
    return graph_.AddConstant(
        "", Tensor::Copy(type, {std::ssize(items)}, items.begin(),
                         items.size() * sizeof(T))
                .value());
  }
  Value* Ints(std::initializer_list<int64_t> items) {
    return Vector(DT_INT64, items);
  }
  Value* SizesOf(const Image& image, int start, int end) {
    return Op("Shape", {image.value}, {{"start", start}, {"end", end}});
  }
  Value* Joined(absl::Span<Value* const> lists) {
    return Op("Concat", lists, {{"axis", 0}});
  }

  Image NextLayer(Image x) {
    const auto layer = OneOf<Image (RandomNetwork::*)(Image)>(
        {&RandomNetwork::Convolve, &RandomNetwork::Pool, &RandomNetwork::Resize,
         &RandomNetwork::Resize, &RandomNetwork::ResizeBySizes,
         &RandomNetwork::Shuffle, &RandomNetwork::Shuffle,
         &RandomNetwork::CropOrPad, &RandomNetwork::Regroup,
         &RandomNetwork::Skip, &RandomNetwork::Skip, &RandomNetwork::Skip});
    return (this->*layer)(x);
  }

  Image Convolve(Image x) {
    const int64_t kernel = Between(1, 4);
    const int64_t stride = Between(1, 3);
    const int64_t pad = Between(0, kernel / 2);
    const bool transposed = Between(0, 2) == 0;
    const Shape shape = transposed ? Shape{x.channels, 4, kernel, kernel}
                                   : Shape{4, x.channels, kernel, kernel};
    Value* y =
        Op(transposed ? "ConvTranspose" : "Conv",
           {x.value, graph_.AddInput("", {DT_FLOAT, shape})},
           {{"strides", {stride, stride}}, {"pads", {pad, pad, pad, pad}}});
    const auto step = static_cast<double>(stride);
    return {y, 4, transposed ? x.scale * step : x.scale / step};
  }

  Image Pool(Image x) {
    const int64_t kernel = Between(2, 3);
    const auto stride = OneOf<int64_t>({1, 2, 2, 2, 3});
    const int64_t pad = Between(0, kernel - 2);
    Value* y = Op(OneOf({"MaxPool", "AveragePool"}), {x.value},
                  {{"kernel_shape", {kernel, kernel}},
                   {"strides", {stride, stride}},
                   {"pads", {pad, pad, pad, pad}},
                   {"ceil_mode", OneOf({0, 0, 1})}});
    return {y, x.channels, x.scale / static_cast<double>(stride)};
  }

  Image Scaled(Image x, float factor) {
    Value* scales = Vector<float>(DT_FLOAT, {1, 1, factor, factor});
    return {Op("Resize", {x.value, nullptr, scales}), x.channels,
            x.scale * factor};
  }

  Image Resize(Image x) {
    return Scaled(x, OneOf<float>({2, 2, 2, 3, 4, 0.5, 0.25, 1.5}));
  }

  // To the size of another image, perhaps scaled in floats as exporters do.
  Image ResizeBySizes(Image x) {
    const Image other = Any();
    const auto factor = OneOf<float>({1, 1, 0.5, 1.5, 2});
    Value* sizes = SizesOf(other, 2, 4);
    if (factor != 1) {
      sizes = Op("Cast", {sizes}, {{"to", DT_FLOAT}});
      sizes = Op("Mul", {sizes, Vector(DT_FLOAT, {factor})});
      sizes = Op("Cast", {Op(OneOf({"Floor", "Ceil"}), {sizes})},
                 {{"to", DT_INT64}});
    }
    sizes = Joined({SizesOf(x, 0, 2), sizes});
    return {Op("Resize", {x.value, nullptr, nullptr, sizes}), x.channels,
            other.scale * factor};
  }

  Image Shuffle(Image x) {
    const int block = OneOf({2, 2, 2, 3});
    const int64_t area = int64_t{block} * block;
    if (x.channels % area == 0 && Between(0, 2) == 0) {
      return {Op("DepthToSpace", {x.value}, {{"blocksize", block}}),
              x.channels / area, x.scale * block};
    }
    return {Op("SpaceToDepth", {x.value}, {{"blocksize", block}}),
            x.channels * area, x.scale / block};
  }

  Image CropOrPad(Image x) {
    const int64_t edge = Between(0, 2);
    const int64_t step = Between(1, 2);
    switch (Between(0, 3)) {
      case 0:
        x.value = Op("Slice", {x.value, Ints({edge, 0}), Ints({INT64_MAX, -1}),
                               Ints({2, 3}), Ints({step, step})});
        x.scale /= static_cast<double>(step);
        break;
      case 1:
        x.value = Op("Slice", {x.value, Ints({0, 0}), SizesOf(Any(), 2, 4),
                               Ints({2, 3})});
        break;
      case 2:
        x.value = Op("Pad", {x.value, Ints({0, 0, edge, 1, 0, 0, edge, 0})});
        break;
      default: {
        // Up to the next multiple of a window.
        Value* window = Ints({OneOf<int64_t>({2, 4, 7})});
        Value* missing = Op("Mod", {Op("Neg", {SizesOf(x, 2, 4)}), window});
        x.value =
            Op("Pad", {x.value, Joined({Ints({0, 0, 0, 0, 0, 0}), missing})});
      }
    }
    return x;
  }

  Image Regroup(Image x) {
    const int64_t size = Between(2, 4);
    Value* batch = SizesOf(x, 0, 1);
    Value* height = SizesOf(x, 2, 3);
    Value* width = SizesOf(x, 3, 4);
    Value* group = Ints({size});
    Value* rows = Op("Div", {height, group});
    const auto reshape = [&](Value* value, absl::Span<Value* const> sizes) {
      return Op("Reshape", {value, Joined(sizes)});
    };
    switch (Between(0, 4)) {
      case 0: {
        // Into windows, which join the channels.
        Value* columns = Op("Div", {width, group});
        Value* windows = reshape(
            x.value, {batch, Ints({x.channels}), rows, group, columns, group});
        return {reshape(windows, {batch, Ints({-1}), rows, columns}),
                x.channels * size * size, x.scale / static_cast<double>(size)};
      }
      case 1: {
        // Into a list of pixels, and back with the height of any image.
        Value* pixels = Op("Reshape", {x.value, Ints({0, 0, -1})});
        x.value =
            reshape(pixels, {Ints({0, 0}), SizesOf(Any(), 2, 3), Ints({-1})});
        return x;
      }
      case 2:
        x.value =
            reshape(x.value, {Ints({0, 0}), rows, Op("Mul", {width, group})});
        return x;
      case 3:
        x.channels *= size;
        x.value = reshape(x.value, {batch, Ints({x.channels, -1}), width});
        return x;
      default:
        x.value = Op("Transpose", {x.value}, {{"perm", {0, 1, 3, 2}}});
        return x;
    }
  }

  // Joins an earlier image, which it first scales to about the same size.
  Image Skip(Image x) {
    const Image other = Any();
    const double ratio = other.scale / x.scale;
    if (ratio >= 2 && ratio <= 16 && ratio == std::floor(ratio)) {
      x = Scaled(x, static_cast<float>(ratio));
    } else if (ratio != 1 && Between(0, 3) > 0) {
      return Resize(x);
    }
    if (x.channels == other.channels && Between(0, 1) == 0) {
      x.value = Op("Add", {x.value, other.value});
    } else {
      x.value = Op("Concat", {x.value, other.value}, {{"axis", 1}});
      x.channels += other.channels;
    }
    return x;
  }

  std::minstd_rand random_;
  Graph graph_;
  std::vector<Image> images_;
};

Dim ValueAt(Dim dim, const ImageSizes& sizes) {
  return Substitute(dim, [&](const DimExpr& symbol) {
    if (symbol.invented) return Dim::Unknown();
    return Dim(sizes[std::string("nhw").find(symbol.name)]);
  });
}

// What inference with symbols claims, worked out at some sizes.
struct Claim {
  ImageSizes sizes;
  // Unknown if a condition is on a size that inference made up.
  Truth runs = Truth::kYes;
  std::vector<Shape> shapes;
};

Claim ClaimAt(const ImageSizes& sizes, const Graph& graph,
              const InferenceReport& report) {
  Claim claim = {.sizes = sizes};
  if (!report.status().ok()) return {sizes, Truth::kNo};
  for (const Requirement& need : report.requirements) {
    const auto [relation, left, right] = need.condition;
    const Truth truth =
        Prove({relation, ValueAt(left, sizes), ValueAt(right, sizes)});
    if (truth == Truth::kNo) return {sizes, Truth::kNo};
    if (truth == Truth::kUnknown) claim.runs = truth;
  }
  for (const auto& node : graph.nodes()) {
    Shape& shape = claim.shapes.emplace_back(node->output()->type().shape);
    for (Dim& dim : shape.dims()) dim = ValueAt(dim, sizes);
  }
  return claim;
}

// Says how inference at fixed sizes contradicts `claim`, if it does.
std::string Contradiction(const Claim& claim, Graph& graph, bool exact) {
  const auto [batch, height, width] = claim.sizes;
  graph.inputs()[0]->DeclareType({DT_FLOAT, {batch, 4, height, width}});
  const absl::Status status = InferShapes(graph, {.exact = exact}).status();
  if (!status.ok()) {
    // Exact inference serves rewrites, which need no complete list of
    // conditions. Its dims are longer, and may pass the limit on their size.
    return claim.runs == Truth::kYes && !exact ? std::string(status.message())
                                               : "";
  }
  bool has_empty = height == 0;
  bool overhangs = false;
  for (size_t i = 0; i < graph.nodes().size(); ++i) {
    const Node& node = *graph.nodes()[i];
    const Value& value = *node.output();
    const Shape& shape = value.type().shape;
    has_empty |= shape.NumElements() == 0;
    if (absl::EndsWith(node.op().name, "Pool")) {
      const Shape& input = node.input(0)->type().shape;
      const int64_t room = node.attr("kernel_shape").AsListInt()[0] -
                           2 * node.attr("pads").AsListInt()[0];
      overhangs |= Holds(Less(Min(input[2], input[3]), room));
    }
    if (claim.runs == Truth::kNo) continue;
    for (int axis = 0; axis < claim.shapes[i].rank(); ++axis) {
      const Dim claimed = claim.shapes[i][axis];
      if (claimed.is_constant() && shape[axis].is_constant() &&
          claimed != shape[axis]) {
        return absl::StrCat(value.name(), " is ", shape.ToString(), ", not ",
                            claim.shapes[i].ToString());
      }
    }
  }
  // Unless inference is exact, it may rule out an empty tensor, and a pooling
  // window that overhangs its whole input.
  const bool is_excused = !exact && (has_empty || overhangs);
  return claim.runs == Truth::kNo && !is_excused ? "it is wrongly ruled out"
                                                 : "";
}

TEST(ImageGraphPropertyTest, SymbolsAgreeWithFixedSizes) {
  static unsigned next_seed = 1;
  std::array<int, 3> verdicts = {};
  for (int i = 0; i < kGraphsPerRepeat; ++i) {
    const unsigned seed = next_seed++;
    // Neighboring seeds of this generator give nearly the same first numbers.
    RandomNetwork network(seed * 2654435761U);
    Graph& graph = network.graph();
    const bool exact = seed % 4 == 0;
    const InferenceReport report = InferShapes(graph, {.exact = exact});
    std::array<Claim, 3> claims;
    for (Claim& claim : claims)
      claim = ClaimAt(network.DrawSizes(), graph, report);
    // The summary learns the same facts in other orders, and must end too. It
    // takes longer than all the rest, so only some graphs get one.
    if (report.status().ok() && seed % 8 == 1)
      SummarizeRequirements(graph, report.requirements);
    for (const Claim& claim : claims) {
      ++verdicts[static_cast<int>(claim.runs)];
      EXPECT_EQ(Contradiction(claim, graph, exact), "")
          << "seed " << seed << " at " << testing::PrintToString(claim.sizes)
          << ": " << report.status() << "\n"
          << network.ToString();
    }
  }
  EXPECT_GT(verdicts[static_cast<int>(Truth::kYes)], kGraphsPerRepeat / 2);
  EXPECT_GT(verdicts[static_cast<int>(Truth::kNo)], kGraphsPerRepeat / 2);
}

}  // namespace
}  // namespace opforge
