#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "spec/bulk.h"
#include "spec/document.h"

namespace corq::spec {

/// The entries of `jobs` or `pipeline`, with those of nested pipelines among them.
class Outline {
 public:
  /// The entries from `first` on, up to but without `end`.
  struct Span {
    std::size_t first = 0;
    std::size_t end = 0;
  };

  /// An `after`, `after_any` or `when`, with the pipeline in which its names are looked up first.
  struct Link {
    const Value* value = nullptr;
    std::string scope;
  };

  struct Entry {
    std::string name;  ///< Its whole path.
    std::string scope;
    std::string place;
    std::vector<const Value*> options;  ///< Those around it, then its own.
    std::vector<Link> links;            ///< Likewise.
  };

  /// `inherited` are the options of all entries. Only in a pipeline must each have a plain name.
  Outline(const Value& entries, const std::vector<Value>& inherited, bool is_pipeline);
  Outline(const Outline&) = delete;
  Outline& operator=(const Outline&) = delete;

  const std::vector<Entry>& entries() const { return entries_; }

  /// The entry or the nested pipeline of that name. Throws, as an error of `where`, if there is
  /// none.
  Span find(const std::string& name, std::string scope, const Value& where) const;

 private:
  void add_all(const Value& entries, const Entry& around);
  void add(const Value& value, std::size_t position, const Entry& around);
  std::string path_for(const Value& value, std::size_t position, const Entry& around) const;
  const Value* keep(Value option) { return &options_.emplace_back(std::move(option)); }

  bool is_pipeline_;
  std::deque<Value> options_;  ///< Each once, however many entries it holds for.
  Bulk inherited_;
  std::vector<Entry> entries_;
  std::unordered_map<std::string, Span> spans_;
};

}  // namespace corq::spec
