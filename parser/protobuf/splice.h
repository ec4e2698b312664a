#ifndef OPFORGE_PARSER_PROTOBUF_SPLICE_H_
#define OPFORGE_PARSER_PROTOBUF_SPLICE_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "parser/files/files.h"

namespace opforge::wire {

// Changes messages nested at any depth in a serialized one, and leaves every
// other byte where it lies.
class Splice {
 public:
  // `file` is where the message lies, or null.
  explicit Splice(FileBytes* file) : file_(file) {}

  // `target` is what FieldReader::bytes() gave, somewhere in the message. It is
  // edited once, and nothing inside a replaced message is edited.
  void Replace(absl::string_view target, std::string message);
  void Append(absl::string_view target, std::string fields);
  // Takes out the whole field that holds `target`.
  void Remove(absl::string_view target);
  bool Removes(absl::string_view target) const {
    return removed_.contains(target.data());
  }
  // Adds fields to the outermost message.
  void AppendToWhole(const std::string& fields) { tail_ += fields; }

  // The edited `message`, in pieces that point into it and into this object.
  const std::vector<absl::string_view>& Apply(absl::string_view message);

 private:
  enum class Action : uint8_t { kReplace, kAppend, kRemove };
  struct Edit {
    const char* target;
    Action action;
    std::string bytes;
  };

  bool HasEditWithin(absl::string_view bytes) const;
  // Each gives the number of bytes that it added to the pieces.
  size_t EmitFields(absl::string_view message);
  size_t EmitEditedField(int number, absl::string_view bytes);
  size_t Emit(absl::string_view piece);

  FileBytes* file_;
  std::vector<Edit> edits_;
  std::set<const char*> removed_;
  std::string tail_;
  size_t next_edit_ = 0;
  std::deque<std::string> headers_;
  std::vector<absl::string_view> pieces_;
};

}  // namespace opforge::wire

#endif  // OPFORGE_PARSER_PROTOBUF_SPLICE_H_
