// PostgreSQL: an outbox table as a source, and a statement as a recipient. Each connection has a
// thread of its own.
#include <fcntl.h>

#include "base/text.hpp"
#include "connectors/outbox.hpp"
#include "definitions/pem.hpp"
#include "net/readiness.hpp"
#include "net/side_thread.hpp"
#include "transform/formats.hpp"
#include "transform/json_text.hpp"

namespace waybill::connectors {
namespace {

using definitions::read_span;
using definitions::spelling;
using Is = bus::Verdict::Is;
using Parameter = Database::Parameter;

constexpr Bytes path_start = "body/";
constexpr size_t most_parameters = 1000;

// libpq would take a text to end at a zero.
std::string read_text(Form& form, Bytes key, std::optional<Bytes> fallback = {}) {
  std::string text = form.text(key, fallback);
  if (text.contains('\0') || (text.empty() && fallback != "")) {
    form.complain(key, "is empty, or has a zero byte");
  }
  return text;
}

json::object read_connection(Form& form) {
  const Bytes mode_key = spelling(form, "ssl-mode", "ssl_mode");
  const std::string authorities = read_text(form, "ca", "");
  json::object settings{
      {"host", read_text(form, "host")},
      {"port", form.integer("port", 5432)},
      {"database", read_text(form, "database")},
      {"user", read_text(form, "user")},
      {"ssl_mode", form.text(mode_key, authorities.empty() ? "prefer" : "verify-full")},
      {"ca", authorities},
      {"timeout", read_span(form, "timeout", "2m", 24h)}};
  if (const int64_t port = settings.at("port").as_int64(); port < 1 || port > UINT16_MAX) {
    form.complain("port", "must be from 1 to 65535");
  }
  const Bytes mode = text_at(settings, "ssl_mode");
  const bool verifies = mode == "verify-ca" || mode == "verify-full";
  if (verifies && authorities.empty()) {
    form.complain(mode_key, "needs a 'ca'");
  } else if (!verifies && mode != "disable" && mode != "prefer" && mode != "require") {
    form.complain(mode_key, "must be disable, prefer, require, verify-ca or verify-full");
  }
  if (!authorities.empty()) {
    form.check("ca", definitions::check_certificates(authorities));
  }
  if (form.has("password")) {
    settings["password"] = read_text(form, "password", "");
  }
  return settings;
}

Database::Address address_in(const json::object& settings) {
  const auto text = [&](Bytes key) { return std::string(text_at(settings, key)); };
  return {{{"host", text("host")},
           {"port", serialize_json(settings.at("port"))},
           {"dbname", text("database")},
           {"user", text("user")},
           {"password", text("password")},
           {"sslmode", text("ssl_mode")}},
          text("ca"),
          span_at(settings, "timeout"),
          settings.contains("listen") && !text("listen").empty()
              ? "LISTEN " + quoted_name(text("listen"))
              : ""};
}

Result<> check_field_name(Bytes name) {
  if (name.empty() ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != Bytes::npos) {
    return fail(Errc::malformed, "'{}' is not the name of an envelope field, such as data-type",
                escape_controls(name));
  }
  return {};
}

Result<> check_parameter(Bytes name) {
  if (name.starts_with(path_start)) {
    WAYBILL_TRY(transform::Path::parse(name.substr(path_start.size())));
    return {};
  }
  return check_field_name(name);
}

json::object read_database_recipient(Form& form) {
  json::object settings = read_connection(form);
  settings["statement"] = read_text(form, "statement");
  settings["parameters"] = definitions::read_list(form, "parameters", check_parameter);
  if (settings["parameters"].as_array().size() > most_parameters) {
    form.complain("parameters", fmt::format("must be at most {}", most_parameters));
  }
  definitions::read_pace(form, settings);
  return settings;
}

json::object read_database_source(Form& form) {
  json::object settings = read_connection(form);
  settings["table"] = read_text(form, "table");
  settings["key"] = read_text(form, "key", "id");
  settings["body"] = read_text(form, "body", "body");
  for (const Bytes key : {"mark", "error", "listen"}) {
    settings[key] = read_text(form, key, "");
  }
  settings["poll_every"] = read_span(form, spelling(form, "poll-every", "poll_every"), "1s", 24h);
  json::object& columns = settings["columns"].emplace_object();
  if (const json::value* given = form.find("columns"); given != nullptr && !given->is_object()) {
    form.complain("columns", "must name a column for each field, as in {data-type: kind}");
  } else if (given != nullptr) {
    Form names(*given);
    for (const auto& one : given->get_object()) {
      names.check(one.key(), check_field_name(one.key()));
      columns[one.key()] = read_text(names, one.key());
    }
    if (const auto read = names.finish(false); !read) {
      definitions::take_within(form, "columns", read.error());
    }
  }
  return settings;
}

// Gives a message's values for a statement's parameters. The body is read once, if at all.
class Values {
 public:
  Values(const Fields& fields, const std::string& body)
      : fields_(fields), document_{body, std::string(field(fields, "content-type"))} {}

