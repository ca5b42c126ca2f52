#include "store/environment_rows.h"

#include "store/columns.h"

namespace corq::store {

std::string select_environment(Database& database, JobId id) {
  Query row = database.query(
      "SELECT content FROM jobs JOIN environments ON environments.id = environment_id "
      "WHERE jobs.id = ?");
  if (!bind_all(row, id).step()) {
    throw std::runtime_error("the database lacks the environment of a job");
  }
  return row.text();
}

}  // namespace corq::store
