#include "parser/onnx/external_data.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "graph/status.h"
#include "parser/files/file_kind.h"
#include "parser/files/output_file.h"

namespace opforge::onnx_format {
namespace {

namespace fs = std::filesystem;

// Some exporters write a file for each tensor, and descriptors are few.
constexpr size_t kMaxOpenFiles = 256;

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
      ResolvedPath(fs::absolute(model_path, error).parent_path());
  const fs::path resolved = fs::path(ResolvedPath(model_path)).parent_path();
  fs::path path = ResolvedPath(named / location);
  if (!fs::exists(path, error) && fs::exists(resolved / location, error)) {
    path = ResolvedPath(resolved / location);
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
      sources_.push_back(DescribeSource(path, kExternalDataContents));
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
  const fs::path folder = ResolvedPath(fs::absolute(path, error).parent_path());
  return std::all_of(
      by_location_.begin(), by_location_.end(), [&](const auto& entry) {
        const fs::path there = ResolvedPath(folder / entry.first);
        const absl::StatusOr<std::string> here =
            ResolveLocation(*model_path_, entry.first);
        return LiesIn(there, folder) && here.ok() && there == *here;
      });
}

}  // namespace opforge::onnx_format
