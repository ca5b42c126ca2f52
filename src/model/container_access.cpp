#include "model/container_access.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/field_error.h"

namespace corq {
namespace {

Error forbidden(const std::string& message) {
  return {Error::Kind::forbidden, message};
}

void require_privilege(Privilege privilege, const std::string& team, const Owner& owner,
                       const Roster& roster) {
  const std::string word = format_privilege(privilege);
  if (team.empty()) {
    if (!owner.is_superuser) {
      throw forbidden(
          fmt::format("outside teams, only root and the server's own user may use --{}", word));
    }
    return;
  }
  const auto entry = roster.teams.find(team);
  if (entry == roster.teams.end() || !entry->second.privileges.contains(privilege)) {
    throw forbidden(fmt::format(
        "team {0} may not use --{1}; `corq team set {0} --allow {1}` lets it", team, word));
  }
}

const Workspace& workspace_for(const Mount& mount, const std::string& team, const Roster& roster) {
  const auto entry = roster.workspaces.find(mount.workspace);
  if (entry == roster.workspaces.end()) {
    throw invalid(fmt::format("there is no workspace {}; `corq workspace ls` lists those there are",
                              mount.workspace));
  }
  const Workspace& workspace = entry->second;
  if (!workspace.teams.empty() && !workspace.teams.contains(team)) {
    throw forbidden(fmt::format("workspace {} is only for team {}, and the job is in {}",
                                workspace.name, fmt::join(workspace.teams, " or "),
                                team.empty() ? "no team" : "team " + team));
  }
  return workspace;
}

bool is_safe_folder_name(std::string_view name) {
  constexpr std::string_view kSafe =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-@$";
  return !name.empty() && !name.starts_with('.') &&
         name.find_first_not_of(kSafe) == std::string_view::npos;
}

/// `top` with the volume's own folder and subfolder below it.
std::string part_below(std::string top, const Volume& volume) {
  for (const std::string& part : {volume.own_folder, volume.subfolder}) {
    top += part.empty() ? "" : '/' + part;
  }
  return top;
}

Volume volume_for(const Mount& mount, const Workspace& workspace, const std::string& user) {
  if (workspace.per_user && !is_safe_folder_name(user)) {
    throw invalid(
        fmt::format("workspace {} has a folder for each user, but \"{}\" is no safe name for one",
                    workspace.name, user));
  }
  Volume volume{.storage = workspace.storage,
                .source = workspace.source,
                .own_folder = workspace.per_user ? user : "",
                .subfolder = mount.subfolder,
                .read_only = workspace.read_only || mount.read_only};
  volume.target = part_below(workspace.target, volume);
  return volume;
}

/// The engine makes an inner mount's folder as root, inside the outer one, where a user could have
/// put a link in its place.
void refuse_overlaps(const std::vector<Mount>& mounts, const std::vector<Volume>& volumes) {
  for (std::size_t inner = 0; inner < volumes.size(); ++inner) {
    for (std::size_t outer = 0; outer < volumes.size(); ++outer) {
      const std::string& target = volumes[inner].target;
      if (inner == outer || !is_within(target, volumes[outer].target)) {
        continue;
      }
      const std::string one = format_mount(mounts[inner]);
      const std::string other = format_mount(mounts[outer]);
      throw invalid(target == volumes[outer].target
                        ? fmt::format("{} and {} would both be at {}; mount only one of them", one,
                                      other, target)
                        : fmt::format("{} would be at {}, inside {}; mount only one of them", one,
                                      target, other));
    }
  }
}

/// Adds the place's workspace, unless the job mounts it itself.
void mount_place(const Place& place, bool is_written, std::vector<Mount>& all) {
  if (place.workspace.empty()) {
    return;
  }
  if (std::ranges::count(all, place.workspace, &Mount::workspace) == 0) {
    all.push_back({.workspace = place.workspace, .read_only = !is_written});
  }
  const auto serves = [&](const Mount& mount) {
    return mount.workspace == place.workspace && !(is_written && mount.read_only) &&
           (mount.subfolder.empty() || is_within(place.path, mount.subfolder));
  };
  if (std::ranges::none_of(all, serves)) {
    throw invalid(fmt::format("the job's mount of {0} does not let it {1} {0}:{2}; leave it out",
                              place.workspace, is_written ? "write to" : "read", place.path));
  }
}

std::vector<Mount> mounts_of(const JobSpec& spec) {
  std::vector<Mount> mounts = spec.container.mounts;
  if (spec.container.image.empty()) {
    return mounts;
  }
  if (!spec.routine->outputs.empty()) {
    mount_place(spec.routine->store, /*is_written=*/true, mounts);
  }
  for (const Input& input : spec.routine->inputs) {
    mount_place(input.place, /*is_written=*/false, mounts);
  }
  return mounts;
}

}  // namespace

Volume admit_mount(const Mount& mount, const std::string& team, const std::string& user,
                   const Roster& roster) {
  return volume_for(mount, workspace_for(mount, team, roster), user);
}

std::vector<Volume> admit_container(const JobSpec& spec, const Owner& owner, const Roster& roster) {
  for (const Privilege privilege : spec.container.privileges) {
    blaming(word_for(privilege), [&] { require_privilege(privilege, spec.team, owner, roster); });
  }
  const std::vector<Mount> mounts = mounts_of(spec);
  std::vector<Volume> volumes;
  volumes.reserve(mounts.size());
  for (const Mount& mount : mounts) {
    volumes.push_back(admit_mount(mount, spec.team, owner.name, roster));
  }
  refuse_overlaps(mounts, volumes);
  return volumes;
}

std::optional<std::string> folder_in_container(const std::vector<Volume>& volumes,
                                               const std::string& folder) {
  for (const Volume& volume : volumes) {
    const std::string source = part_below(volume.source == "/" ? "" : volume.source, volume);
    if (volume.storage == Storage::host && is_within(folder, source)) {
      return volume.target + folder.substr(source.size());
    }
  }
  const auto holds_it = [&](const Volume& volume) { return is_within(folder, volume.target); };
  return std::ranges::any_of(volumes, holds_it) ? std::optional(folder) : std::nullopt;
}

bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

std::string format_mount(const Mount& mount) {
  return fmt::format("{}{}{}{}", mount.workspace, mount.subfolder.empty() ? "" : "/",
                     mount.subfolder, mount.read_only ? ":ro" : "");
}

std::string format_privilege(Privilege privilege) {
  std::string word(word_for(privilege));
  std::ranges::replace(word, '_', '-');
  return word;
}

}  // namespace corq
