#include "store/overview.hpp"

#include <fmt/format.h>

#include "store/result_json.hpp"

namespace torchrepro {
namespace {

// Temporary, so that the store is only read. A run without a plan is from before there were any.
void describe_matrices(Database& database) {
  const auto has = [&database](const char* table) {
    return !database.query("SELECT 1 FROM sqlite_master WHERE name = ?", {table}).empty();
  };
  if (!has("plans")) database.query("CREATE TEMP TABLE plans (run, batch, cells)");
  if (!has("reuses")) database.query("CREATE TEMP TABLE reuses (run, cell)");
  database.query(R"(
    CREATE TEMP TABLE members AS
    SELECT run, id AS cell FROM cells UNION ALL SELECT run, cell FROM reuses)");
  database.query(R"(
    CREATE TEMP TABLE matrices AS
    SELECT id AS run, started, coalesce('batch ' || nullif(batch, ''), id) AS batch,
           coalesce(held, 0) >= coalesce(plans.cells, 0) AS is_whole, 0 AS is_last
    FROM runs LEFT JOIN plans ON plans.run = id
    LEFT JOIN (SELECT run, count(*) AS held FROM members GROUP BY run) AS counts ON counts.run = id
    WHERE plans.cells IS NOT NULL OR (plans.run IS NULL AND held > 0))");
  database.query(
      "UPDATE matrices SET is_last = batch = (SELECT batch FROM matrices ORDER BY run DESC LIMIT "
      "1)");
}

// `fields` of the newest result in each group of those that meet `condition`, oldest first.
Database::Rows newest(Database& database, const std::string& fields, const std::string& condition,
                      const std::string& environment) {
  return database.query(fmt::format(R"(
    SELECT {} FROM (
      SELECT cell, members.run AS member_of, batch, max(members.run * 4294967296 + cell)
      FROM members JOIN matrices USING (run) JOIN cells ON cells.id = cell WHERE {}
      GROUP BY case_name, variant, device, ranks, {})
    JOIN cells ON cells.id = cell JOIN runs ON runs.id = cells.run ORDER BY cell)",
                                    fields, condition, environment));
}

Json whole_results(Database& database, const std::string& condition,
                   const std::string& environment) {
  Json results = Json::array();
  for (const Strings& row :
       newest(database, "cell, started, member_of != cells.run, result", condition, environment)) {
    Result result = result_from_json(row[3]);
    result.cached = row[2] == "1";
    results.push_back(Json::parse(result_to_json(result)));
    results.back().update({{"id", std::stoll(row[0])}, {"started", row[1]}});
  }
  return results;
}

}  // namespace

Json overview_of(Store& store, bool with_older) {
  constexpr const char* kInBrief = R"(
    json_object('run', member_of, 'batch', batch, 'case', case_name, 'variant', variant, 'device', device,
                'ranks', ranks, 'torch', torch, 'verdict', verdict, 'reason', NULL, 'folder', folder,
                'env', json_object('source', json_extract(result, '$.env.source'),
                                   'path', json_extract(result, '$.env.path'))))";
  // Or every nightly there ever was would have a column.
  constexpr const char* kOneNightly = "iif(env LIKE 'nightly-%', '', torch || ' ' || env)";
  const std::string before = "NOT is_last AND verdict NOT IN ('skipped', 'error')";

  Database& database = store.database();
  database.query("BEGIN");  // a run may be adding to it
  describe_matrices(database);
  Json overview = {
      {"run", nullptr},
      {"cells", whole_results(database, "is_last", "folder, torch, env")},
      {"older", with_older ? whole_results(database, before, kOneNightly) : Json::array()},
      {"earlier", Json::array()}};
  for (const Strings& row : database.query("SELECT min(run), min(started), min(is_whole) FROM "
                                           "matrices WHERE is_last GROUP BY batch"))
    overview["run"] = {
        {"id", std::stoll(row[0])}, {"started", row[1]}, {"is_whole", row[2] == "1"}};
  for (const Strings& row : newest(database, kInBrief, before + " AND is_whole", "torch, env"))
    overview["earlier"].push_back(Json::parse(valid_utf8(row[0])));
  database.query("ROLLBACK");
  return overview;
}

}  // namespace torchrepro
