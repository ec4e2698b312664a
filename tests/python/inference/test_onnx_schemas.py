"""Every ONNX declaration against the installed onnx package's schema, at every version."""

import collections
import re

import onnx
import opforge
import pytest
from onnx import defs, helper
from opforge import _core

DOMAINS = {"": "ai.onnx", "ai.onnx.ml": "ai.onnx.ml"}
# Older versions may be missing, but must match where they are declared.
OLDEST_REQUIRED = {"": 7, "ai.onnx.ml": 1}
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
SCHEMAS = [s for s in defs.get_all_schemas_with_history() if s.domain in DOMAINS]
OPS = sorted({(s.domain, s.name) for s in SCHEMAS})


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
    if wrapper == "tensor":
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
    assert [p.name for p in ours.inputs] == [p.name for p in schema.inputs]
    assert [p.name for p in ours.outputs] == [p.name for p in schema.outputs]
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
        assert port.arity == ARITIES[formal.option.name], port.name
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
        default = default_of(theirs)
        assert attr.required == theirs.required, attr.name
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
        return _core.OpFunction(DOMAINS[domain], name, version).info
    except opforge.InvalidError:
        return None


@pytest.mark.parametrize(("domain", "name"), OPS)
def test_declaration_matches_schema(domain, name):
    first = min(
        s.since_version for s in SCHEMAS if (s.domain, s.name) == (domain, name)
    )
    for version in range(1, newest_comparable_version(domain, name) + 1):
        print("version", version)
        ours = declared(domain, name, version)
        if version < first:
            assert ours is None or name == "LayerNormalization"
        elif ours is not None or version >= OLDEST_REQUIRED[domain]:
            schema = defs.get_schema(name, version, domain)
            assert ours is not None
            assert ours.doc
            assert (ours.replaced_by is not None) == schema.deprecated
            check_ports(ours, schema)
            check_attributes(ours, schema)
