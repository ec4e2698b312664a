"""Every ONNX declaration against the installed onnx package's schema, at every version.

Where ONNX has no schema and ONNX Runtime has one, that is compared instead.
"""

import collections
import re
from types import SimpleNamespace

import numpy as np
import onnx
import opforge
import pytest
from onnx import defs, helper
from onnxruntime.capi._pybind_state import get_all_operator_schema, get_all_opkernel_def
from opforge import _core

FLOAT_MAX = float(np.finfo(np.float32).max)
ARITIES = {"Single": "single", "Optional": "optional", "Variadic": "dynamic"}
KINDS = {
    "INT": "Int",
    "FLOAT": "Float",
    "STRING": "String",
    "TENSOR": "Tensor",
    "SPARSE_TENSOR": "Tensor",
    "TYPE_PROTO": "ValueType",
    "INTS": "ListInt",
    "FLOATS": "ListFloat",
    "STRINGS": "ListString",
}
FROM_ONNXRUNTIME = [
    "Affine",
    "Crop",
    "DynamicSlice",
    "GivenTensorFill",
    "GRUUnit",
    "ImageScaler",
    "LayerNormalization",
    "MeanVarianceNormalization",
    "MemcpyFromHost",
    "MemcpyToHost",
    "ParametricSoftplus",
    "Scale",
    "ScaledTanh",
    "SimplifiedLayerNormalization",
    "ThresholdedRelu",
]
# Where a schema is at odds with its own text, or leaves open what a node cannot do
# without. By op and the version of its schema: an attribute's default, ...
DEFAULTS = {
    ("Clip", 1, "min"): -FLOAT_MAX,
    ("Clip", 1, "max"): FLOAT_MAX,
    ("Concat", 1, "axis"): 1,
    ("GRU", 1, "direction"): "forward",
    ("Split", 1, "axis"): 0,
}
# ... an attribute that must be given, ...
REQUIRED = {
    ("Crop", 1, "border"),
    ("LpPool", 1, "kernel_shape"),
    ("Reshape", 1, "shape"),
}
# ... a port that need not be, and a port's name.
OPTIONAL = {("GRU", 1, "Y_h")}
NAMES = {("Split", "outputs..."): "outputs", ("GivenTensorFill", "shape"): "input"}


def as_onnx_schema(schema):
    """A schema of ONNX Runtime, with the fields of ONNX's."""

    def port(formal):
        return SimpleNamespace(
            name=formal.name,
            type_str=formal.typeStr,
            option=formal.option,
            # The one op with a variadic port mixes tensors, scales and zero points.
            is_homogeneous=formal.option.name != "Variadic",
            min_arity=3,
        )

    def attribute(theirs):
        default = onnx.AttributeProto.FromString(theirs._default_value)
        return SimpleNamespace(
            type=theirs.type, required=theirs.required, default_value=default
        )

    return SimpleNamespace(
        domain=schema.domain,
        name=schema.name,
        since_version=schema.since_version,
        deprecated=schema.deprecated,
        inputs=[port(formal) for formal in schema.inputs],
        outputs=[port(formal) for formal in schema.outputs],
        type_constraints=schema.type_constraints,
        attributes={name: attribute(a) for name, a in schema.attributes.items()},
    )


def schemas_by_op():
    found = collections.defaultdict(dict)
    for schema in get_all_operator_schema():
        if (
            not schema.domain
            and schema.name in FROM_ONNXRUNTIME
            and schema.since_version <= 10
        ):
            found["", schema.name][schema.since_version] = as_onnx_schema(schema)
    for schema in defs.get_all_schemas_with_history():
        found[schema.domain, schema.name][schema.since_version] = schema
    return found


SCHEMAS = schemas_by_op()


def element_name(number):
    if number == onnx.TensorProto.STRING:
        return "string"
    return helper.tensor_dtype_to_np_dtype(number).name


def our_spelling(onnx_type):
    """From "seq(tensor(float))" to "sequence<float32>"."""
    wrapper, _, inner = onnx_type.partition("(")
    if not inner:
        return element_name(onnx.TensorProto.DataType.Value(wrapper.strip().upper()))
    inner = inner[:-1]
    if wrapper in ("tensor", "sparse_tensor"):
        return our_spelling(inner)
    if wrapper == "map":
        return "map<{}, {}>".format(*map(our_spelling, inner.split(",")))
    return f"{'sequence' if wrapper == 'seq' else wrapper}<{our_spelling(inner)}>"


