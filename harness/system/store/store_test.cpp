#include "store/store.hpp"

#include <sqlite3.h>

#include "fakes/test_support.hpp"
#include "host/files.hpp"
#include "json/result_json.hpp"
#include "util/scheduler.hpp"

namespace torchrepro {
namespace {

// This result is in format 1, as on users' disks. Every later release must read all of it.
constexpr const char* kFormatOneResult =
    R"({"case":"it's","variant":"broken","torch":"2.14.1","device":"cpu","ranks":2,)"
    R"("folder":"/cases/c",)"
    R"("env":{"id":"conda-2.14.1","source":"conda","version":"2.14.1","git":"abc","python":"3.13.1",)"
    R"("numpy":"2.5.4","cuda":null,"nccl":null,"path":"/envs/e"},"outcome":"failed",)"
    R"("verdict":"different-failure","reason":"why","cached":false,"seconds":0.25,"expected":["x"],)"
    R"("failure":{"type":"E","message":"m","rank":1,"signal":null,"check":null,"chain":[{"type":"E",)"
    R"("module":"builtins","message":"m","frames":[{"file":"f.py","line":3,"function":"g"}]}],)"
    R"("stack":[]},"checks":4,"records":[{"name":"r","value":[1,{"a":2.5}],"rank":0}],)"
    R"("logs":["logs/1/rank0.log"],"command":"python case.py"})";

TEST(Store, AResultComesBackWhole) {
  const TempFolder folder;
  int64_t id = 0;
  {
    Store store(folder.path());
    id = store.add(store.begin_run(), result_from_json(kFormatOneResult));
  }
  Store reopened(folder.path());
  // Fields that came later are added, empty, and nothing else changes.
  const auto patch =
      nlohmann::json::diff(nlohmann::json::parse(kFormatOneResult),
                           nlohmann::json::parse(result_to_json(reopened.find(id).value().result)));
  Strings changes;
  for (const auto& each : patch)
    changes.push_back(each.value("op", "") + each.value("path", "") + "=" + each["value"].dump());
  EXPECT_THAT(changes,
              testing::UnorderedElementsAre(
                  "add/benchmarks=[]", "add/forked=false", "add/gpus=null", "add/job=null",
                  "add/confirmed=false", "add/runs=1", "add/failed_runs=1", "add/failure_rate=1.0",
                  "add/cpu_seconds=0.0", "add/peak_bytes=0",
                  R"(add/inputs={"files":[],"fingerprint":null})", "add/failure/native_stack=[]",
                  "add/failure/waiting=[]", "add/env/mkl=null", "add/failure/test=null",
                  "add/skipped_tests=[]", "add/caveats=[]", "add/env/packages={}",
                  "add/failure/others=[]", "add/failure/other_tests=[]", "add/failure/ending=null",
                  "add/failure/chain/0/handled=false", "add/tests=[]", "add/warnings=[]",
                  "add/same_across=null"));
  EXPECT_EQ(reopened.newest("it's").size(), 1U);
  EXPECT_FALSE(reopened.find(id + 1));
}

TEST(Store, TheFieldsOfPlainTargetsComeBackToo) {
  const Result result = result_from_json(
      result_to_json({.environment = {.mkl = "2025.3", .packages = {{"einops", "0.8"}}},
                      .judgement = {.failure = Failure{.others = {{{.type = "KeyError"}}}}}}));
  EXPECT_EQ(result.environment.mkl + " " + result.environment.packages.at("einops"), "2025.3 0.8");
  EXPECT_EQ(result.judgement.failure.value().others.at(0).at(0).type, "KeyError");
}

TEST(Store, TheNewestResultOfACellWins) {
  const TempFolder folder;
  Store store(folder.path());
  store.add(store.begin_run(),
            {.key = {.case_name = "a"}, .judgement = {.verdict = Verdict::kRegressed}});
  store.add(store.begin_run(),
            {.key = {.case_name = "a"}, .judgement = {.verdict = Verdict::kPassed}});
  store.add(store.begin_run(), {.key = {.case_name = "b"}});
  ASSERT_EQ(store.newest("a").size(), 1U);
  EXPECT_EQ(store.newest("a")[0].result.judgement.verdict, Verdict::kPassed);
  EXPECT_EQ(store.newest("").size(), 2U);
}

TEST(Store, RunsThatStartTogetherLoseNothing) {
  const TempFolder folder;
  Scheduler writers(4);
  for (const char* name : {"a", "b", "c", "d"}) {
    writers.add({.work = [&folder, name] {
      Store store(folder.path() / "new");
      const int64_t run = store.begin_run();
      for (int ranks = 1; ranks <= 5; ++ranks)
        store.add(run, {.key = {.case_name = name, .ranks = ranks}});
    }});
  }
  writers.run();
  EXPECT_EQ(Store(folder.path() / "new").newest("").size(), 20U);
}

TEST(Store, RefusesANewerFormatAndADamagedFile) {
  const TempFolder folder;
  const fs::path file = folder.path() / "results.sqlite";
  sqlite3* database = nullptr;
  sqlite3_open(file.c_str(), &database);
  sqlite3_exec(database, "PRAGMA user_version = 99", nullptr, nullptr, nullptr);
  sqlite3_close(database);
  EXPECT_THAT(error_message_of<Error>([&] { Store{folder.path()}; }), HasSubstr("has format 99"));
  write_file(file, std::string(4096, 'x'));
  EXPECT_THAT(error_message_of<Error>([&] { Store{folder.path()}; }), HasSubstr(file.string()));
}

}  // namespace
}  // namespace torchrepro
