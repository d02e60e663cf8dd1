#include "engine/matcher.hpp"

#include "engine/headers_matcher.hpp"
#include "engine/topic_matcher.hpp"

namespace waybill::engine {
namespace {

class FanoutMatcher : public Matcher {
 public:
  void add(Binding& binding) override { bindings_.push_back(binding); }
  void remove(Binding& binding) override { binding.Link<Routed>::unlink(); }
  void match(const Publication& publication, Matches& matches) override {
    admit(bindings_, publication, matches);
  }

 private:
  List<Binding, Routed> bindings_;
};

class DirectMatcher : public Matcher {
 public:
  void add(Binding& binding) override { bindings_[binding.key].push_back(binding); }

  void remove(Binding& binding) override {
    binding.Link<Routed>::unlink();
    if (bindings_.at(binding.key).empty()) {
      bindings_.erase(binding.key);
    }
  }

  void match(const Publication& publication, Matches& matches) override {
    publication.for_each_key([&](Bytes key) {
      if (const auto found = bindings_.find(key); found != bindings_.end()) {
        admit(found->second, publication, matches);
      }
    });
  }

 private:
  TextMap<List<Binding, Routed>> bindings_;
};

}  // namespace

bool Matcher::passes(const Binding& binding, const Publication& publication) {
  const Field& barred = binding.not_from;
  if (barred.is_text() ? !barred.value.empty() && barred.value == publication.client_name
                       : barred.integer() == static_cast<int64_t>(publication.client_key)) {
    return false;
  }
  has_selected_ |= !binding.selector.is_blank();
  return binding.selector.matches(publication.message(), publication.properties());
}

std::unique_ptr<Matcher> make_matcher(Bytes type) {
  if (type == "direct") {
    return std::make_unique<DirectMatcher>();
  }
  if (type == "fanout") {
    return std::make_unique<FanoutMatcher>();
  }
  if (type == "topic") {
    return std::make_unique<TopicMatcher>();
  }
  return type == "headers" ? std::make_unique<HeadersMatcher>() : nullptr;
}

}  // namespace waybill::engine