def split_types(text):
    return {
        name.replace(";", ", ")
        for name in re.sub(r"(map<\w+), ", r"\1;", text).split(", ")
    }


def tied_ports(variables):
    """The groups of ports that must have one type, from each port's variable."""
    groups = collections.defaultdict(list)
    for position, variable in enumerate(variables):
        groups[variable].append(position)
    return [ports for variable, ports in groups.items() if variable and len(ports) > 1]


def check_ports(ours, schema):
    for ports, formals in (
        (ours.inputs, schema.inputs),
        (ours.outputs, schema.outputs),
    ):
        assert [p.name for p in ports] == [
            NAMES.get((schema.name, p.name), p.name) for p in formals
        ]
    constraints = {
        c.type_param_str: c.allowed_type_strs for c in schema.type_constraints
    }
    our_variables, their_variables = [], []
    for port, formal in zip(
        ours.inputs + ours.outputs, schema.inputs + schema.outputs, strict=True
    ):
        types = {
            our_spelling(t) for t in constraints.get(formal.type_str, [formal.type_str])
        }
        assert split_types(port.types) == types, port.name
        is_optional = (schema.name, schema.since_version, port.name) in OPTIONAL
        assert (
            port.arity == ARITIES["Optional" if is_optional else formal.option.name]
        ), port.name
        # Before version 11 a Loop had to carry a value, which no runtime insists on.
        if port.arity == "dynamic" and (schema.name, schema.since_version) != (
            "Loop",
            1,
        ):
            assert port.min_count == formal.min_arity, port.name
        is_open = len(types) > 1
        our_variables.append(is_open and port.type_variable)
        their_variables.append(is_open and formal.is_homogeneous and formal.type_str)
    assert tied_ports(our_variables) == tied_ports(their_variables)


def default_of(attribute):
    if not attribute.default_value.type:
        return None
    value = helper.get_attribute_value(attribute.default_value)
    if isinstance(value, list):
        return [item.decode() if isinstance(item, bytes) else item for item in value]
    return value.decode() if isinstance(value, bytes) else value


def check_attributes(ours, schema):
    graphs = {name for name, a in schema.attributes.items() if a.type.name == "GRAPH"}
    assert set(ours.subgraphs) == graphs
    assert {attr.name for attr in ours.attrs} == set(schema.attributes) - graphs
    for attr in ours.attrs:
        theirs = schema.attributes[attr.name]
        key = (schema.name, schema.since_version, attr.name)
        default = DEFAULTS.get(key, default_of(theirs))
        assert attr.required == (theirs.required or key in REQUIRED), attr.name
        if attr.kind == "Type":
            assert theirs.type.name == "INT", attr.name
            assert attr.default == (element_name(default) if default else None), (
                attr.name
            )
        else:
            assert attr.kind == KINDS[theirs.type.name], attr.name
            assert attr.default == default, attr.name
        assert not attr.allowed or default is None or default in attr.allowed, attr.name


def newest_comparable_version(domain, name):
    # Version 25 of Attention came out after opset 27 had, so some releases lack it.
    if name == "Attention" and defs.get_schema(name).since_version < 25:
        return defs.get_schema(name).since_version
    return defs.C.schema_version_map()[domain][1]


def declared(domain, name, version):
    try:
        return _core.OpFunction(domain or "ai.onnx", name, version).info
    except opforge.InvalidError:
        return None


@pytest.mark.parametrize(("domain", "name"), sorted(SCHEMAS))
def test_declaration_matches_schema(domain, name):
    schema = None
    for version in range(1, newest_comparable_version(domain, name) + 1):
        print("version", version)
        schema = SCHEMAS[domain, name].get(version, schema)
        ours = declared(domain, name, version)
        assert (ours is None) == (schema is None)
        if schema is not None:
            assert ours.doc
            assert (ours.replaced_by is not None) == schema.deprecated
            check_ports(ours, schema)
            check_attributes(ours, schema)


@pytest.mark.parametrize("domain", ["com.microsoft", "com.microsoft.nchwc"])
def test_onnxruntime_declarations_match_schemas_and_cover_its_kernels(domain):
    ours = {op.name: op for op in opforge.list_ops(domain)}
    assert {k.op_name for k in get_all_opkernel_def() if k.domain == domain} <= set(
        ours
    )
    theirs = {s.name: s for s in get_all_operator_schema() if s.domain == domain}
    for name, op in ours.items():
        print(name)
        schema = as_onnx_schema(theirs[name])
        assert op.doc
        check_ports(op, schema)
        check_attributes(op, schema)
