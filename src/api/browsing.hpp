// Gathers one answer's worth of a queue's messages, a slice a turn. The engine's thread only.
#pragma once

#include "api/message_json.hpp"
#include "api/selections.hpp"

namespace waybill::api {

class Browser : public std::enable_shared_from_this<Browser> {
 public:
  struct Seen {
    storage::Entry entry;
    const Message* message;  // null if it is damaged
    bool redelivered;
  };

  // In the queue that the call's path names.
  static void start(Browser browser);

  CallRef call;
  engine::Selection selection;
  storage::Cursor cursor;
  size_t limit = 1;
  PayloadForm form;
  std::function<json::object(const Seen&)> show;
  // `next` is where to go on, unless that was all.
  std::function<void(json::array messages, std::optional<storage::Cursor> next)> finish;

 private:
  void read_on();
  void take(const storage::Slice& slice, const storage::QueueIndex* index);

  json::array messages_;
  size_t bytes_ = 0;
  Duration started_{};
};

}  // namespace waybill::api
