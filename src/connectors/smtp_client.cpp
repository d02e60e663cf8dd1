#include "connectors/smtp_client.hpp"

#include <ranges>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "base/encodings.hpp"
#include "base/text.hpp"
#include "bus/answer_text.hpp"
#include "connectors/line.hpp"

namespace waybill::connectors {
namespace {

using Fate = SmtpClient::Failure::Is;

constexpr Duration idle_time = 10s;
constexpr size_t longest_reply = 64 * kib;

struct Reply {
  bool is_good() const { return code / 100 == 2; }
  std::string words() const { return fmt::format("{} {}", code, boost::join(lines, " ")); }

  unsigned code = 0;
  std::vector<std::string> lines;
};

// Returns its size, or zero while it is not all there.
Result<size_t> read_reply(Bytes bytes, Reply& reply) {
  for (size_t at = 0, end = 0; (end = bytes.find('\n', at)) != Bytes::npos; at = end + 1) {
    Bytes line = bytes.substr(at, end - at);
    line.remove_suffix(line.ends_with('\r') ? 1 : 0);
    reply.code = parse_number<unsigned>(line.substr(0, 3)).value_or(0);
    if (reply.code < 200 || reply.code > 599) {
      return fail(Errc::malformed, "does not speak SMTP");
    }
    reply.lines.emplace_back(line.substr(std::min<size_t>(4, line.size())));
    if (line.size() == 3 || line[3] != '-') {
      return end + 1;
    }
  }
  return bytes.size() < longest_reply ? Result<size_t>(0)
                                      : fail(Errc::malformed, "sends a reply without an end");
}

// The parameters of an extension in the reply to EHLO, with a space before and after each.
std::optional<std::string> find_extension(const Reply& reply, Bytes name) {
  for (const std::string& line : reply.lines | std::views::drop(1)) {
    std::string words = boost::to_upper_copy(line, std::locale::classic()) + ' ';
    std::ranges::replace(words, '=', ' ');  // "AUTH=LOGIN" is older than the standard
    if (words.starts_with(name) && words[name.size()] == ' ') {
      return words.substr(name.size());
    }
  }
  return std::nullopt;
}

}  // namespace

class SmtpClient::Session final : Line {
 public:
  explicit Session(const SmtpClient& client)
      : Line(client.loop_, client.server_),
        wants_starttls_(client.wants_starttls_),
        timer_(clock(), [this] { expire(); }) {}
  ~Session() override { quit(); }

  bool is_busy() const { return job_.has_value(); }
  bool is_open() const { return stream() != nullptr; }

  void send(const Letter& letter, Done done) {
    job_ = {letter.from.address, {}, write_letter(letter), std::move(done)};
    boost::replace_all(job_->text, "\n.", "\n..");
    std::ranges::transform(letter.to, std::back_inserter(job_->to), &Mailbox::address);
    is_reused_ = is_open();
    is_reused_ ? begin_letter() : connect();
  }

 private:
  using Step = void (Session::*)(const Reply&);

  struct Job {
    std::string from;
    std::vector<std::string> to;
    std::string text;
    Done done;
    size_t asked = 0;                   // of the recipients
    std::vector<std::string> refusals;  // of recipients
  };

  void connect() {
    is_reused_ = false;
    step_ = &Session::hear_greeting;
    timer_.start(server().timeout);
    dial();
  }

  void say(Bytes command, Step next) {
    output().append(command);
    output().append("\r\n");
    step_ = next;
    timer_.start(server().timeout);
  }

  void quit() {
    if (!is_busy()) {
      output().append("QUIT\r\n");
    }
    hang_up();
    timer_.stop();
  }

  void opened() override {
    if (step_ == &Session::hear_starttls) {
      greet();
    }
  }

  size_t receive(Bytes bytes) override {
    Reply reply;
    const auto size = read_reply(bytes, reply);
    if (size == 0) {
      return 0;
    }
    if (!size) {
      ended(fmt::format("{} {}", name(), size.error().text));
    } else if (!is_busy()) {
      hang_up();
    } else if (reply.code == 421 && step_ != &Session::hear_sender) {
      give_up("to go on", reply);
    } else {
      (this->*step_)(reply);
    }
    // One command is out at a time, so whatever follows its reply answers nothing.
    return bytes.size();
  }

  void ended(std::string cause) override {
    hang_up();
    if (is_busy() && is_reused_ && step_ == &Session::hear_sender) {
      connect();
    } else if (is_busy()) {
      finish(step_ == &Session::hear_end ? Fate::timed_out : Fate::unreachable, std::move(cause));
    }
  }

  void stop() override { quit(); }

  void expire() {
    if (is_busy()) {
      is_reused_ = false;
      ended(fmt::format("{} did not answer within {} ms", name(), server().timeout.count()));
    } else {
      quit();
    }
  }

  // The next letter gets a new connection, whatever state this one is in.
  void finish(Fate is, std::string words) {
    const Done done = std::exchange(job_, std::nullopt)->done;
    quit();
    const std::string& password = server().password;
    done(Failure{
        is, bus::fit_to_show(std::move(words), {password, to_base64(password), plain_login()})});
  }

  void give_up(Bytes what, const Reply& reply) {
    finish(Fate::unreachable, fmt::format("{} refused {}: {}", name(), what, reply.words()));
  }

  // 530 asks for a login or for TLS.
  void refuse(Bytes what, const Reply& reply) {
    if (reply.code == 530) {
      give_up(what, reply);
    } else {
      finish(reply.code >= 500 ? Fate::rejected : Fate::deferred,
             fmt::format("{} was refused: {}", what, reply.words()));
    }
  }

