#include "parser/onnx/external_writer.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <system_error>
#include <vector>

#include "graph/status.h"
#include "parser/files/files.h"
#include "parser/onnx/external_references.h"
#include "parser/onnx/schema.pb.h"

namespace opforge::onnx_format {
namespace {

namespace fs = std::filesystem;

fs::path FolderOf(const fs::path& path) {
  std::error_code error;
  return ResolvedPath(fs::absolute(path, error).parent_path());
}

// A link and its target are two entries: replacing one leaves the other.
bool IsSameEntry(const fs::path& a, const fs::path& b) {
  return a.filename() == b.filename() && FolderOf(a) == FolderOf(b);
}

// Whether the file at `model` is an ONNX model with tensors in `data`.
bool ReadsDataFrom(const fs::path& model, const std::string& data) {
  std::error_code error;
  if (!fs::is_regular_file(model, error)) return false;
  const auto file = FileBytes::Open(model);
  if (!file.ok()) return false;
  std::set<std::string> locations;
  for (const ExternalReference& each :
       FindExternalReferences((*file)->bytes())) {
    locations.emplace(each.location);
  }
  return std::any_of(locations.begin(), locations.end(),
                     [&](const std::string& location) {
                       return IsSameFile(data, FolderOf(model) / location);
                     });
}

// A copy of a model, such as a backup, reads the same data file as the model.
bool NeighborReadsDataFrom(const fs::path& model, const std::string& data) {
  std::error_code error;
  for (fs::directory_iterator entry(FolderOf(model), error), end;
       !error && entry != end; entry.increment(error)) {
    if (entry->path().filename() != model.filename() &&
        ReadsDataFrom(*entry, data)) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool ExternalWriter::MayWriteTo(const std::string& path) const {
  const auto is_in_place = [&](const SourceFile& source) {
    return IsSameEntry(source.path, model_.path());
  };
  const auto is_at_path = [&](const SourceFile& source) {
    return IsSameFile(path, source.path);
  };
  const bool is_source =
      std::any_of(sources_.begin(), sources_.end(), is_at_path);
  std::error_code error;
  // A data file that is missing now may be put back later.
  if (!fs::exists(fs::symlink_status(path, error))) return !is_source;
  if (is_source &&
      std::none_of(sources_.begin(), sources_.end(), is_in_place)) {
    return false;
  }
  return ReadsDataFrom(model_.path(), path) &&
         !NeighborReadsDataFrom(model_.path(), path);
}

absl::Status ExternalWriter::CreateFile() {
  if (model_.is_stream()) {
    return absl::NotFoundError(
        absl::StrCat("cannot write '", model_.path(),
                     "': a model with external data needs a real file"));
  }
  std::string path = model_.path() + ".data";
  for (int number = 1; !MayWriteTo(path); ++number) {
    path = absl::StrCat(model_.path(), ".", number, ".data");
  }
  // The weights are as private as the model that they belong to.
  std::vector<SourceFile> sources(sources_.begin(), sources_.end());
  sources.push_back(DescribeSource(model_.path(), kOnnxModelContents));
  OPFORGE_ASSIGN_OR_RETURN(
      file_, OutputFile::Create(path, kExternalDataContents, sources));
  return absl::OkStatus();
}

absl::StatusOr<std::string> ExternalWriter::Begin(uint64_t size) {
  if (file_ == nullptr) OPFORGE_RETURN_IF_ERROR(CreateFile());
  // Runtimes map a large tensor if it starts on a page.
  const uint64_t alignment = size >= (1 << 20) ? 65536 : 16;
  OPFORGE_RETURN_IF_ERROR(Write(std::string(-file_->size() % alignment, '\0')));
  TensorProto fields;
  const auto add = [&](const char* key, const std::string& value) {
    EntryProto& entry = *fields.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  };
  add("location", fs::path(file_->path()).filename());
  add("offset", absl::StrCat(file_->size()));
  add("length", absl::StrCat(size));
  return fields.SerializeAsString();
}

}  // namespace opforge::onnx_format
