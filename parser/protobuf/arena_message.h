#ifndef OPFORGE_PARSER_PROTOBUF_ARENA_MESSAGE_H_
#define OPFORGE_PARSER_PROTOBUF_ARENA_MESSAGE_H_

#include "google/protobuf/arena.h"

namespace opforge {

// A message whose parts come from one arena. A large model has millions of
// them, which take longer to allocate and free one by one than to parse.
// And on the heap, a oneof that fails to allocate is left with a wild pointer
// for its destructor to follow.
template <typename Message>
class ArenaMessage {
 public:
  Message& operator*() { return *message_; }
  Message* operator->() { return message_; }

 private:
  google::protobuf::Arena arena_;
  Message* message_ = Message::default_instance().New(&arena_);
};

}  // namespace opforge

#endif  // OPFORGE_PARSER_PROTOBUF_ARENA_MESSAGE_H_
