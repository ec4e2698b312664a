#ifndef OPFORGE_PYTHON_IR_CLASSES_H_
#define OPFORGE_PYTHON_IR_CLASSES_H_

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "graph/ir/printer.h"
#include "python/ir/access.h"
#include "python/ir/conversions.h"

namespace opforge::python {

// Each of these defines some methods of a class.
void BindGraphEdits(nb::class_<GraphRef>& graph);
void BindPickling(nb::module_& module, nb::class_<GraphRef>& graph);
void BindPasses(nb::module_& module, nb::class_<GraphRef>& graph);
void BindParts(nb::class_<GraphRef>& graph);
void BindNode(nb::module_& module);
void BindPattern(nb::module_& module);
void BindValue(nb::module_& module);

// Finds a class or a function of opforge/_ir.py by its name.
inline nb::object FromIrModule(const char* name) {
  return nb::module_::import_("opforge._ir").attr(name);
}

// Gives a mutable mapping that calls the methods `_read_NAME` and `_write_NAME`
// of `owner`.
inline nb::object ViewOfEntries(nb::handle owner, const char* name) {
  return FromIrModule("Entries")(owner, name);
}

// Defines what a Graph, a Node and a Value have in common.
template <typename Ref>
nb::class_<Ref> BindIrClass(nb::module_& module, const char* name,
                            const char* doc) {
  const auto text = [name](const Ref& self) {
    const Access access(self.model, Access::To::kRead);
    access.RequireTypes();
    const auto* item = access.Find(self);
    return ToStr(item != nullptr ? ToText(*item)
                                 : absl::StrCat("<removed ", name, ">"));
  };
  nb::class_<Ref> type(module, name, nb::is_weak_referenceable(), doc);
  return type.def("__str__", text)
      .def(
          "__eq__", [](const Ref& a, const Ref& b) { return a == b; },
          nb::is_operator())
      .def("__hash__",
           [](const Ref& self) {
             return reinterpret_cast<intptr_t>(self.model.get()) + self.id;
           })
      .def_prop_ro("is_removed",
                   [](const Ref& self) {
                     return Access(self.model, Access::To::kRead).Find(self) ==
                            nullptr;
                   })
      .def_prop_rw("name", Getter<Ref>([](const Access&, auto& item) {
                     return ToStr(item.name());
                   }),
                   [](const Ref& self, nb::handle given) {
                     const Access access(self.model, Access::To::kRewrite);
                     access.Get(self).set_name(ReadName(given));
                   })
      .def_prop_ro(
          "metadata",
          [](nb::handle self) { return ViewOfEntries(self, "metadata"); },
          "Your own text by key, such as a device. Passes and files keep it.")
      .def("_read_metadata", Getter<Ref>([](const Access&, auto& item) {
             nb::dict entries;
             for (const auto& [key, entry] : item.metadata().entries()) {
               entries[ToStr(key)] = ToStr(entry);
             }
             return entries;
           }))
      .def(
          "_write_metadata",
          [](const Ref& self, nb::handle key, nb::handle entry) {
            const Access access(self.model, Access::To::kRewrite);
            Metadata& metadata = access.Get(self).metadata();
            entry.is_none() ? metadata.Erase(ReadText(key))
                            : metadata.Set(ReadText(key), ReadText(entry));
          },
          nb::arg("key").none(), nb::arg("text").none());
}

}  // namespace opforge::python

#endif  // OPFORGE_PYTHON_IR_CLASSES_H_
