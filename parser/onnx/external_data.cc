#include "parser/onnx/external_data.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "graph/status.h"
#include "parser/files/file_kind.h"
#include "parser/onnx/schema.pb.h"

namespace opforge::onnx_format {
namespace {

namespace fs = std::filesystem;

// Some exporters write a file for each tensor, and descriptors are few.
constexpr size_t kMaxOpenFiles = 256;

// Absolute and with no links, as far as it exists. Empty on a failure.
fs::path Resolved(const fs::path& path) {
  std::error_code error;
  return fs::weakly_canonical(fs::absolute(path, error), error);
}

bool LiesIn(const fs::path& path, const fs::path& folder) {
  return !folder.empty() &&
         std::mismatch(folder.begin(), folder.end(), path.begin(), path.end())
                 .first == folder.end();
}

// In a Hugging Face cache, the model and its data are both links into one
// other folder.
absl::StatusOr<std::string> ResolveLocation(const std::string& model_path,
                                            const std::string& location) {
  std::error_code error;
  const fs::path named =
      Resolved(fs::absolute(model_path, error).parent_path());
  const fs::path resolved = Resolved(model_path).parent_path();
  fs::path path = Resolved(named / location);
  if (!fs::exists(path, error) && fs::exists(resolved / location, error)) {
    path = Resolved(resolved / location);
  }
  if (location.find('\0') != std::string::npos ||
      !(LiesIn(path, named) || LiesIn(path, resolved))) {
    return Invalid("its external data '", location,
                   "' lies outside the model's folder");
  }
  return path.string();
}

}  // namespace

absl::Status ExternalRange::Read(uint64_t skip, size_t count, void* out) const {
  return file.ok() ? (*file)->Read(offset + skip, count, out) : file.status();
}

ExternalFiles::File ExternalFiles::Open(const std::string& path) {
  OPFORGE_ASSIGN_OR_RETURN(std::shared_ptr<InputFile> file,
                           InputFile::Open(path));
  std::string start(std::min<uint64_t>(file->size(), 64), '\0');
  OPFORGE_RETURN_IF_ERROR(file->Read(0, start.size(), start.data()));
  if (IsGitLfsPointer(start)) {
    return absl::DataLossError(
        absl::StrCat("cannot read '", path, "': ", ExplainWrongKind(start)));
  }
  if (by_location_.size() >= kMaxOpenFiles) file->Close();
  return file;
}

absl::StatusOr<ExternalRange> ExternalFiles::Find(absl::string_view location,
                                                  uint64_t offset,
                                                  uint64_t size) {
  auto found = by_location_.find(location);
  if (found == by_location_.end()) {
    File file = absl::NotFoundError(
        absl::StrCat("cannot read '", location,
                     "': the model was given as bytes, so it has no folder"));
    if (model_path_) {
      OPFORGE_ASSIGN_OR_RETURN(
          const std::string path,
          ResolveLocation(*model_path_, std::string(location)));
      file = Open(path);
    }
    if (!file.ok()) absences_.push_back(file.status());
    found =
        by_location_.try_emplace(std::string(location), std::move(file)).first;
  }
  const File& file = found->second;
  if (file.ok() &&
      (offset > (*file)->size() || size > (*file)->size() - offset)) {
    return absl::DataLossError(
        absl::StrCat("its external data '", location, "' is cut off: it has ",
                     (*file)->size(), " bytes, and ", size,
                     " are wanted from offset ", offset));
  }
  return ExternalRange{file, offset, size};
}

bool ExternalFiles::AreReachableFrom(const std::string& path) const {
  if (!model_path_) return true;
  // The file at `path` will be no link, so it has only one folder.
  std::error_code error;
  const fs::path folder = Resolved(fs::absolute(path, error).parent_path());
  return std::all_of(
      by_location_.begin(), by_location_.end(), [&](const auto& entry) {
        const fs::path there = Resolved(folder / entry.first);
        const absl::StatusOr<std::string> here =
            ResolveLocation(*model_path_, entry.first);
        return LiesIn(there, folder) && here.ok() && there == *here;
      });
}

absl::Status ExternalFiles::RefuseToReplace(const std::string& path) const {
  const std::string resolved = Resolved(path);
  for (const auto& [location, file] : by_location_) {
    if (!file.ok() || (*file)->path() != resolved) continue;
    return absl::NotFoundError(absl::StrCat(
        "cannot write '", path, "': it holds the model's external data"));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> ExternalWriter::Begin(uint64_t size) {
  if (model_.is_stream()) {
    return absl::NotFoundError(
        absl::StrCat("cannot write '", model_.path(),
                     "': a model with external data needs a real file"));
  }
  if (file_ == nullptr) {
    OPFORGE_ASSIGN_OR_RETURN(file_, OutputFile::Create(path_));
  }
  // Runtimes map a large tensor if it starts on a page.
  const uint64_t alignment = size >= (1 << 20) ? 65536 : 16;
  OPFORGE_RETURN_IF_ERROR(Write(std::string(-file_->size() % alignment, '\0')));
  TensorProto fields;
  const auto add = [&](const char* key, const std::string& value) {
    EntryProto& entry = *fields.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  };
  add("location", fs::path(path_).filename());
  add("offset", absl::StrCat(file_->size()));
  add("length", absl::StrCat(size));
  return fields.SerializeAsString();
}

absl::Status ExternalWriter::Commit() {
  return file_ == nullptr ? absl::OkStatus() : file_->Commit();
}

}  // namespace opforge::onnx_format
