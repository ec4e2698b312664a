#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "graph/dims/dim_table.h"
#include "python/ir/classes.h"

namespace opforge::python {
namespace {

// The stored format holds all of a graph but these two lists.
nb::tuple PackWarning(const Diagnostic& warning) {
  return nb::make_tuple(ToStr(warning.node), ToStr(warning.op),
                        ToStr(warning.message), ListOf(warning.notes, ToStr));
}

nb::tuple PackSourceFile(const SourceFile& file) {
  return nb::make_tuple(ToStr(file.path), ToStr(file.contents),
                        file.permissions, file.group);
}

nb::tuple Reduce(nb::handle self) {
  const Access access(TopLevel(self).model, Access::To::kOwn);
  access.UpdateTypes();
  const std::string stored = Unwrap(WithoutGil([&] {
    return SerializeModel(access.graph(),
                          {.format = ModelFormat::kNative,
                           .conditions = access.model().conditions,
                           .verify = false});
  }));
  return nb::make_tuple(
      FromIrModule("restore_graph"),
      nb::make_tuple(nb::bytes(stored.data(), stored.size()),
                     ListOf(access.model().warnings, PackWarning),
                     ListOf(access.graph().source_files(), PackSourceFile)));
}

GraphRef Restore(const nb::bytes& stored, const nb::list& warnings,
                 const nb::list& source_files) {
  const ForkDelay fork_delay;
  const absl::string_view bytes(stored.c_str(), stored.size());
  std::vector<StoredCondition> conditions;
  GraphRef restored = Adopt(Unwrap(WithoutGil([&] {
    return ParseModel(bytes, {.verify = false, .conditions = &conditions});
  })));
  Model& model = *restored.model;
  model.conditions = std::move(conditions);
  model.MarkSettled();
  for (const nb::handle packed : warnings) {
    Diagnostic warning{.severity = Diagnostic::Severity::kWarning,
                       .node = ReadText(packed[0]),
                       .op = ReadText(packed[1]),
                       .message = ReadText(packed[2])};
    for (const nb::handle note : ItemsOf(packed[3], "notes")) {
      warning.notes.push_back(ReadText(note));
    }
    model.warnings.push_back(std::move(warning));
  }
  std::vector<SourceFile> files;
  for (const nb::handle packed : source_files) {
    files.push_back({ReadText(packed[0]), ReadText(packed[1]),
                     nb::cast<uint32_t>(packed[2]),
                     nb::cast<uint32_t>(packed[3])});
  }
  model.graph->set_source_files(std::move(files));
  return restored;
}

GraphRef CopyGraph(nb::handle self) {
  const Access original(TopLevel(self).model, Access::To::kOwn);
  original.UpdateTypes();
  GraphRef copy = Adopt(WithoutGil([&] { return original.graph().Clone(); }));
  const Access access(copy.model, Access::To::kOwn);
  access.model().MarkSettled();
  access.model().was_inferred = original.model().was_inferred;
  access.model().warnings = original.model().warnings;
  DimTable& table = access.graph().dim_table();
  for (StoredCondition each : original.model().conditions) {
    each.condition.left = table.Import(each.condition.left);
    each.condition.right = table.Import(each.condition.right);
    if (each.node != nullptr) {
      each.node = access.Find(NodeRef{copy.model, each.node->id()});
    }
    access.model().conditions.push_back(std::move(each));
  }
  return copy;
}

}  // namespace

void BindPickling(nb::module_& module, nb::class_<GraphRef>& graph) {
  module.def("restore_graph", &Restore);
  graph.def("__reduce__", &Reduce)
      .def("copy", &CopyGraph,
           "A graph of its own, which shares the elements of the constants.")
      .def("__copy__", &CopyGraph)
      .def("__deepcopy__", [](nb::handle self, nb::handle /*memo*/) {
        return CopyGraph(self);
      });
}

}  // namespace opforge::python
