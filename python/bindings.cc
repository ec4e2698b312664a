#include "python/bindings.h"

#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "graph/base/out_of_memory.h"
#include "graph/status.h"
#include "python/arrays.h"
#include "python/fork_delay.h"

namespace opforge::python {
namespace {

const char* ErrorClassName(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kOutOfRange:
      return "InvalidError";
    case absl::StatusCode::kUnimplemented:
      return "UnsupportedError";
    case absl::StatusCode::kResourceExhausted:
      return "LimitError";
    case absl::StatusCode::kNotFound:
    case absl::StatusCode::kDataLoss:
    case absl::StatusCode::kPermissionDenied:
      return "FileError";
    default:
      return "Error";
  }
}

nb::object Decode(absl::string_view text, const char* on_error) {
  return Own(PyUnicode_DecodeUTF8(
      text.data(), static_cast<Py_ssize_t>(text.size()), on_error));
}

void SetError(const char* class_name, absl::string_view message) {
  const nb::object type =
      nb::module_::import_("opforge._errors").attr(class_name);
  PyErr_SetObject(type.ptr(), Decode(message, "backslashreplace").ptr());
}

[[noreturn]] void RaiseAs(const char* class_name, absl::string_view message) {
  SetError(class_name, message);
  throw nb::python_error();
}

}  // namespace

void Raise(const absl::Status& status) {
  RaiseAs(ErrorClassName(status.code()), status.message());
}

void RaiseUsage(absl::string_view message) { RaiseAs("UsageError", message); }

void SetOutOfMemory() { SetError("LimitError", OutOfMemory().message()); }

std::string ExplainError(nb::python_error& error) {
  if (!error.matches(PyExc_Exception)) throw std::move(error);
  nb::object spill;
  return absl::StrCat(TypeNameOf(error.value()), ": ",
                      ViewText(nb::str(error.value()), spill));
}

void ReleasedGil::Take() const {
  // Once the interpreter is ending, Python before 3.14 unwinds a thread that
  // asks for the GIL, which would abort in a destructor. It sleeps instead.
  struct Parking {
    ~Parking() {
      while (!has_gil) pause();
    }
    bool has_gil = false;
  } parking;
  PyEval_RestoreThread(thread_);
  parking.has_gil = true;
}

nb::object Own(PyObject* object) {
  if (object == nullptr) throw nb::python_error();
  return nb::steal(object);
}

nb::str ToStr(absl::string_view text) {
  return nb::steal<nb::str>(Decode(text, "surrogateescape").release());
}

absl::string_view ViewText(nb::handle text, nb::object& spill) {
  if (PyUnicode_Check(text.ptr())) {
    Py_ssize_t size = 0;
    if (const char* utf8 = PyUnicode_AsUTF8AndSize(text.ptr(), &size)) {
      return {utf8, static_cast<size_t>(size)};
    }
    PyErr_Clear();
    spill = nb::steal(
        PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape"));
    if (!spill.is_valid()) {
      nb::python_error error;
      Raise(Invalid(ExplainError(error)));
    }
    text = spill;
  }
  if (!PyBytes_Check(text.ptr())) {
    RaiseUsage(absl::StrCat("expected str or bytes, not ", TypeNameOf(text)));
  }
  return {PyBytes_AsString(text.ptr()),
          static_cast<size_t>(PyBytes_Size(text.ptr()))};
}

nb::dict AsDict(nb::handle mapping, const char* argument) {
  if (PyDict_Check(mapping.ptr())) return nb::borrow<nb::dict>(mapping);
  if (!nb::hasattr(mapping, "keys")) {
    RaiseUsage(absl::StrCat("`", argument, "` must be a mapping by name, not ",
                            TypeNameOf(mapping)));
  }
  nb::dict dict;
  dict.update(mapping);
  return dict;
}

std::string TypeNameOf(nb::handle object) {
  const nb::object name = object.type().attr("__name__");
  nb::object spill;
  return std::string(ViewText(name, spill));
}

nb::object RecordType(const char* name) {
  return nb::module_::import_("opforge._records").attr(name);
}

}  // namespace opforge::python

NB_MODULE(_core, module) {
  namespace python = opforge::python;
  // Sessions in daemon threads or module globals outlive the interpreter.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(
      [](const std::exception_ptr& error, void*) {
        try {
          std::rethrow_exception(error);
        } catch (const std::bad_alloc&) {
          python::SetOutOfMemory();
        }
      });
  python::ImportNumpy();
  python::ForkDelay::Install();
  module.attr("__version__") = OPFORGE_VERSION;
  python::BindGraph(module);
  python::BindModels(module);
  python::BindSession(module);
  python::BindCosts(module);
  python::BindOps(module);
  python::BindExtensions(module);
}
