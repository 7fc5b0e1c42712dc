// Tests bisection between two releases: over nightlies from an index on loopback, and over commits
// under the real `git bisect run`.

#include <fmt/format.h>

#include "e2e/fake_torch.hpp"
#include "util/contains.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

class Commits : public FakeTorch {
 protected:
  Commits() {
    set_variable("GIT_CONFIG_GLOBAL", "/dev/null");
    set_variable("no_proxy", "127.0.0.1");
    make_folders(repo);
    git({"init", "--quiet"});
  }

  [[nodiscard]] Captured try_git(const Strings& arguments) const {
    Command call =
        command_of("git", {"-c", "user.name=test", "-c", "user.email=test@example.invalid"});
    append(call.arguments, arguments);
    call.folder = repo;
    return capture(call);
  }

  std::string git(const Strings& arguments) {
    const Captured captured = try_git(arguments);
    EXPECT_TRUE(captured.status.ok()) << captured.output << captured.errors;
    return trim(captured.output);
  }

  std::string commit(const std::string& subject) {
    git({"add", "--all"});
    git({"commit", "--quiet", "--allow-empty", "-m", subject});
    return git({"rev-parse", "HEAD"});
  }

  fs::path repo = home() / "pytorch";
};

TEST_F(Commits, NightliesNarrowTwoReleasesToCommitsOfMain) {
  make_venv("old", "2.8.0");
  append_to_file(make_venv("new", "2.9.0") / "__init__.py", "broken = True");
  publish_wheel("numpy", "1.0", "");  // The nightly index has no numpy.
  const fs::path index = home() / "index";
  const auto on_main = [](int day) { return std::string(40, static_cast<char>('0' + day)); };
  for (const int day : {1, 4, 5, 7}) {
    const std::string version = fmt::format("2.9.0.dev2026010{}+cpu", day);
    const std::string git_version =
        commit(fmt::format("2026-01-0{} nightly release ({})", day, on_main(day)));
    const fs::path wheel = publish_wheel(
        "torch", version, torch_module(version, git_version) + (day >= 5 ? "broken = True" : ""),
        "", index);
    if (day == 4) fs::remove(wheel);  // This nightly is listed, but has expired.
  }
  const Child server(
      {.arguments = {python(), "-u", "-m", "http.server", "--bind", "127.0.0.1", "0"},
       .folder = index},
      home() / "server.log");
  const auto port = [this] {
    return Pattern(R"(port (\d+) )").all_in(read_file(home() / "server.log"));
  };
  ASSERT_TRUE(wait_until([&port] { return !port().empty(); }));
  const std::string url = "http://user:secret@127.0.0.1:" + port().front();

  write_file(home() / "repro.py", "import torch\nassert not hasattr(torch, 'broken'), 'boom'");
  const Outputs outputs =
      call_with_json({"bisect", "repro.py", "--good", "./old", "--bad", "./new", "--torch",
                      "./old,./new", "--repeat", "1", "--index-url", url, "--repo", "pytorch"});
  ASSERT_EQ(outputs.status, 0) << outputs;
  EXPECT_EQ(document["last_good"], "2.9.0.dev20260101");
  EXPECT_EQ(document["first_bad"], "2.9.0.dev20260105");
  EXPECT_THAT(outputs.out, AllOf(testing::ContainsRegex("Unusable +2\\.9\\.0\\.dev20260104"),
                                 HasSubstr("/compare/" + on_main(1) + "..." + on_main(5))));
  EXPECT_THAT(document.dump() + outputs.out + outputs.err + read_file(document["report"]),
              Not(HasSubstr("secret")));
  // This nightly was prefetched because it might have been the next probe, but it never ran.
  EXPECT_THAT(outputs.err, HasSubstr("installing the nightly 2.9.0.dev20260107"));
  EXPECT_THAT(outputs.err, Not(HasSubstr("running on torch 2.9.0.dev20260107")));

  const Outputs missed = call_with_json(
      {"run", "repro.py", "--torch", "nightly:2026-01-05,nightly:2026-01-06", "--index-url", url});
  EXPECT_EQ(missed.cells[0]["env"]["source"], "nightly");
  EXPECT_THAT(missed.out, HasSubstr("The nearest on offer: 2026-01-05, 2026-01-07."));
}

TEST_F(Commits, GitBisectRunFindsTheCommitPastBrokenBuildsAndOtherFailures) {
  const fs::path package = make_venv("env", "2.9.0a0");
  fs::remove_all(package);
  fs::create_directory_symlink(repo, package);  // This is how an editable build looks.
  // Cached bytecode would go stale, because the checkouts are under a second apart.
  set_variable("PYTHONDONTWRITEBYTECODE", "1");
  const Strings bodies = {"pass",
                          "raise KeyError('other')",
                          "pass",
                          "raise ValueError('boom')",
                          ")(",
                          "raise KeyError('other')",
                          "raise ValueError('boom')",
                          "raise ValueError('boom')",
                          "raise ValueError('boom')"};
  Strings commits;
  for (const std::string& body : bodies) {
    write_file(repo / "__init__.py", torch_module("2.9.0a0") + "def f(): " + body + "\n");
    commits.push_back(commit(body));
  }
  write_file(home() / "repro.py", "import torch\ntorch.f()");
  const auto bisect_run = [&](const Strings& options) {
    git({"bisect", "start", commits.back(), commits.front()});
    Strings arguments = {"bisect",  "run",   TORCHREPRO_PROGRAM, "run", "--git-bisect",
                         "--torch", "../env"};
    append(arguments, options);
    const Captured captured = try_git(arguments);
    return (captured.status.ok() ? "" : "aborted ") + git({"bisect", "log"});
  };
  EXPECT_THAT(bisect_run({"../repro.py", "--match", "ValueError: boom"}),
              AllOf(HasSubstr("first bad commit: [" + commits[3]),
                    HasSubstr("git bisect skip " + commits[4])));

  EXPECT_EQ(torchrepro({"run", "repro.py", "--git-bisect", "--torch", "./pytorch"}).status, 128);

  // A wrong call, or a fault of the harness, marks no commit.
  for (const Strings& options :
       {Strings{"../repro.py", "--mach", "x"}, Strings{"--", "no-such-tool"}}) {
    git({"bisect", "reset"});
    EXPECT_THAT(bisect_run(options),
                AllOf(testing::StartsWith("aborted"), Not(HasSubstr("git bisect bad")),
                      Not(HasSubstr("git bisect good"))));
  }
}

}  // namespace
}  // namespace torchrepro
