// The trace log: which events get a line, and what each says. The engine's thread only.
#pragma once

#include <map>

#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "trace/addresses.hpp"
#include "trace/log_line.hpp"
#include "trace/log_writer.hpp"

namespace waybill::trace {

class Log {
 public:
  // It opens the file, which blocks.
  Log(Clock& clock, Workers& workers, const LogOptions& options, Broker broker,
      const Settings& settings);

  void apply(const Settings& settings);
  void record(const Event& event);
  // As LogWriter's.
  bool close();

  LogWriter& writer() { return writer_; }

 private:
  using Copy = std::pair<MessageId, uint64_t>;  // with the id of its queue

  struct Delivery {
    std::optional<MessageId> id;
    uint64_t queue_id = 0;
    LineFormat::Note note;
  };

  struct Arrival {
    std::optional<MessageId> id;
    std::string address;
    LineFormat::Note note;
  };

  struct Copies {
    uint64_t count = 0;
    std::string address;
    std::string user;
    LineFormat::Note note;
  };

  void record_arrival(const Event& event);
  void record_departure(const Event& event);
  void record_passage(const Event& event, Bytes text);
  void record_answer(const Event& event, Bytes text);
  void record_postponement(const Event& event);
  void record_relay(const Event& event);
  void record_duplicate(const Event& event);
  void record_fate(const Event& event, News news, bool standard);
  void write_duplicates();

  template <typename About>
  void write(const News& news, const About& about) {
    format_.write(writer_.next_line(), news, about, clock_.now());
  }

  const Clock& clock_;
  const Broker broker_;
  const bool own_events_;
  AddressFilter filter_;
  LineFormat format_;
  LogWriter writer_;
  std::vector<Delivery> deliveries_;                 // by Event::hold
  uint32_t last_answered_ = 0;                       // among those
  boost::unordered_flat_map<Copy, uint32_t> holds_;  // of those
  Arrival last_arrival_;                             // on the bus
  std::map<Copy, LineFormat::Note> at_adapters_;     // the latest of them
  std::map<MessageId, Copies> duplicates_;
  uint64_t further_duplicates_ = 0;
  Timer duplicates_timer_;
};

}  // namespace waybill::trace
