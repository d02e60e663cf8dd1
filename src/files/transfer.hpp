// A file's bytes on their way from a client, or to one. The engine's thread only.
#pragma once

#include "bus/answers.hpp"
#include "files/depot.hpp"

namespace waybill::files {

// A request's body, unless a subclass has the bytes from elsewhere.
class Inflow {
 public:
  Inflow(Depot& depot, bus::HttpCallRef http, std::optional<uint64_t> limit);
  virtual ~Inflow() = default;

  // Zero if it comes in chunks.
  virtual uint64_t declared_size() const { return http_->request().declared_size.value_or(0); }
  Result<> check_size() const;
  virtual bool is_over() const;

  // A draft with the next `most` bytes, or all that are left. `see` gets each piece, on the worker.
  virtual Task<Draft> take(uint64_t most, bool is_to_stay, const std::function<void(Bytes)>& see);

 private:
  struct Pipe;

  void open();
  Task<> fill(Draft& draft, uint64_t most, const std::function<void(Bytes)>& see);

  Depot& depot_;
  const bus::HttpCallRef http_;
  const uint64_t limit_;
  uint64_t taken_ = 0;
  std::shared_ptr<Pipe> pipe_;
};

// An answer's body, which is written with HttpCall::write().
class Outflow {
 public:
  // It sends the head.
  Outflow(Clock& clock, net::HttpCall& http, const net::HttpResponse& head, uint64_t size);

  // Before each write. False once the client has gone, or wants no body.
  Task<bool> wait_for_room();

 private:
  struct Tap;

  std::shared_ptr<Tap> tap_;
};

// What to answer a GET or a HEAD with, by its conditions and its range.
struct Portion {
  net::HttpResponse head;
  uint64_t start = 0;
  std::optional<uint64_t> size;  // nothing if the head is all
};

Portion portion_for(const net::HttpRequest& request, const File& file);
// The value of a Content-Disposition header.
std::string disposition_of(const File& file);

// It closes the content afterwards. It fails only once the head is out.
Task<> send_portion(Depot& depot, net::HttpCall& http, const Portion& portion,
                    storage::Descriptor& content);

}  // namespace waybill::files
