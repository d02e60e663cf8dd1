#include "bus/calls.hpp"

#include "base/encodings.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"

namespace waybill::bus {
namespace {

constexpr double longest_wait_s = 300;
constexpr size_t max_batch_size = 64 * mib;
constexpr size_t most_in_a_batch = 10'000;
// Larger batches are parsed on a worker.
constexpr size_t small_batch = 64 * kib;

// Any thread.
class BatchReader {
 public:
  BatchReader(const HttpEnvelope& envelope, const net::HttpRequest& request, size_t max_body_size)
      : envelope_(envelope), max_body_size_(max_body_size) {
    for (const auto& [name, value] : request.headers) {
      if (envelope.is_field(name)) {
        defaults_.emplace_back(name, from_header_value(value));
      }
    }
  }

  Result<std::vector<Posting>> read(Bytes text) const {
    const auto batch = parse_json(text);
    WAYBILL_TRY(batch);
    if (!batch->is_array()) {
      return fail(ErrorCode::malformed_request,
                  R"(a batch must be a list such as [{{"headers": {{...}}, "body": "..."}}])");
    }
    if (batch->get_array().size() > most_in_a_batch) {
      return fail(ErrorCode::too_large, "a batch may have {} messages", most_in_a_batch);
    }
    std::vector<Posting> postings;
    for (const json::value& item : batch->get_array()) {
      auto posting = read_item(item);
      if (!posting) {
        Error& error = posting.error();
        error.text = fmt::format("message {}: {}", postings.size() + 1, error.text);
        return std::unexpected(std::move(error));
      }
      postings.push_back(std::move(*posting));
    }
    return postings;
  }

 private:
  Result<Posting> read_item(const json::value& item) const {
    Form form(item);
    const HttpHeaders headers = read_headers(form);
    std::string body;
    if (form.has("body_base64")) {
      auto decoded = from_base64(form.text("body_base64"));
      if (!decoded || form.has("body")) {
        form.complain("body_base64", decoded ? "cannot go with 'body'" : "is not Base64");
      }
      body = std::move(decoded).value_or("");
    } else if (const json::value* text = form.find("body"); text != nullptr && !text->is_string()) {
      form.complain("body", "must be a text, even if it holds JSON, so that no digit changes");
    } else {
      body = form.text("body", "");
    }
    WAYBILL_TRY(form.finish(true));
    if (body.size() > max_body_size_) {
      return fail(ErrorCode::too_large, "the body is over {}; send it as a file",
                  format_size(max_body_size_));
    }
    auto properties = envelope_.properties_of(headers, HttpEnvelope::Encoded::no);
    WAYBILL_TRY(properties);
    return Posting{std::move(*properties), std::move(body)};
  }

  HttpHeaders read_headers(Form& form) const {
    HttpHeaders headers;
    const json::value* given = form.find("headers");
    if (given != nullptr && !given->is_object()) {
      form.complain("headers", "must be an object with named fields");
    } else if (given != nullptr) {
      for (const auto& [name, value] : given->get_object()) {
        if (value.is_string()) {
          headers.emplace_back(name, value.get_string());
        } else if (value.is_int64() || value.is_uint64() || value.is_bool()) {
          headers.emplace_back(name, serialize_json(value));
        } else if (!value.is_null()) {
          form.complain("headers", "must hold only texts and whole numbers");
        }
      }
    }
    const HttpHeaders own = headers;
    std::ranges::copy_if(defaults_, std::back_inserter(headers),
                         [&](const auto& header) { return !net::find_header(own, header.first); });
    return headers;
  }

