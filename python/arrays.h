#ifndef OPFORGE_PYTHON_ARRAYS_H_
#define OPFORGE_PYTHON_ARRAYS_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "graph/specs/op.h"
#include "graph/tensors/dense_tensor.h"
#include "python/bindings.h"

namespace opforge::python {

void ImportNumpy();

// Whether it is a list, a tuple or a Python scalar. Such a literal has no
// element type of its own.
bool IsLiteral(nb::handle object);

// Gives either `dtype` or the type that NumPy gives to `literal`, whichever is
// of the wider kind. For example, floats are a wider kind than integers.
DataType WiderLiteralType(DataType dtype, nb::handle literal);

// The type for a literal at a port that no array decides: `widest` if the port
// takes it, or else the most usual type that it takes.
DataType UsualLiteralType(const Op::Port& port, DataType widest);

// The element type that a name, a NumPy dtype or a scalar type stands for.
absl::StatusOr<DataType> ParseElementType(nb::handle object);

// Gives an array that nothing can write to, so it may share the elements.
nb::object ToReadOnlyArray(const Tensor& tensor);

// Turns arrays into tensors and back for one call, without copies where it can.
// The tensors that it gives are good while it lives.
class ArrayScope {
 public:
  // Reads a NumPy array, a DLPack tensor, or whatever numpy.asarray takes. A
  // literal is converted to `literal_type`, if it is of that kind or a narrower
  // one.
  absl::StatusOr<Tensor> Read(nb::handle object,
                              DataType literal_type = DT_UNDEFINED);
  // The same, but the tensor may be written to, unless `object` is read-only.
  absl::StatusOr<Tensor> ReadDonated(nb::handle object, DataType literal_type);
  // Gives a tensor in the memory of `object` itself, and never a copy.
  absl::StatusOr<Tensor> ReadBuffer(nb::handle object);

  // Gives a NumPy array, a list for a sequence, or None for an empty optional.
  // `result` must be the caller's own, or lie in memory lent to this scope.
  nb::object ToObject(const Tensor& result) const;

  // The total size of all that was read.
  size_t num_bytes() const { return num_bytes_; }

 private:
  enum class Access : uint8_t { kRead, kDonate, kFill };

  nb::object ToArray(const Tensor& result) const;
  absl::StatusOr<Tensor> Borrow(nb::handle object, DataType literal_type,
                                Access access);
  absl::StatusOr<Tensor> ViewArray(nb::object array, Access access);

  absl::InlinedVector<nb::object, 8> read_;
  absl::InlinedVector<nb::object, 2> lent_;
  size_t num_bytes_ = 0;
};

}  // namespace opforge::python

#endif  // OPFORGE_PYTHON_ARRAYS_H_
