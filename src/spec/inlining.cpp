#include "spec/inlining.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <unordered_set>

#include "model/field_error.h"
#include "spec/csv/text_file.h"
#include "spec/jqueuer.h"
#include "spec/sweep/axes.h"
#include "spec/sweep/experiment_options.h"
#include "spec/sweep/param_table.h"
#include "spec/text.h"

namespace corq::spec {
namespace {

constexpr std::size_t kMostKeysOfAnEntry = 256;
constexpr std::size_t kMostBytesOfValues = 8 * kLargestFile;

std::string in_mebibytes(std::size_t bytes) {
  return fmt::format("{} MiB", bytes >> 20U);
}

bool holds_entries(const Value& option) {
  return option.name() == "pipeline" || option.name() == "jobs";
}

bool names_a_file(const Value& option) {
  return holds_entries(option) && option.kind == Value::Kind::text;
}

/// Puts the option's place before whatever is in the way.
template <typename Look>
auto look_up(const Value& option, Look look) {
  try {
    return look();
  } catch (const std::runtime_error& failure) {
    throw option.error(failure.what());
  }
}

/// Where both have a map, such as `env`, the entry's members join those of the file.
void lay_under(Value from_file, std::vector<Value>& options) {
  const auto own = std::ranges::find(options, from_file.name(), &Value::name);
  if (own == options.end()) {
    options.push_back(std::move(from_file));
    return;
  }
  if (own->kind == Value::Kind::map && from_file.kind == Value::Kind::map) {
    std::unordered_set<std::string_view> taken;
    for (const Value& member : own->items) {
      taken.insert(member.key);
    }
    std::erase_if(from_file.items, [&](const Value& member) { return taken.contains(member.key); });
    own->items.insert(own->items.begin(), from_file.items.begin(), from_file.items.end());
  }
}

/// Reads a job file, and the files of the pipelines that are nested in it.
class Nesting {
 public:
  explicit Nesting(Surroundings& around) : around_(around) {}

  std::vector<Value> read(const std::string& path, const std::string& text) {
    const std::string name = path == "-" ? "stdin" : path;
    const Value file =
        may_be_jqueuer(text) ? read_lenient_json(text, name) : read_document(text, name);
    if (is_jqueuer(file)) {
      return weighed(jqueuer_options(file));
    }
    std::vector<Value> options = weighed(options_in(file, submission_keys()));
    open_.push_back(path);
    expand(options);
    open_.pop_back();
    return options;
  }

 private:
  /// By its aliases a short file can stand for much, and it counts each time that it is named.
  std::vector<Value> weighed(std::vector<Value> options) {
    for (const Value& option : options) {
      weigh(option);
    }
    return options;
  }

  void weigh(const Value& value) {
    bytes_of_values_ += value.key.size() + value.text.size();
    if (++values_ > kMostValues || bytes_of_values_ > kMostBytesOfValues) {
      throw value.error("too large, once its aliases and nested files are filled in");
    }
    for (const Value& item : value.items) {
      weigh(item);
    }
  }

  void expand(std::vector<Value>& options) {
    if (const auto named = std::ranges::find_if(options, names_a_file); named != options.end()) {
      std::vector<Value> nested = read_nested(*named);
      if (options.size() + nested.size() > kMostKeysOfAnEntry) {
        throw named->error(
            fmt::format("this and the nested file have more than {} keys", kMostKeysOfAnEntry));
      }
      options.erase(named);
      for (Value& option : nested) {
        lay_under(std::move(option), options);
      }
      return;
    }
    for (Value& option : options) {
      if (holds_entries(option)) {
        expand_entries(option);
      }
    }
  }

  void expand_entries(Value& entries) {
    for (Value& entry : entries.items) {
      if (entry.kind == Value::Kind::map) {
        expand(entry.items);
      }
    }
  }

  std::vector<Value> read_nested(const Value& option) {
    const std::string path =
        std::filesystem::path(open_.back()).parent_path() / around_.with_home(option.text);
    const auto is_same = [&](const std::string& open) { return around_.is_same_file(open, path); };
    if (std::ranges::any_of(open_, is_same)) {
      throw option.error(in_quotes(path) + " would be nested in itself");
    }
    if (std::ssize(open_) > kDeepestNesting) {
      throw option.error(fmt::format("files are nested more than {} deep", kDeepestNesting));
    }
    const std::string text = look_up(option, [&] { return around_.read(path); });
    bytes_ += text.size();
    if (bytes_ > around_.largest_job_file()) {
      throw option.error("the nested files come to more than " +
                         in_mebibytes(around_.largest_job_file()));
    }
    std::vector<Value> options = read(path, text);
    if (std::ranges::none_of(options, holds_entries)) {
      throw option.error(in_quotes(path) + " has no `pipeline` in it");
    }
    std::erase_if(options, [](const Value& nested) { return nested.name() == "name"; });
    return options;
  }

