// Makes an administrator's changes to definitions, keeps each as a version, and undoes them. The
// engine's thread only.
#pragma once

#include "definitions/chronicle.hpp"
#include "definitions/plan.hpp"

namespace waybill::definitions {

struct Report {
  // With secrets hidden.
  json::object to_json() const;

  std::vector<Change> changes;
  std::vector<std::string> ignored;
  std::vector<std::string> skipped;
  std::optional<uint64_t> version;  // nothing unless something lasting was changed
  bool applied = false;
};

class Editor {
 public:
  using Done = std::function<void(Result<Report>)>;
  using Reply = std::function<void(Result<json::value>)>;

  Editor(const storage::Environment& environment, engine::Engine& engine);
  // At start-up: it blocks.
  Result<> restore();

  // `done` is called at once, unless there are passwords to hash.
  void change(Request request, Done done);
  // Undoes all versions after this one, as a new version. Zero is the time before the first.
  void go_back(uint64_t version, Request request, Done done);

  void list_versions(const Reply& reply) const;
  void show_version(uint64_t version, const Reply& reply) const;

 private:
  struct Pending {
    Request request;
    Done done;
    size_t next = 0;  // of the wanted parts, to look at for a password
  };

  void hash_passwords(const std::shared_ptr<Pending>& pending);
  Result<Report> carry_out(Request& request);
  void record(const std::vector<const Change*>& changes, Bytes user);

  Workers& workers_;
  engine::Engine& engine_;
  Chronicle summaries_;
  Chronicle details_;
};

}  // namespace waybill::definitions
