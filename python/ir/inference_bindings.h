#ifndef OPFORGE_PYTHON_IR_INFERENCE_BINDINGS_H_
#define OPFORGE_PYTHON_IR_INFERENCE_BINDINGS_H_

#include <cstdint>
#include <map>
#include <string>

#include "python/ir/access.h"

namespace opforge::python {

void BindInference(nb::class_<GraphRef>& graph);

std::map<std::string, int64_t> ReadBoundDims(nb::handle dims);
// `stack_level` is that of Python's warnings.warn.
void WarnOfUnchecked(const std::string& description, int stack_level);

}  // namespace opforge::python

#endif  // OPFORGE_PYTHON_IR_INFERENCE_BINDINGS_H_