  Result<Parameter> find(Bytes name) {
    if (name == "body-bytes") {
      return Parameter{document_.body, true};
    }
    if (name == "body") {
      auto text = transform::text_of(document_, {});
      WAYBILL_TRY(text);
      return Parameter{std::move(*text)};
    }
    if (name.starts_with(path_start)) {
      return find_in_body(transform::Path::parse(name.substr(path_start.size())).value());
    }
    const Bytes value = field(fields_, name);
    return value.empty() ? Parameter() : Parameter{std::string(value)};
  }

 private:
  Result<Parameter> find_in_body(const transform::Path& path) {
    if (!opened_) {
      const json::value nothing = json::object();
      transform::Options options(nothing);
      const transform::Input input(options);
      auto opened = input.open(document_);
      WAYBILL_TRY(opened);
      auto top = input.read(**opened);
      WAYBILL_TRY(top);
      opened_ = std::move(*opened);
      top_ = *top;
    }
    std::vector<const transform::Node*> found;
    const bool is_xml = opened_->format == transform::Format::xml;
    path.find(*top_, opened_->format, found);
    if (found.size() > 1) {
      return fail(Errc::malformed, "it finds {} values", found.size());
    }
    if (found.empty() || found.front()->is_null()) {
      return Parameter();
    }
    const transform::Node& node = is_xml ? without_attributes(*found.front()) : *found.front();
    std::string text(node.text());
    if (!node.is_scalar()) {
      WAYBILL_TRY(write_json(node, transform::Limits().max_size, text));
    }
    return Parameter{std::move(text)};
  }

  const Fields& fields_;
  const transform::Document document_;
  std::unique_ptr<transform::Input::Opened> opened_;
  const transform::Node* top_ = nullptr;
};

bus::Verdict judge(const Database::Failure& failure) {
  using Failure = Database::Failure;
  const auto is_among = [&](std::initializer_list<Bytes> starts) {
    return std::ranges::any_of(starts, [&](Bytes one) { return failure.state.starts_with(one); });
  };
  if (failure.is == Failure::Is::broken || is_among({"57014"})) {
    return failed(Is::timed_out, failure.text);
  }
  // A row that a security policy forbids has the code of a missing right.
  if (is_among({"21", "22", "23", "27", "44", "54", "P0"}) ||
      failure.function == "ExecWithCheckOptions") {
    // The row that a foreign key wants may still be on its way.
    return failed(Is::refused, failure.text, is_among({"23503"}));
  }
  // What is wrong with the statement or the server is the same for any message.
  if (failure.is == Failure::Is::unreachable ||
      is_among({"08", "0A", "25", "28", "3D", "3F", "42", "53", "57", "58", "F0"})) {
    return failed(Is::unreachable, failure.text);
  }
  return failed(Is::refused, failure.text, true);
}

struct Statement {
  bus::Verdict run(Database& database, const Fields& fields, const std::string& body) const {
    Values values(fields, body);
    std::vector<Parameter> given;
    for (const std::string& name : parameters) {
      auto value = values.find(name);
      if (value && !value->is_binary && value->value && value->value->contains('\0')) {
        value = fail(Errc::malformed, "PostgreSQL takes no zero byte in a text");
      }
      if (!value) {
        return failed(Is::refused, fmt::format("the parameter '{}': {}", name, value.error().text),
                      false);
      }
      given.push_back(std::move(*value));
    }
    const auto done = database.run(text, given);
    return done ? bus::Verdict() : judge(done.error());
  }

  std::string text;
  std::vector<std::string> parameters;
};

class StatementRecipient final : public bus::Recipient {
 public:
  explicit StatementRecipient(const Site& site)
      : bus_(site.bus),
        address_(address_in(site.settings)),
        statement_(new Statement{std::string(text_at(site.settings, "statement")),
                                 texts_at(site.settings, "parameters")}) {}

