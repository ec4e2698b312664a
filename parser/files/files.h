#ifndef OPFORGE_PARSER_FILES_FILES_H_
#define OPFORGE_PARSER_FILES_FILES_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace opforge {

// The contents of a file. A large one is mapped, not read.
class FileBytes {
 public:
  // NotFound if it cannot be opened or is a folder.
  static absl::StatusOr<std::unique_ptr<FileBytes>> Open(
      const std::string& path);
  FileBytes(const FileBytes&) = delete;
  FileBytes& operator=(const FileBytes&) = delete;
  ~FileBytes();

  absl::string_view bytes() const { return bytes_; }

  // Counts `size` more bytes as read or skipped. Now and then it gives the
  // mapped pages back, so that walking a file takes little memory.
  void Pass(size_t size) {
    passed_ += size;
    if (passed_ > kResidentBytes) ReleasePages();
  }

 private:
  static constexpr size_t kResidentBytes = size_t{32} << 20;

  FileBytes() = default;
  void ReleasePages();

  absl::string_view bytes_;
  std::string buffer_;
  void* mapping_ = nullptr;
  size_t passed_ = 0;
};

// A regular file, for reading parts of it long after it was opened. Many
// threads may read at once.
class InputFile {
 public:
  static absl::StatusOr<std::shared_ptr<InputFile>> Open(std::string path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const std::string& path() const { return path_; }
  uint64_t size() const { return stamp_.size; }

  // Frees the descriptor, at the price that each read opens the path anew.
  void Close();
  // DataLoss if the file has changed since it was opened.
  absl::Status Read(uint64_t offset, size_t size, void* out) const;

 private:
  struct Stamp {
    friend bool operator==(const Stamp&, const Stamp&) = default;

    uint64_t inode = 0;
    uint64_t size = 0;
    int64_t seconds = 0;
    int64_t nanoseconds = 0;
  };

  InputFile(std::string path, int descriptor);
  static Stamp StampOf(int descriptor);
  absl::Status ReadIfUnchanged(const Stamp& stamp, uint64_t offset, size_t size,
                               void* out) const;

  std::string path_;
  int descriptor_;
  Stamp stamp_;
};

// Absolute and with no links, as far as it exists. Empty on a failure.
std::string ResolvedPath(const std::string& path);

}  // namespace opforge

#endif  // OPFORGE_PARSER_FILES_FILES_H_
