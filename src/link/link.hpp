// One connection between an adapter and its hub, at either end. It sends the messages of one queue,
// takes the other end's, and carries the frames of whatever else is attached. The engine's thread
// only.
#pragma once

#include <boost/json/object.hpp>

#include "engine/engine.hpp"
#include "engine/session.hpp"
#include "link/outlet.hpp"
#include "link/parcel.hpp"
#include "link/sequences.hpp"
#include "net/stream.hpp"

namespace waybill::link {

class Link;
class Receiver;
class Sender;

// What the hub or the adapter does with a link. It must outlive the link, or detach().
class Side {
 public:
  enum class Taken : uint8_t {
    stored,  // or is a copy that needs no storing
    wait,    // it comes again after Link::resume()
    hold,    // it and those behind it go back to their queue, until may_take() says otherwise
  };

  virtual ~Side() = default;

  // Those that are JSON.
  virtual Result<> hear(Link& link, Frame type, const boost::json::object& said) = 0;
  // The disk has room, and the journal's batch stays open. An error ends the link.
  virtual Result<Taken> take(Link& link, const Parcel& parcel) = 0;
  virtual bool may_take() = 0;
  // The annotations that go along with a message.
  virtual TableWriter annotations_for(const Message& message, MessageId id) = 0;
  // Whether it is the hub's, whose journeys go on at the other end.
  virtual bool is_hub() const = 0;
  // The link is closing, and calls no more. Its attachments are gone.
  virtual void ended(const std::string& why) = 0;

  Remnant remnant;  // it passes from one link to the next
};

// Something with frames of its own, which lasts as long as one link.
class Attachment {
 public:
  virtual ~Attachment() = default;

  // False: the frame comes again after Link::resume(), and nothing else is read meanwhile. An error
  // ends the link.
  virtual Result<bool> take(Bytes payload) = 0;
  // The link has room for more.
  virtual void fill() {}
  // Whether a message may be sent now. If not, none is until Link::resume(). It is called from
  // inside the engine, and must not call that.
  virtual bool may_send(const Properties& /*properties*/) { return true; }
};

class Link final : public net::Protocol, engine::Client::Connection {
 public:
  struct Terms {
    engine::Engine& engine;
    Side& side;
    const Runs& runs;
    engine::Login login;
    std::string peer;  // whose sequence numbers these are
  };

  Link(net::Stream& stream, const Terms& terms);
  ~Link() override;

  // Once the two have agreed: it sends from this queue, and takes messages. While somebody
  // else has messages of the queue, it only takes.
  void start(engine::Queue& queue);
  void attach(Frame type, std::unique_ptr<Attachment> attachment);

  void send(Frame type, Bytes payload = {});
  void send(Frame type, const boost::json::object& said);
  // A sender of much should wait for Attachment::fill() while this is false.
  bool has_room() const;
  // Whatever had to wait is tried again, in a moment.
  void resume() override;
  // Tells the other end why. Neither the side nor an attachment is destroyed inside this call.
  void close(const std::string& why, Parting parting = Parting::other);
  // The same, and the side hears nothing more.
  void detach(const std::string& why);

  engine::Client& client() { return client_; }
  // For what the side publishes.
  engine::Session& session();
  const net::Stream& stream() const { return stream_; }
  // How far the other end's clock is ahead.
  Duration skew() const { return skew_; }
  void guess_skew(Time peer_now) { skew_ = peer_now - client_.context().clock.now(); }
  Duration round_trip() const { return round_trip_; }
  Duration silence() const { return client_.context().clock.uptime() - heard_at_; }
  bool has_peer_stopped() const { return has_peer_stopped_; }

  size_t receive(Bytes bytes) override;
  size_t appetite() const override { return 64 * kib; }
  bool sent() override;
  void stop() override { close("it is stopping", Parting::stopping); }

 private:
  friend class Receiver;
  friend class Sender;

  void synced() override;
  void burst_ended() override;
  void expel(const Error& why) override;

  Result<bool> take(Frame type, Bytes payload);
  Result<> take_pong(Bytes payload);
  void write(Bytes frames, bool is_bulk);
  void go_on();
  void beat();
  void keep_remnant();
  void wind_up();

  net::Stream& stream_;
  Side* side_;
  const Runs& runs_;
  const std::string peer_;
  engine::Client client_;
  Outlet outlet_;
  Unpacker unpacker_;
  std::unique_ptr<Sender> sender_;
  std::unique_ptr<Receiver> receiver_;
  std::array<std::unique_ptr<Attachment>, frame_count> attachments_;
  Timer resume_timer_;
  Timer beat_timer_;
  Duration heard_at_;
  Duration bulk_until_{};
  Duration skew_{};
  Duration round_trip_{};
  Duration best_round_trip_ = 1h;
  std::optional<std::string> ending_;
  bool has_peer_stopped_ = false;
  bool is_waiting_ = false;  // with a frame that could not be taken
};

}  // namespace waybill::link