  void deliver(const Message& message, MessageId /*id*/, Done done) override {
    const auto idle = std::ranges::find(lanes_, false, &Lane::is_busy);
    Lane& lane = idle != lanes_.end() ? *idle : lanes_.emplace_back(bus_.loop(), address_);
    lane.is_busy = true;
    lane.thread.run(
        [statement = statement_, database = lane.database, fields = fields_of(bus_, message),
         body = std::string(message.body)] { return statement->run(*database, fields, body); },
        [&lane, done = std::move(done)](bus::Verdict verdict) {
          lane.is_busy = false;
          done(std::move(verdict));
        });
  }

 private:
  struct Lane {
    Lane(net::Loop& loop, const Database::Address& address)
        : database(std::make_shared<Database>(address)), thread(loop, "postgresql") {}

    std::shared_ptr<Database> database;
    net::SideThread thread;
    bool is_busy = false;
  };

  bus::Bus& bus_;
  const Database::Address address_;
  const std::shared_ptr<const Statement> statement_;
  std::list<Lane> lanes_;  // as many as there have been deliveries at once
};

class OutboxSource final : public Source {
 public:
  OutboxSource(const Site& site, Inlet& inlet)
      : loop_(site.bus.loop()),
        inlet_(inlet),
        interval_(span_at(site.settings, "poll_every")),
        listens_(site.settings.at("listen") != ""),
        outbox_(
            std::make_shared<Outbox>(address_in(site.settings), site.settings, inlet.most_bytes())),
        thread_(loop_, "postgresql") {}

  void poll() override {
    if (!std::exchange(is_busy_, true)) {
      notifications_.reset();
      exchange();
    }
  }

 private:
  void exchange() {
    thread_.run(
        [outbox = outbox_, rows = std::exchange(rows_, {})]() mutable {
          return outbox->exchange(std::move(rows));
        },
        [this](Outbox::Batch batch) { take(std::move(batch)); });
  }

  void take(Outbox::Batch batch) {
    // A trigger or a security policy can make a DELETE do nothing, and say nothing.
    std::string first =
        batch.rows.empty() ? "" : batch.rows[0].key + " " + batch.rows[0].transaction;
    if (!first.empty() && first == last_first_) {
      batch.trouble = "a row that has been sent is still there after it was deleted or marked";
      batch.rows.clear();
    }
    if (!first.empty()) {
      last_first_ = std::move(first);
    }
    is_busy_ = !batch.rows.empty();
    if (!batch.trouble.empty()) {
      inlet_.failed(std::move(batch.trouble));
      return;
    }
    inlet_.succeeded();
    rows_ = std::move(batch.rows);
    if (rows_.empty()) {
      rest(batch);
    }
    for (Outbox::Row& row : rows_) {
      inlet_.send(std::move(row.item), [this, &row](const Sent& sent) {
        if (sent.refusal && !sent.is_parked) {
          row.refusal = name_of(sent.refusal->catalogued) + ": " + sent.refusal->text;
        }
        if (&row == &rows_.back()) {
          exchange();
        }
      });
    }
  }

  void rest(const Outbox::Batch& batch) {
    inlet_.poll_in(batch.was_notified ? 0ms : interval_);
    if (const int copy = listens_ ? fcntl(batch.socket, F_DUPFD_CLOEXEC, 0) : -1; copy >= 0) {
      notifications_.emplace(loop_, copy).when_readable([this] { inlet_.poll_in(0ms); });
    }
  }

  net::Loop& loop_;
  Inlet& inlet_;
  const Duration interval_;
  const bool listens_;
  const std::shared_ptr<Outbox> outbox_;
  std::vector<Outbox::Row> rows_;
  std::string last_first_;
  bool is_busy_ = false;
  std::optional<net::Readiness> notifications_;  // while the thread rests
  net::SideThread thread_;
};

}  // namespace

const Kind& postgresql() {
  static const Kind kind{
      .name = "postgresql",
      .read_recipient = read_database_recipient,
      .make_recipient = [](const Site& site) -> std::unique_ptr<bus::Recipient> {
        return std::make_unique<StatementRecipient>(site);
      },
      .read_source = read_database_source,
      .make_source = [](const Site& site, Inlet& inlet) -> std::unique_ptr<Source> {
        return std::make_unique<OutboxSource>(site, inlet);
      },
      .secrets = {"password"},
      .address_keys = {"host", "port", "user", "ssl_mode", "ca"}};
  return kind;
}

}  // namespace waybill::connectors
