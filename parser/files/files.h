#ifndef OPFORGE_PARSER_FILES_FILES_H_
#define OPFORGE_PARSER_FILES_FILES_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#pragma GCC visibility push(default)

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

// A file that appears whole on Commit, or not at all.
class OutputFile {
 public:
  static absl::StatusOr<std::unique_ptr<OutputFile>> Create(
      const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  const std::string& path() const { return path_; }
  // Whether it is a pipe or a device. Only before Commit.
  bool is_stream() const { return temporary_.empty(); }

  absl::Status Write(absl::string_view bytes);
  uint64_t size() const { return size_; }
  absl::Status Commit();

 private:
  explicit OutputFile(std::string path) : path_(std::move(path)) {}
  absl::Status Open();
  absl::Status Failure() const;

  std::string path_;
  // Empty for a pipe or a device, which is written as it is.
  std::string temporary_;
  int descriptor_ = -1;
  uint64_t size_ = 0;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PARSER_FILES_FILES_H_
