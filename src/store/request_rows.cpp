#include "store/request_rows.h"

#include "store/columns.h"

namespace corq::store {

std::optional<std::pair<JobId, std::string>> select_job_request(Database& database,
                                                                const std::string& user,
                                                                const std::string& key) {
  Query row =
      database.query(R"(SELECT id, request_digest FROM jobs WHERE "user" = ? AND request_key = ?)");
  if (!bind_all(row, user, key).step()) {
    return std::nullopt;
  }
  std::pair<JobId, std::string> found;
  read_all(row, found.first, found.second);
  return found;
}

}  // namespace corq::store