  Surroundings& around_;
  std::vector<std::string> open_;  ///< The files being read, the outermost first.
  std::size_t bytes_ = 0;
  std::size_t values_ = 0;
  std::size_t bytes_of_values_ = 0;
};

Value as_table(const Value& params, Surroundings& around) {
  const std::string bytes =
      look_up(params, [&] { return around.read(around.with_home(params.text)); });
  const std::string name = params.text == "-" ? "stdin" : params.text;
  Sweep table;
  read_param_csv(bytes, name, table);
  for (const std::string& doubt : doubts_about(table)) {
    around.warn(fmt::format("{}: {}", name, doubt));
  }
  return {Value::Kind::text, "params_csv", name, std::string(TextFile(bytes, name).text())};
}

Value as_paths(const Value& glob, Surroundings& around) {
  Value paths{.kind = Value::Kind::list, .key = glob.key, .place = glob.place};
  const std::string pattern = around.with_home(glob.as_text());
  for (const std::string& path : look_up(glob, [&] { return around.paths_matching(pattern); })) {
    paths.items.push_back({Value::Kind::text, "", glob.place, path});
  }
  if (paths.items.empty()) {
    throw glob.error("no file matches " + in_quotes(glob.text));
  }
  return paths;
}

void inline_entries(Value& entries, Surroundings& around) {
  for (Value& entry : entries.items) {
    if (entry.kind == Value::Kind::map) {
      entry.items = inlined(std::move(entry.items), around);
    }
  }
}

/// A flag replaces a file's parameter, but of two flags the first would be lost unnoticed.
void refuse_repeats(const Value& params) {
  std::set<std::pair<std::string, std::string>> seen;
  for (const Value& param : params.items) {
    if (!seen.emplace(param.name(), param.place).second) {
      throw param.error("this parameter is given twice; list its values together, as in a,b");
    }
  }
}

/// Its parameters go to `params`, and anything else to `result`.
void inline_option(Value option, Surroundings& around, Value& params, std::vector<Value>& result) {
  const std::string key = option.is_null() ? "" : option.name();
  if (key == "param" || (key == "params" && option.kind == Value::Kind::map)) {
    std::ranges::copy(params_in(option), std::back_inserter(params.items));
  } else if (key == "each") {
    for (const Value& glob : params_in(option)) {
      params.items.push_back(as_paths(glob, around));
    }
  } else if (key == "params" && option.kind == Value::Kind::text) {
    result.push_back(as_table(option, around));
  } else if (key == "secret") {
    result.push_back(with_secret_values(std::move(option), around));
  } else {
    if (holds_entries(option)) {
      inline_entries(option, around);
    }
    result.push_back(std::move(option));
  }
}

}  // namespace

std::vector<Value> read_job_file(const std::string& path, Surroundings& around) {
  const std::string text = around.read(path);
  if (text.size() > around.largest_job_file()) {
    throw invalid(fmt::format("{}: a job file has up to {} here; `corq submit -f` takes {}",
                              printable(path), in_mebibytes(around.largest_job_file()),
                              in_mebibytes(kLargestFile)));
  }
  return Nesting(around).read(path, text);
}

std::vector<Value> inlined(std::vector<Value> options, Surroundings& around) {
  std::vector<Value> result;
  Value params{.kind = Value::Kind::map, .key = "param"};
  for (Value& option : options) {
    blaming(option.name(), [&] { inline_option(std::move(option), around, params, result); });
  }
  if (!params.items.empty()) {
    blaming("param", [&] { refuse_repeats(params); });
    params.place = params.items.front().place;
    result.push_back(std::move(params));
  }
  return result;
}

Value with_secret_values(Value secrets, Surroundings& around) {
  const auto value_of = [&](const std::string& variable) {
    return look_up(secrets, [&] { return around.secret(variable); });
  };
  const auto complete = [&](Value& entry) {
    if (entry.kind == Value::Kind::text && entry.text.find('=') == std::string::npos) {
      entry.text += '=' + value_of(entry.text);
    }
  };
  complete(secrets);
  for (Value& item : secrets.items) {
    if (secrets.kind == Value::Kind::list) {
      complete(item);
    } else if (item.is_null()) {
      item = {Value::Kind::text, item.key, item.place, value_of(item.key)};
    }
  }
  return secrets;
}

std::string describe_secret(const std::string& variable) {
  // It could be the secret itself, given by mistake, unless it looks like a variable's name.
  const bool is_a_name =
      variable.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == std::string::npos;
  return is_a_name ? variable : "the variable of that name";
}

}  // namespace corq::spec
