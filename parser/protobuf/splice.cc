#include "parser/protobuf/splice.h"

#include <algorithm>
#include <utility>

#include "parser/protobuf/wire.h"

namespace opforge::wire {

void Splice::Replace(absl::string_view target, std::string message) {
  edits_.push_back({target.data(), Action::kReplace, std::move(message)});
}

void Splice::Append(absl::string_view target, std::string fields) {
  edits_.push_back({target.data(), Action::kAppend, std::move(fields)});
}

void Splice::Remove(absl::string_view target) {
  edits_.push_back({target.data(), Action::kRemove});
  removed_.insert(target.data());
}

const std::vector<absl::string_view>& Splice::Apply(absl::string_view message) {
  std::sort(edits_.begin(), edits_.end(),
            [](const Edit& a, const Edit& b) { return a.target < b.target; });
  EmitFields(message);
  Emit(tail_);
  return pieces_;
}

// A header comes before every target, so one that starts at the very end of
// `bytes` is an empty message inside them.
bool Splice::HasEditWithin(absl::string_view bytes) const {
  return next_edit_ < edits_.size() &&
         edits_[next_edit_].target <= bytes.data() + bytes.size();
}

size_t Splice::EmitFields(absl::string_view message) {
  size_t size = 0;
  absl::string_view rest = message;
  for (FieldReader field(message); HasEditWithin(message) && field.Next();) {
    if (file_ != nullptr) file_->Pass(field.whole().size());
    if (!HasEditWithin(field.whole())) continue;
    const size_t unchanged = field.whole().data() - rest.data();
    size += Emit(rest.substr(0, unchanged));
    size += EmitEditedField(field.number(), field.bytes());
    rest.remove_prefix(unchanged + field.whole().size());
  }
  return size + Emit(rest);
}

size_t Splice::EmitEditedField(int number, absl::string_view bytes) {
  const Edit* edit = edits_[next_edit_].target == bytes.data()
                         ? &edits_[next_edit_++]
                         : nullptr;
  const Action action = edit != nullptr ? edit->action : Action::kAppend;
  if (action == Action::kRemove) return 0;
  const size_t header_slot = pieces_.size();
  pieces_.emplace_back();
  size_t size = action == Action::kReplace ? 0 : EmitFields(bytes);
  if (edit != nullptr) size += Emit(edit->bytes);
  std::string& header = headers_.emplace_back();
  AppendHeader(number, size, header);
  pieces_[header_slot] = header;
  return header.size() + size;
}

size_t Splice::Emit(absl::string_view piece) {
  if (!piece.empty()) pieces_.push_back(piece);
  return piece.size();
}

}  // namespace opforge::wire
