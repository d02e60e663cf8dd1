// A step of a route that needs nothing but its document: convert, map, xslt, filter, split or
// validate. None reaches a file or the network. A step is made on one thread, and may then be
// applied on several at once.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <boost/json/value.hpp>

#include "message/error_code.hpp"
#include "message/field_table.hpp"

namespace waybill::transform {

struct Document {
  std::string body;
  std::string content_type;  // as it was declared, which may be nothing or nonsense
};

struct Limits {
  size_t max_size = 64 * mib;  // of all that a step makes of one document
  size_t max_parts = 100'000;
};

class Step {
 public:
  virtual ~Step() = default;

  // Appends what becomes of the document: nothing if it is filtered out, several if it is split.
  // `envelope` has the message's headers. An error has a catalogue code, and its text names the
  // line where there is one.
  virtual Result<> apply(Document document, Table envelope, const Limits& limits,
                         std::vector<Document>& made) const = 0;
};

// "convert", and so on.
std::span<const Bytes> step_names();
// From what a route says under that name. An error's `field` points into `definition`.
Result<std::shared_ptr<const Step>> make_step(Bytes name, const boost::json::value& definition);

}  // namespace waybill::transform
