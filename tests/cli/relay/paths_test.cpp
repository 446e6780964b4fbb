// What a publisher does with the paths that it is given.

#include <sys/stat.h>

#include "cli/relay/publish_fixture.hpp"

namespace zes::test {
namespace {

namespace fs = std::filesystem;

class Paths : public PublishFixture {
 protected:
  void expect_refusal(const std::string& publication, int status, const std::string& reason) const {
    const auto outcome =
        run({"timeout", "60", program, "serve", "--listen", "none", "--publish", publication},
            environment);
    EXPECT_EQ(outcome.status, status) << publication;
    EXPECT_THAT(outcome.err, testing::HasSubstr(reason));
  }
};

TEST_F(Paths, AnyUserCanUseThemAndACleanExitRemovesThem) {
  fs::create_directory(path("share"));
  const auto server = serve({file("share/f=1"), socket("share/s")});
  EXPECT_EQ(fs::status(path("share/f=1")).permissions(), fs::perms{0644});
  EXPECT_EQ(fs::status(path("share/s")).permissions(), fs::perms{0666});
  let_samples_pass(lines_in("share/f=1"), 2);
  EXPECT_EQ(stop(*server, SIGTERM), 0);
  EXPECT_TRUE(fs::is_empty(path("share")));
}

TEST_F(Paths, AHangUpRemovesThemToo) {
  shell_setup = "trap - HUP";
  const auto server = serve({socket("s")});
  EXPECT_EQ(stop(*server, SIGHUP), 0);
  EXPECT_FALSE(fs::exists(path("s")));
}

TEST_F(Paths, ASocketIsMadeInTheFolderThatALinkFirstLedTo) {
  fs::create_directory(path("share"));
  fs::create_directory(path("elsewhere"));
  dir.symlink("link", "share");
  const auto server = serve({socket("link/s")});
  dir.symlink("link", "elsewhere");
  dir.remove("share/s");
  wait_until([&] { return fs::exists(path("share/s")) || !fs::is_empty(path("elsewhere")); });
  EXPECT_TRUE(fs::is_empty(path("elsewhere")));
}

TEST_F(Paths, WrongOnesAreClearErrors) {
  expect_refusal(path("f"), 2, "neither a file nor a socket");
  expect_refusal("03:0x.1=" + file("f"), 2, "'03:0x.1' is no PCI address");
  expect_refusal("03:00.0=" + file("f"), 2, "0000:03:00.0 is a physical function");
  expect_refusal("03:00.1=owner:" + path("s"), 2, "takes no address");
  expect_refusal("file:", 2, "lacks a name");
  expect_refusal(socket(std::string(108, 'x')), 2, "too long");
  expect_refusal(file("missing/f"), 1, "its folder does not exist");
  expect_refusal(file("root"), 1, "it is a folder");
  EXPECT_FALSE(fs::exists(path("f")));
}

TEST_F(Paths, ASecondPublisherIsRefusedAndADeadOneReplaced) {
  auto server = serve({file("f"), socket("s")});
  for (const auto& publication : {file("f"), socket("f"), file("s"), socket("s")}) {
    expect_refusal(publication, 1, "it is in use");
  }
  const auto old_stream = Client{path("s")}.next().stream;
  EXPECT_EQ(lines_in("f")().stream, old_stream);

  stop(*server, SIGKILL);
  server = serve({file("f"), socket("s")});
  EXPECT_NE(lines_in("f")().stream, old_stream);
  EXPECT_NE(Client{path("s")}.next().stream, old_stream);
}

TEST_F(Paths, WhatIsNotOursStays) {
  const auto line = encode({.stream = "a", .interval = std::chrono::seconds{1}});
  dir.write("notes", "precious\n");
  dir.write("recording", line + line);
  dir.write("snapshot", line);
  dir.symlink("link", "snapshot");
  ::mkfifo(path("pipe").c_str(), 0600);
  expect_refusal(file("notes"), 1, "no publisher left");
  expect_refusal(socket("recording"), 1, "no publisher left");
  expect_refusal(file("link"), 1, "symbolic link");
  expect_refusal(file("pipe"), 1, "a pipe");
  EXPECT_EQ(read_file(path("notes")), "precious\n");
  EXPECT_EQ(read_file(path("recording")), line + line);
  EXPECT_EQ(read_file(path("link")), line);
}

TEST_F(Paths, ALinkThatAppearsLaterIsReportedAndNotFollowed) {
  dir.write("notes", "precious\n");
  dir.symlink(".f.zes-top", "notes");
  const auto server = serve({file("f"), file("other")});
  wait_until([&] {  // again, if it came in the instant of a rename
    dir.symlink("link", "notes");
    fs::rename(path("link"), path("f"));
    let_samples_pass(lines_in("other"), 3);
    return server->out_so_far().find("symbolic link") != std::string::npos;
  });
  EXPECT_EQ(read_file(path("notes")), "precious\n");
  dir.remove("f");
  expect_share(lines_in("f"), 0.05);
}

TEST_F(Paths, AFolderMayBeMadeAnewButNotBecomeALink) {
  fs::create_directory(path("share"));
  fs::create_directory(path("elsewhere"));
  const auto server = serve({socket("share/s"), file("other")});
  fs::rename(path("share"), path("old"));
  dir.symlink("share", "elsewhere");
  dir.remove("old/s");
  wait_until([&] { return server->out_so_far().find("cannot publish") != std::string::npos; });
  EXPECT_TRUE(fs::is_empty(path("elsewhere")));

  fs::remove(path("share"));
  fs::create_directory(path("share"));
  wait_until([&] { return fs::exists(path("share/s")); });
  let_samples_pass(lines_in("other"), 2);
  EXPECT_TRUE(has_totals(Client{path("share/s")}.next()));
}

}  // namespace
}  // namespace zes::test
