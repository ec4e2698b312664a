#include "parser/native/specs.h"

#include <string>
#include <vector>

namespace opforge::native_format {
namespace {

using Spec = stored::Spec;

constexpr size_t kMaxTypeGroups = 256;
constexpr VersionRange kNever = {0, 0};

// The end of the run of versions from `first` in which `types` stays the same.
int EndOfRun(const TensorType& types, int first) {
  const TensorType actual = types.Since(first);
  const TensorType steady = TensorType(types.At(first)).Since(first);
  int low = first + 1;
  for (int high = VersionRange::kOpen; low < high;) {
    const int middle = high - (high - low) / 2;
    if (actual.Before(middle) == steady.Before(middle)) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

class SpecWriter {
 public:
  explicit SpecWriter(Encoder& encoder) : encoder_(encoder) {}

  void Write(const OpSpec& spec, Spec& proto) {
    proto.set_domain(spec.domain);
    proto.set_name(spec.name);
    WriteVersions(spec.versions, proto);
    proto.set_doc(spec.doc);
    for (const std::string& text : spec.examples) proto.add_examples(text);
    if (spec.deprecation) {
      Spec::Deprecation& deprecation = *proto.mutable_deprecation();
      WriteVersions(spec.deprecation->versions, deprecation);
      deprecation.set_replacement(spec.deprecation->replacement);
    }
    WriteClauses(spec.inputs, *proto.mutable_inputs());
    WriteClauses(spec.outputs, *proto.mutable_outputs());
    WriteClauses(spec.attrs, *proto.mutable_attrs());
    WriteClauses(spec.type_variables, *proto.mutable_type_variables());
    WriteClauses(spec.subgraphs, *proto.mutable_subgraphs());
    WriteClauses(spec.equations, *proto.mutable_equations());
    WriteClauses(spec.flops, *proto.mutable_flops());
    WriteClauses(spec.traits, *proto.mutable_traits());
  }

 private:
  static void Write(VersionRange range, stored::Versions& proto) {
    proto.set_first(range.first);
    if (range.end != VersionRange::kOpen) proto.set_end(range.end);
  }

  template <typename Message>
  static void WriteVersions(VersionRange range, Message& holder) {
    if (range != VersionRange()) Write(range, *holder.mutable_versions());
  }

  static void Write(const std::vector<Before<std::string>>& texts,
                    Repeated<Spec::TextBefore>& protos) {
    for (const auto& [version, text] : texts) {
      Spec::TextBefore& proto = *protos.Add();
      proto.set_version(version);
      proto.set_text(text);
    }
  }

  void Write(int version, const AttrValue& value, Spec::ValueAt& proto) {
    proto.set_version(version);
    encoder_.Write(value, *proto.mutable_value());
  }

  template <typename Clause, typename Message>
  void WriteClauses(const std::vector<Clause>& clauses,
                    Repeated<Message>& protos) {
    for (const Clause& clause : clauses) {
      Message& proto = *protos.Add();
      WriteCommon(clause, *proto.mutable_clause());
      Write(clause, proto);
    }
  }

  static void WriteCommon(const ClauseSpec& clause, Spec::Clause& proto) {
    proto.set_name(clause.name);
    WriteVersions(clause.versions, proto);
    if (clause.required != kNever) {
      Write(clause.required, *proto.mutable_required());
    }
    Write(clause.earlier_names, *proto.mutable_earlier_names());
  }

  void Write(const PortSpec& port, Spec::Port& proto) {
    proto.set_arity(encoder_.Enum(kArities, port.arity));
    proto.set_types(port.types);
    Write(port.earlier_types, *proto.mutable_earlier_types());
    proto.set_min_count(port.min_count);
    proto.set_mixed_types(port.mixed_types);
  }

  void Write(const AttrSpec& attr, Spec::Attr& proto) {
    proto.set_kind(encoder_.Enum(kAttrKinds, attr.kind));
    if (attr.default_value.has_value()) {
      encoder_.Write(attr.default_value, *proto.mutable_default_value());
    }
    for (const auto& [version, value] : attr.earlier_defaults) {
      Write(version, value, *proto.add_earlier_defaults());
    }
    for (const auto& [value, since] : attr.allowed) {
      Write(since, value, *proto.add_allowed());
    }
    proto.set_became_input(attr.became_input);
  }

  static void Write(const TypeSet& types, VersionRange range,
                    Repeated<Spec::Types>& protos) {
    for (const auto& [form, stored_form] : kForms.pairs) {
      Spec::Types proto;
      proto.set_any_element((types | TypeSet::Any().As(form)) == types);
      for (const auto& [dtype, element] : kElements.pairs) {
        if (!proto.any_element() && types.Contains(form, dtype)) {
          proto.add_elements(element);
        }
      }
      if (!proto.any_element() && proto.elements().empty()) continue;
      WriteVersions(range, proto);
      proto.set_form(stored_form);
      *protos.Add() = std::move(proto);
    }
  }

  void Write(const TypeVariableSpec& variable, Spec::TypeVariable& proto) {
    for (int first = 0, end = 0; first < VersionRange::kOpen; first = end) {
      end = EndOfRun(variable.types, first);
      Write(variable.types.At(first), {first, end}, *proto.mutable_types());
    }
    encoder_.CheckLimit("the number of type groups", proto.types_size(),
                        kMaxTypeGroups);
    proto.set_attr(variable.attr);
    for (const std::string& name : variable.promoted_from) {
      proto.add_promoted_from(name);
    }
    proto.set_fallback(encoder_.Enum(kElements, variable.fallback));
  }

  static void Write(const SubgraphSpec& subgraph, Spec::Subgraph& proto) {
    proto.set_dynamic(subgraph.dynamic);
  }

  static void Write(const EquationSpec& equation, Spec::Equation& proto) {
    proto.set_text(equation.text);
  }

  static void Write(const TraitsSpec& traits, Spec::Traits& proto) {
    for (const std::string& name : traits.names) proto.add_names(name);
  }

  Encoder& encoder_;
};

class SpecReader {
 public:
  explicit SpecReader(Decoder& decoder) : decoder_(decoder) {}

  void Read(const Spec& proto, OpSpec& spec) {
    spec.domain = proto.domain();
    spec.name = proto.name();
    spec.versions = Read(proto.versions());
    spec.doc = proto.doc();
    spec.examples.assign(proto.examples().begin(), proto.examples().end());
    if (proto.has_deprecation()) {
      spec.deprecation = Deprecation{Read(proto.deprecation().versions()),
                                     proto.deprecation().replacement()};
    }
    ReadClauses(proto.inputs(), spec.inputs);
    ReadClauses(proto.outputs(), spec.outputs);
    ReadClauses(proto.attrs(), spec.attrs);
    ReadClauses(proto.type_variables(), spec.type_variables);
    ReadClauses(proto.subgraphs(), spec.subgraphs);
    ReadClauses(proto.equations(), spec.equations);
    ReadClauses(proto.flops(), spec.flops);
    ReadClauses(proto.traits(), spec.traits);
  }

 private:
  static VersionRange Read(const stored::Versions& proto) {
    return {proto.first(), proto.has_end() ? proto.end() : VersionRange::kOpen};
  }

  static std::vector<Before<std::string>> Read(
      const Repeated<Spec::TextBefore>& protos) {
    std::vector<Before<std::string>> texts;
    for (const Spec::TextBefore& proto : protos) {
      texts.push_back({proto.version(), proto.text()});
    }
    return texts;
  }

  template <typename Message, typename Clause>
  void ReadClauses(const Repeated<Message>& protos,
                   std::vector<Clause>& clauses) {
    for (const Message& proto : protos) {
      Clause& clause = clauses.emplace_back();
      ReadCommon(proto.clause(), clause);
      Read(proto, clause);
    }
  }

  static void ReadCommon(const Spec::Clause& proto, ClauseSpec& clause) {
    clause.name = proto.name();
    clause.versions = Read(proto.versions());
    clause.required = proto.has_required() ? Read(proto.required()) : kNever;
    clause.earlier_names = Read(proto.earlier_names());
  }

  void Read(const Spec::Port& proto, PortSpec& port) {
    port.arity = decoder_.Enum(kArities, proto.arity());
    port.types = proto.types();
    port.earlier_types = Read(proto.earlier_types());
    port.min_count = proto.min_count();
    port.mixed_types = proto.mixed_types();
  }

  void Read(const Spec::Attr& proto, AttrSpec& attr) {
    attr.kind = decoder_.Enum(kAttrKinds, proto.kind());
    attr.default_value = decoder_.Read(proto.default_value());
    for (const Spec::ValueAt& each : proto.earlier_defaults()) {
      attr.earlier_defaults.push_back(
          {each.version(), decoder_.Read(each.value())});
    }
    for (const Spec::ValueAt& each : proto.allowed()) {
      attr.allowed.push_back({decoder_.Read(each.value()), each.version()});
    }
    attr.became_input = proto.became_input();
  }

  TensorType Read(const Spec::Types& proto) {
    TypeSet types = proto.any_element() ? TypeSet::Any() : TypeSet();
    for (const int element : proto.elements()) {
      types.Add(Form::kTensor, decoder_.Enum(kElements, element));
    }
    const VersionRange range = Read(proto.versions());
    return TensorType(types.As(decoder_.Enum(kForms, proto.form())))
        .Since(range.first)
        .Before(range.end);
  }

  void Read(const Spec::TypeVariable& proto, TypeVariableSpec& variable) {
    if (!decoder_.CheckLimit("the number of type groups", proto.types_size(),
                             kMaxTypeGroups)) {
      return;
    }
    variable.types = TypeSet();
    for (const Spec::Types& types : proto.types()) {
      variable.types = variable.types | Read(types);
    }
    variable.attr = proto.attr();
    variable.promoted_from.assign(proto.promoted_from().begin(),
                                  proto.promoted_from().end());
    variable.fallback = decoder_.Enum(kElements, proto.fallback());
  }

  static void Read(const Spec::Subgraph& proto, SubgraphSpec& subgraph) {
    subgraph.dynamic = proto.dynamic();
  }

  static void Read(const Spec::Equation& proto, EquationSpec& equation) {
    equation.text = proto.text();
  }

  static void Read(const Spec::Traits& proto, TraitsSpec& traits) {
    traits.names.assign(proto.names().begin(), proto.names().end());
  }

  Decoder& decoder_;
};

}  // namespace

void WriteSpec(const OpSpec& spec, Encoder& encoder, stored::Spec& proto) {
  encoder.Within("spec", spec.name,
                 [&] { SpecWriter(encoder).Write(spec, proto); });
}

OpSpec ReadSpec(const stored::Spec& proto, Decoder& decoder) {
  OpSpec spec;
  decoder.Within("spec", proto.name(),
                 [&] { SpecReader(decoder).Read(proto, spec); });
  return spec;
}

}  // namespace opforge::native_format
