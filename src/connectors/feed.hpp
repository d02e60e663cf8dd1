// One running source: its way into the bus, its cursor, its pace after failures, and its status.
// The engine's thread only.
#pragma once

#include "bus/sendings.hpp"
#include "connectors/source.hpp"

namespace waybill::connectors {

// The subject of each is "ADDRESS NAME".
inline constexpr Bytes failing_alert = "source-failing";
inline constexpr Bytes refused_alert = "source-refused";

inline constexpr Bytes cursor_prefix = "cursor:";

class Feed final : Inlet, engine::Client::Connection {
 public:
  // `definition` is an item of the system's `sources`. It sets `has_worked` whenever it has given
  // the engine work. A `source` takes the place of its kind's.
  Feed(bus::Bus& bus, const Settings& local, Bytes system, json::object definition,
       bool& has_worked, std::unique_ptr<Source> source = nullptr);
  ~Feed() override;

  const json::object& definition() const { return definition_; }
  const std::string& subject() const { return subject_; }
  const std::string& cursor_key() const { return cursor_key_; }
  json::object describe() const;
  Inlet& inlet() { return *this; }

 private:
  using Done = std::function<void(const Sent&)>;

  void send(Item item, Done done) override;
  size_t most_bytes() const override { return context_.settings.max_message_size; }
  std::string cursor() const override { return std::string(context_.ledger.find(cursor_key_)); }
  void set_cursor(Bytes cursor) override;
  void poll_in(Duration delay) override { poll_timer_.start_within(delay); }
  void succeeded() override;
  void failed(std::string cause) override;

  void resume() override { resume_timer_.start_within(0ms); }
  void synced() override {}
  void burst_ended() override {}

  void poll();
  bool is_open();
  Result<> check_open();
  std::optional<Duration> wait_out(const Error& error);
  void note_wait(const Error& error);
  Sent refuse(Error error, const bus::Posting* to_park);
  void answer(Sent sent, Done done);

  struct Trouble {
    std::string cause;
    Time since;
    Duration began;
    uint32_t count = 0;
  };

  bus::Bus& bus_;
  engine::Context& context_;
  const json::object definition_;
  const Kind& kind_;
  const std::string system_;
  const std::string subject_;
  const std::string cursor_key_;
  bool& has_worked_;
  engine::Client client_;
  bus::Sendings sendings_;

  std::optional<Trouble> failure_;
  std::optional<Trouble> wait_;
  std::optional<Time> last_success_;
  uint64_t sent_ = 0;
  uint64_t refused_ = 0;
  std::string last_refusal_;

  Timer poll_timer_;
  Timer resume_timer_;
  std::shared_ptr<Source> source_;
};

}  // namespace waybill::connectors
