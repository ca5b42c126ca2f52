#include "client/snapshot.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "model/error.h"
#include "model/format.h"
#include "os/digest.h"
#include "os/files.h"
#include "os/git.h"

namespace corq::client {
namespace {

namespace fs = std::filesystem;

/// Files, links and folders by their paths, with their sizes.
using FileSizes = std::map<fs::path, std::int64_t>;

void list_tree(const os::WorkTree& tree, const std::vector<std::string>& environment,
               const fs::path& home, FileSizes& into) {
  for (const std::string& name : tree.unignored_files()) {
    const fs::path path = fs::path(tree.root()) / name;
    const fs::file_status status = fs::symlink_status(path);
    if (path.native().starts_with(home.native() + '/')) {
      // corq's home lies inside this tree.
      continue;
    }
    if (fs::is_regular_file(status)) {
      into[path] = static_cast<std::int64_t>(fs::file_size(path));
    } else if (fs::is_directory(status) && fs::exists(path / ".git")) {
      list_tree(os::WorkTree::around(fs::canonical(path), environment).value(), environment, home,
                into);
    } else if (fs::is_directory(status) || fs::is_symlink(status)) {
      into[path] = 0;
    }
  }
}

void refuse_above(Bytes limit, const FileSizes& files, const fs::path& root) {
  Bytes total;
  for (const auto& [path, size] : files) {
    total += Bytes{size};
  }
  if (total > limit) {
    const auto& [path, size] = *std::ranges::max_element(files, {}, &FileSizes::value_type::second);
    throw invalid(fmt::format(
        "a snapshot of {} would copy {}, above the limit of {}; the largest file is {} ({}). Add "
        "data to .gitignore, or raise --snapshot-limit",
        root.native(), format_size(total), format_size(limit),
        path.lexically_relative(root).native(), format_size({size})));
  }
}

/// A link leads into the copy if it led into the tree, and otherwise to the same place as before.
fs::path target_for_copy(const fs::path& link, const fs::path& root) {
  const fs::path target = fs::read_symlink(link);
  const fs::path whole = (link.parent_path() / target).lexically_normal();
  if (*whole.lexically_relative(root).begin() == "..") {
    return link.parent_path() / target;
  }
  return target.is_relative() ? target : whole.lexically_relative(link.parent_path());
}

void copy_files(const FileSizes& files, const fs::path& from, const fs::path& to) {
  for (const auto& [path, size] : files) {
    const fs::path copy = to / path.lexically_relative(from);
    fs::create_directories(copy.parent_path());
    if (fs::is_symlink(path)) {
      fs::create_symlink(target_for_copy(path, from), copy);
    } else if (fs::is_directory(path)) {
      fs::create_directories(copy);
    } else {
      fs::copy_file(path, copy);
      fs::last_write_time(copy, fs::last_write_time(path));
    }
  }
}

/// A job that outlasts a power cut must not find its code empty.
void sync_tree(const fs::path& root) {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    if (!entry.is_symlink()) {
      os::sync_path(entry.path());
    }
  }
  os::sync_path(root);
  os::sync_path(root.parent_path());
}

}  // namespace

Snapshot::Snapshot(const std::string& folder, const std::vector<std::string>& environment,
                   Bytes limit, const std::string& store) {
  if (!os::is_directory(folder)) {
    throw invalid(fmt::format("cannot take a snapshot of {}: there is no such folder", folder));
  }
  const fs::path real_folder = fs::canonical(folder);
  const auto tree = os::WorkTree::around(real_folder, environment);
  if (!tree) {
    throw invalid(
        fmt::format("a snapshot copies what git does not ignore, but {} is in no git repository; "
                    "try `git init`",
                    folder));
  }
  os::make_directories(store);
  FileSizes files;
  list_tree(*tree, environment, fs::canonical(store).parent_path(), files);
  refuse_above(limit, files, tree->root());

  root_ = fmt::format("{}/{}-{}", store, fs::path(tree->root()).filename().native(),
                      os::random_token());
  job_folder_ = root_ + real_folder.native().substr(tree->root().size());
  try {
    os::make_directories(job_folder_);
    copy_files(files, tree->root(), root_);
    sync_tree(root_);
  } catch (const std::system_error& error) {
    discard();
    throw std::runtime_error(fmt::format("cannot take a snapshot: {}", error.what()));
  }
}

void Snapshot::discard() const {
  os::remove_tree(root_);
}

}  // namespace corq::client
