#include "parser/spec_file.h"

#include <utility>

#include "graph/base/out_of_memory.h"
#include "graph/status.h"
#include "parser/files/files.h"
#include "parser/files/output_file.h"
#include "parser/model_file.h"
#include "parser/native/specs.h"
#include "parser/protobuf/arena_message.h"

namespace opforge {
namespace {

absl::StatusOr<std::vector<OpSpec>> ParseSpecs(absl::string_view bytes) {
  ArenaMessage<stored::Contents> message;
  stored::Contents& contents = *message;
  OPFORGE_ASSIGN_OR_RETURN(const absl::string_view data,
                           native_format::Unpack(bytes, contents));
  native_format::Decoder decoder(data);
  std::vector<OpSpec> specs;
  for (const stored::Spec& proto : contents.specs()) {
    specs.push_back(ReadSpec(proto, decoder));
  }
  OPFORGE_RETURN_IF_ERROR(decoder.status());
  return specs;
}

}  // namespace

absl::Status SaveSpecs(absl::Span<const OpSpec* const> specs,
                       const std::string& path) {
  OPFORGE_ASSIGN_OR_RETURN(const auto file,
                           OutputFile::Create(path, "op specs", {}));
  native_format::Packer packer(
      FormatOfPath(path) == ModelFormat::kNativeText,
      [&](absl::string_view bytes) { return file->Write(bytes); });
  OPFORGE_RETURN_IF_ERROR(CatchOutOfMemory([&] {
    native_format::Encoder encoder(packer);
    ArenaMessage<stored::Contents> message;
    stored::Contents& contents = *message;
    for (const OpSpec* spec : specs) {
      WriteSpec(*spec, encoder, *contents.add_specs());
    }
    return encoder.Finish(contents);
  }));
  return file->Commit();
}

absl::Status SaveSpecs(const Registry& registry, const std::string& path) {
  std::vector<const OpSpec*> specs;
  for (const Registry::OpName& name : registry.ListOps()) {
    OPFORGE_ASSIGN_OR_RETURN(const Op* op,
                             registry.Find(name.domain, name.name));
    specs.push_back(op->spec);
  }
  return SaveSpecs(specs, path);
}

absl::StatusOr<std::vector<OpSpec>> LoadSpecs(const std::string& path) {
  OPFORGE_ASSIGN_OR_RETURN(const auto file, FileBytes::Open(path));
  auto specs = CatchOutOfMemory([&] { return ParseSpecs(file->bytes()); });
  if (specs.ok()) return specs;
  return WithContext(absl::StrCat("cannot load specs from '", path, "'"),
                     specs.status());
}

absl::Status LoadSpecs(const std::string& path, Registry& registry) {
  OPFORGE_ASSIGN_OR_RETURN(std::vector<OpSpec> specs, LoadSpecs(path));
  for (OpSpec& spec : specs)
    registry.Declare(std::move(spec), SourceLocation());
  return absl::OkStatus();
}

}  // namespace opforge