  const HttpEnvelope& envelope_;
  const size_t max_body_size_;
  HttpHeaders defaults_;
};

}  // namespace

json::array catalogue_json(engine::Engine& engine) {
  json::array entries;
  for (const definitions::CatalogueEntry& entry : definitions::catalogue(engine)) {
    entries.push_back(describe_code(entry));
  }
  return entries;
}

void Calls::handle(const HttpCallRef& http) {
  admit(bus_, http, [this, http](const engine::Login& login) {
    if (const auto handled = dispatch(http, login); !handled) {
      refuse(bus_, *http, handled.error(), login.user->system);
    }
  });
}

Result<> Calls::dispatch(const HttpCallRef& http, const engine::Login& login) {
  const System* system = bus_.system_of(*login.user);
  if (system == nullptr) {
    return not_a_system(*login.user);
  }
  const net::HttpRequest& request = http->request();
  const auto is = [&](Bytes method, Bytes noun, size_t segments = 2) {
    return request.path.size() == segments && request.method == method && request.path[1] == noun;
  };
  if (is("POST", "messages")) {
    return send(http, login);
  }
  if (is("GET", "messages")) {
    return take(http, login);
  }
  if (is("POST", "receipts", 3)) {
    counters_.of(login.user).settle(http, request.path[2]);
  } else if (is("POST", "messages", 3) && request.path[2] == "batch") {
    read_body(bus_, http, max_batch_size, *system,
              [this, http, login] { read_batch(http, login); });
  } else if (is("GET", "errors")) {
    http->respond({200, serialize_json(catalogue_json(bus_.engine()))});
  } else if (is("GET", "health")) {
    http->respond(
        {200, serialize_json(json::object{{"status", "ok"}, {"system", system->address}})});
  } else {
    return fail(ErrorCode::not_found,
                "the bus has no such call; a message is sent by POST /bus/messages, taken by GET "
                "/bus/messages and settled by POST /bus/receipts/RECEIPT");
  }
  return {};
}

Counter* Calls::counter_for(const HttpCallRef& http, const engine::Login& login) {
  if (!login.is_valid(bus_.engine().context().clock.now()) ||
      bus_.system_of(*login.user) == nullptr) {
    refuse(bus_, *http, not_a_system(*login.user).error());
    return nullptr;
  }
  return &counters_.of(login.user);
}

Result<> Calls::send(const HttpCallRef& http, const engine::Login& login) {
  auto properties =
      bus_.http_envelope().properties_of(http->request().headers, HttpEnvelope::Encoded::yes);
  WAYBILL_TRY(properties);
  read_body(bus_, http, bus_.engine().context().settings.max_message_size,
            *bus_.system_of(*login.user),
            [this, http, login, properties = std::move(*properties)]() mutable {
              if (Counter* counter = counter_for(http, login)) {
                counter->send(http, {std::move(properties), std::move(http->request().body)});
              }
            });
  return {};
}

void Calls::read_batch(const HttpCallRef& http, const engine::Login& login) {
  const bool is_small = http->request().body.size() <= small_batch;
  auto read = [reader = BatchReader(bus_.http_envelope(), http->request(),
                                    bus_.engine().context().settings.max_message_size),
               text = std::move(http->request().body)] { return reader.read(text); };
  const auto send = [this, http, login](Result<std::vector<Posting>> postings) {
    if (!postings) {
      refuse(bus_, *http, postings.error(), login.user->system);
    } else if (Counter* counter = counter_for(http, login)) {
      counter->send_batch(http, std::move(*postings));
    }
  };
  is_small ? send(read()) : bus_.workers().run(Worker::compute, std::move(read), send);
}

Result<> Calls::take(const HttpCallRef& http, const engine::Login& login) {
  const auto& query = http->request().query;
  const auto given = query.find("wait");
  const auto wait = given != query.end() ? parse_number<double>(given->second) : 0;
  if (!wait || std::isnan(*wait) || *wait < 0) {
    return fail(ErrorCode::malformed_request, "wait must be a number of seconds");
  }
  counters_.of(login.user)
      .take(http, login, Duration(std::llround(std::min(*wait, longest_wait_s) * 1000)));
  return {};
}

}  // namespace waybill::bus