  std::string own_name() const {
    const std::string host = stream()->local().host;
    return fmt::format("[{}{}]", host.contains(':') ? "IPv6:" : "", host);
  }

  void greet() { say("EHLO " + own_name(), &Session::hear_extensions); }

  void hear_greeting(const Reply& reply) {
    reply.is_good() ? greet() : give_up("the connection", reply);
  }

  void hear_extensions(const Reply& reply) {
    const bool needs_tls = wants_starttls_ && stream()->tls() == nullptr;
    takes_size_ = reply.is_good() && find_extension(reply, "SIZE");
    if (reply.code >= 500 && !needs_tls && server().user.empty()) {
      say("HELO " + own_name(), &Session::hear_old_greeting);
    } else if (!reply.is_good()) {
      give_up("EHLO", reply);
    } else if (needs_tls && !find_extension(reply, "STARTTLS")) {
      finish(Fate::unreachable, name() + " does not offer STARTTLS");
    } else if (needs_tls) {
      say("STARTTLS", &Session::hear_starttls);
    } else if (server().user.empty()) {
      begin_letter();
    } else {
      log_in(find_extension(reply, "AUTH").value_or(""));
    }
  }

  void hear_old_greeting(const Reply& reply) {
    reply.is_good() ? begin_letter() : give_up("HELO", reply);
  }

  void hear_starttls(const Reply& reply) {
    reply.is_good() ? start_tls() : give_up("STARTTLS", reply);
  }

  std::string plain_login() const {
    return to_base64(fmt::format("{0}{1}{0}{2}", '\0', server().user, server().password));
  }

  void log_in(Bytes mechanisms) {
    prompts_left_.clear();
    if (stream()->tls() == nullptr && !stream()->peer().is_loopback()) {
      finish(Fate::unreachable, "a password is not sent to another machine without TLS");
    } else if (mechanisms.contains(" PLAIN ")) {
      say("AUTH PLAIN " + plain_login(), &Session::hear_login);
    } else if (mechanisms.contains(" LOGIN ")) {
      prompts_left_ = {server().password, server().user};
      say("AUTH LOGIN", &Session::hear_login);
    } else {
      finish(Fate::unreachable, name() + " offers neither AUTH PLAIN nor AUTH LOGIN");
    }
  }

  void hear_login(const Reply& reply) {
    if (reply.code == 334 && !prompts_left_.empty()) {
      say(to_base64(prompts_left_.back()), &Session::hear_login);
      prompts_left_.pop_back();
    } else {
      reply.is_good() ? begin_letter() : give_up("the login", reply);
    }
  }

  void begin_letter() {
    const std::string size = takes_size_ ? fmt::format(" SIZE={}", job_->text.size()) : "";
    say(fmt::format("MAIL FROM:<{}>{}", job_->from, size), &Session::hear_sender);
  }

  // Only the size tells one letter's MAIL from another's.
  void hear_sender(const Reply& reply) {
    if (reply.is_good()) {
      ask_for_recipient();
    } else if (is_reused_) {
      connect();  // it may allow only so many letters a connection
    } else if ((reply.code < 500 && reply.code != 421) || reply.code == 552) {
      refuse("the letter", reply);
    } else {
      give_up("the sender", reply);
    }
  }

  void ask_for_recipient() {
    if (job_->asked < job_->to.size()) {
      say(fmt::format("RCPT TO:<{}>", job_->to[job_->asked++]), &Session::hear_recipient);
    } else if (job_->refusals.size() < job_->to.size()) {
      say("DATA", &Session::hear_go_ahead);
    } else {
      finish(Fate::rejected, boost::join(job_->refusals, "; "));
    }
  }

  // A retry goes to all, so after a 4xx for one the others must not get it yet.
  void hear_recipient(const Reply& reply) {
    const std::string& address = job_->to[job_->asked - 1];
    if (!reply.is_good() && (reply.code < 500 || reply.code == 530)) {
      refuse(address, reply);
      return;
    }
    if (!reply.is_good()) {
      job_->refusals.push_back(fmt::format("{} was refused: {}", address, reply.words()));
    }
    ask_for_recipient();
  }

  void hear_go_ahead(const Reply& reply) {
    if (reply.code == 354) {
      output().append(std::exchange(job_->text, {}));
      say(".", &Session::hear_end);
    } else {
      refuse("the letter", reply);
    }
  }

  void hear_end(const Reply& reply) {
    if (!reply.is_good()) {
      refuse("the letter", reply);
    } else if (!job_->refusals.empty()) {
      finish(Fate::rejected, "the others have it, but " + boost::join(job_->refusals, "; "));
    } else {
      timer_.start(idle_time);
      std::exchange(job_, std::nullopt)->done(std::nullopt);
    }
  }

  const bool wants_starttls_;
  std::optional<Job> job_;
  Step step_ = nullptr;  // what hears the next reply
  bool is_reused_ = false;
  bool takes_size_ = false;
  std::vector<Bytes> prompts_left_;  // answers to AUTH LOGIN, the next one last
  Timer timer_;
};

SmtpClient::SmtpClient(net::Loop& loop, definitions::Server server, bool wants_starttls)
    : loop_(loop), server_(std::move(server)), wants_starttls_(wants_starttls) {}

SmtpClient::~SmtpClient() = default;

void SmtpClient::send(const Letter& letter, Done done) {
  const auto best = std::ranges::min_element(
      sessions_, {}, [](const auto& one) { return std::pair(one->is_busy(), !one->is_open()); });
  const bool is_free = best != sessions_.end() && !(*best)->is_busy();
  Session& session = is_free ? **best : *sessions_.emplace_back(std::make_unique<Session>(*this));
  session.send(letter, std::move(done));
}

}  // namespace waybill::connectors
