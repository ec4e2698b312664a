"""Arrays of every type and layout, in and out."""

import ctypes
import gc
import sys
import tracemalloc

import ml_dtypes
import numpy as np
import opforge
import pytest
from numpy.testing import assert_array_equal
from one_op import gather_session
from opforge import ops

ROWS = np.array([2, 0, 2])
NUMERIC = [*"?bhilqBHILQefdFD", ml_dtypes.bfloat16]


def gather(data, dtype=np.float32):
    return gather_session(dtype).run({"data": data, "indices": ROWS})["out"]


class Exporter:
    """Offers an array through DLPack alone."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class OldExporter(Exporter):
    def __dlpack__(self):
        return self.array.__dlpack__()


def unaligned(array):
    copy = (
        np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    )
    copy[...] = array
    return copy


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


@pytest.mark.parametrize("dtype", NUMERIC)
def test_every_numeric_type(dtype):
    data = (np.arange(12) % 5).reshape(4, 3).astype(dtype)
    assert_array_equal(gather(data, dtype), data[ROWS], strict=True)


@pytest.mark.parametrize(
    "name", ["float8_e4m3fn", "float8_e5m2", "int4", "uint4", "int2"]
)
def test_narrow_types_round_trip(name):
    data = np.array([1, 0, -1, -2, 1]).astype(getattr(ml_dtypes, name))
    assert_array_equal(ops.onnx.Identity(data), data, strict=True)


@pytest.mark.parametrize(
    "layout",
    [
        np.asfortranarray,
        lambda a: np.repeat(a, 2, axis=1)[:, ::2],
        lambda a: a[::-1].copy()[::-1],
        lambda a: a.astype(a.dtype.newbyteorder()),
        unaligned,
        read_only,
        memoryview,
        np.ndarray.tolist,
        Exporter,
        OldExporter,
        lambda a: Exporter(np.asfortranarray(a)),
        lambda a: Exporter(read_only(a)),
    ],
)
def test_layout_does_not_matter(layout):
    data = np.arange(12, dtype=np.float32).reshape(4, 3)
    assert_array_equal(gather(layout(data)), data[ROWS], strict=True)


@pytest.mark.parametrize("wrap", [np.asarray, read_only, Exporter])
def test_inputs_are_not_copied(wrap):
    session, data = gather_session(), wrap(np.ones((1 << 18, 4), np.float32))
    tracemalloc.start()
    session.run({"data": data, "indices": ROWS})
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1 << 16


@pytest.mark.parametrize(
    "convert",
    [
        list,
        np.array,
        lambda s: np.array(s, object),
        lambda s: np.char.encode(s, "utf-8"),
    ],
)
def test_strings(convert):
    expected = np.array(["日本", "", "日本"], object)
    assert_array_equal(
        gather(convert(["", "a", "日本"]), object), expected, strict=True
    )


def test_bytes_that_are_not_text_survive():
    out = gather([b"\xff\0", b"", b"a"], object)
    assert out[1].encode("utf-8", "surrogateescape") == b"\xff\0"
    assert gather(out[[1, 1, 1]], object)[0] == out[1]


def test_scalars_and_empty_arrays():
    assert_array_equal(
        ops.onnx.Identity(np.float32(2)), np.array(2, np.float32), strict=True
    )
    assert gather(np.zeros((3, 0), np.float32)).shape == (3, 0)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.zeros(3, "datetime64[s]"), "datetime64"),
        (np.array(["a", None, "c"], object), "element 1 is NoneType"),
        ([[1], [2, 3]], "inhomogeneous"),
        (None, "None is not an array"),
        (np.zeros(3), "is float64"),
        ([1j, 2j, 3j], "is complex128"),
    ],
)
def test_bad_arrays_are_named(data, message):
    with pytest.raises(opforge.InvalidError, match=f"input 'data'.*{message}"):
        gather(data)


def test_a_literal_is_never_truncated():
    with pytest.raises(opforge.InvalidError, match="input 'indices' is float64"):
        gather_session().run({"data": [1, 2], "indices": [0.5]})


@pytest.mark.parametrize(
    "indices",
    [[2**32 + 1], [np.int64(2**32 + 1)], [np.array(2**32 + 1)], (np.int64(-(2**32)),)],
)
def test_a_literal_is_never_wrapped(indices):
    with pytest.raises(opforge.InvalidError, match="out of bounds for int32"):
        opforge.ops.onnx.Add(np.int32([0]), indices)


def test_a_literal_may_reach_the_ends_of_its_type():
    ends = [np.int64(-128), np.int64(127)]
    assert opforge.ops.onnx.Add(np.int8([0]), ends).tolist() == [-128, 127]


def test_outputs_belong_to_the_caller():
    session, data = (
        gather_session(),
        np.arange(3 << 16, dtype=np.float32).reshape(3, -1),
    )
    references = sys.getrefcount(data)
    first = session.run({"data": data, "indices": ROWS})["out"]
    session.run({"data": -data, "indices": ROWS})
    del session
    gc.collect()
    first += 1
    assert_array_equal(first, data[ROWS] + 1)
    assert sys.getrefcount(data) == references


class Versioned(ctypes.Structure):
    """The start of DLManagedTensorVersioned, as in dlpack.h."""

    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("owner", ctypes.c_void_p * 2),
        ("flags", ctypes.c_uint64),
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("code", ctypes.c_uint8),
    )


class Edited(Exporter):
    """Changes fields of what NumPy exports."""

    def __init__(self, array, **fields):
        self.array, self.fields = array, fields

    def __dlpack__(self, **options):
        capsule = self.array.__dlpack__(**options)
        signature = ctypes.PYFUNCTYPE(
            ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p
        )
        pointer = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
        tensor = Versioned.from_address(pointer(capsule, b"dltensor_versioned"))
        for name, value in self.fields.items():
            setattr(tensor, name, value)
        return capsule


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"data": None}, "no data"),
        ({"major": 2}, "DLPack version 2"),
        ({"device": 2}, "not in CPU memory"),
        ({"code": 6}, "type 6 of 32 bits"),
    ],
)
def test_a_dlpack_tensor_that_cannot_be_read_is_refused(fields, message):
    with pytest.raises(opforge.InvalidError, match=message):
        ops.onnx.Identity(Edited(np.ones(4, np.int32), **fields))


def test_pinned_memory_is_read():
    assert_array_equal(ops.onnx.Neg(Edited(ROWS, device=3)), -ROWS)


def test_a_zero_tensor_of_pytorch_is_not_read_in_place():
    class Zeros(Exporter):
        def _is_zerotensor(self):
            return True

        def __array__(self, dtype=None, copy=None):
            return np.zeros_like(self.array)

    assert_array_equal(ops.onnx.Identity(Zeros(ROWS)), [0, 0, 0])


def test_an_exporter_that_cannot_say_read_only_is_never_written():
    data = np.zeros(2, np.float32)
    with pytest.raises(opforge.InvalidError, match="read-only"):
        ops.onnx.ScatterND(OldExporter(data), [[1]], [5], donate="data")


class Copier:
    """Its memory can only be had as a copy, by either protocol."""

    def __array__(self, dtype=None, copy=None):
        if copy is False:
            raise ValueError("only as a copy")
        return np.zeros_like(ROWS)

    def __dlpack__(self, copy=None, **options):
        return self.__array__(copy=copy).__dlpack__(**options)


def test_an_output_is_never_written_to_a_copy():
    assert_array_equal(ops.onnx.Identity(Copier()), [0, 0, 0])
    with pytest.raises(opforge.InvalidError, match="only as a copy"):
        ops.onnx.Neg(ROWS, out=Copier())
