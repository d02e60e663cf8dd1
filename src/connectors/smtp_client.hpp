// Hands letters to one mail server, by SMTP (RFC 5321). It keeps a connection for the next letter,
// and opens another whenever all are busy. It needs no bus. The event loop's thread only.
#pragma once

#include "connectors/letter.hpp"
#include "definitions/server.hpp"
#include "net/loop.hpp"

namespace waybill::connectors {

using definitions::smtp_scheme;

class SmtpClient {
 public:
  struct Failure {
    enum class Is : uint8_t {
      unreachable,  // for any letter, as with a refused login
      timed_out,    // the server may have it
      deferred,     // 4xx: nobody has got it
      rejected,     // 5xx: if that was for some recipients only, the others have got it
    };

    Is is = Is::unreachable;
    std::string words;  // fit to show
  };
  using Done = std::function<void(std::optional<Failure>)>;

  // With `wants_starttls`, a server that is not secure from the start must offer it. Without TLS,
  // a login goes to no address but loopback.
  SmtpClient(net::Loop& loop, definitions::Server server, bool wants_starttls);
  ~SmtpClient();

  // `done` is called once and later, and never after this is destroyed. It may send.
  void send(const Letter& letter, Done done);

 private:
  class Session;

  net::Loop& loop_;
  const definitions::Server server_;
  const bool wants_starttls_;
  std::vector<std::unique_ptr<Session>> sessions_;
};

}  // namespace waybill::connectors
