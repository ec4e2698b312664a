#ifndef OPFORGE_SHAPE_INFER_ENGINE_DIM_NAMES_H_
#define OPFORGE_SHAPE_INFER_ENGINE_DIM_NAMES_H_

// The names under which users know a graph's sizes.

#include <map>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "graph/base/hash_table.h"
#include "graph/dims/dim_table.h"
#include "graph/ir/value.h"

namespace opforge {

// Gives a symbol to every axis of a graph's inputs that has no fixed size.
class InputNamer {
 public:
  // See InferenceOptions::trust_axis_names.
  InputNamer(DimTable& table, bool trust_axis_names)
      : table_(table), trust_axis_names_(trust_axis_names) {}

  // To be called once for each input, in order. An unnamed axis keeps the
  // symbol that an `earlier` result gave it.
  ValueType TypeOf(const Value& input, const ValueType& earlier = {});

 private:
  Dim SymbolOfItsOwn(Dim declared);

  DimTable& table_;
  bool trust_axis_names_;
  HashSet<Dim> seen_;
  int num_namesakes_ = 0;
};

// The symbols of some types, to be found by the names that are printed.
class NamedSymbols {
 public:
  void Add(const ValueType& type);

  // `name` is a symbol's own, such as "batch size", or the identifier that
  // stands for it in expressions, "batch_size". Namesakes are found together.
  absl::Span<const Dim> Find(absl::string_view name) const;
  // The error for a name that no input has, given the inputs' symbols.
  absl::Status NoSuchName(absl::string_view name) const;

 private:
  HashSet<const DimExpr*> added_;
  std::map<absl::string_view, Dims> by_name_;
  HashMap<absl::string_view, absl::string_view> names_by_identifier_;
};

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_ENGINE_DIM_NAMES_H_
