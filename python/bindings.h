#ifndef OPFORGE_PYTHON_BINDINGS_H_
#define OPFORGE_PYTHON_BINDINGS_H_

#include <nanobind/nanobind.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/ir.h"

namespace opforge::python {

namespace nb = nanobind;

void BindGraph(nb::module_& module);
void BindModels(nb::module_& module);
void BindSession(nb::module_& module);
void BindCosts(nb::module_& module);
void BindOps(nb::module_& module);
void BindExtensions(nb::module_& module);

// Raises the subclass of opforge.Error that goes with the code.
[[noreturn]] void Raise(const absl::Status& status);
// Raises opforge.UsageError.
[[noreturn]] void RaiseUsage(absl::string_view message);
// Sets opforge.LimitError, and throws nothing.
void SetOutOfMemory();
// Gives a text such as "ValueError: why". If `error` is an interrupt or an
// exit, it is thrown again instead.
std::string ExplainError(nb::python_error& error);

inline void Check(const absl::Status& status) {
  if (!status.ok()) Raise(status);
}
template <typename T>
T Unwrap(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

// Like nb::gil_scoped_release, but safe in a daemon thread at exit.
class ReleasedGil {
 public:
  ReleasedGil() : thread_(PyEval_SaveThread()) {}
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() { Take(); }

  // Takes the GIL back while it calls `work`, which must not throw.
  template <typename Work>
  void Holding(const Work& work) {
    Take();
    work();
    thread_ = PyEval_SaveThread();
  }

 private:
  [[gnu::noinline]] void Take() const;

  PyThreadState* thread_;
};

template <typename Work>
auto WithoutGil(const Work& work) {
  const ReleasedGil released;
  return work();
}

// Takes over what the C API returned, or throws its error.
nb::object Own(PyObject* object);

// Bytes that are not UTF-8 become lone surrogates, and come back as they were.
nb::str ToStr(absl::string_view text);
// Gives the bytes of a str or a bytes object. They stay valid while `text` and
// `spill` live.
absl::string_view ViewText(nb::handle text, nb::object& spill);

// `mapping` itself, or a dict of its items. `argument` names it in the error.
nb::dict AsDict(nb::handle mapping, const char* argument);

std::string TypeNameOf(nb::handle object);

// Finds a class of opforge/_records.py by its name.
nb::object RecordType(const char* name);

// A list of what `convert` gives for each item.
template <typename Items, typename Convert>
nb::list ListOf(const Items& items, const Convert& convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return list;
}

}  // namespace opforge::python

#endif  // OPFORGE_PYTHON_BINDINGS_H_
