#include "support/toml_file.hpp"

#include <sys/stat.h>

#include <fstream>
#include <thread>

#include <gmock/gmock.h>

#include "support/temp_dir.hpp"
#include "unit/mock/mock_rig.hpp"

namespace zes::test {
namespace {

using namespace std::literals;
using testing::StartsWith;

std::string reason(const Result<TomlFile>& file) { return file ? "" : describe(file.error()); }
std::string parse_error(std::string_view text) { return reason(TomlFile::parse(text, "f")); }

TEST(TomlFileParse, NamesTheLineOfASyntaxError) {
  EXPECT_THAT(parse_error("a = 1\n\n["), StartsWith("f:3: error while parsing"));
  EXPECT_THAT(parse_error("a = 1\na = 2"), StartsWith("f:2: "));
  EXPECT_THAT(parse_error("a = 1\nb = '\xff'\n"), testing::HasSubstr("utf-8"));
}

TEST(TomlFileParse, NamesWideEncodings) {
  for (const auto text : {"\xff\xfev\0"sv, "\xfe\xff\0v"sv, "v\0e\0"sv, "\0v\0e"sv}) {
    EXPECT_EQ(parse_error(text), "f:1: the file is UTF-16; save it as UTF-8");
  }
  EXPECT_EQ(parse_error("\xff\xfe\0\0v\0\0\0"sv), "f:1: the file is UTF-32; save it as UTF-8");
}

TEST(TomlFileParse, LimitsNesting) {
  EXPECT_EQ(parse_error("a = " + repeat("[", 8) + repeat("]", 8)), "");
  EXPECT_EQ(parse_error("\na = " + repeat("[", 9)), "f:2: nested more than 8 levels deep");
  EXPECT_EQ(parse_error("a = " + repeat("{a=", 999)), "f:1: nested more than 8 levels deep");
}

TEST(TomlFileParse, LimitsDottedKeys) {
  EXPECT_EQ(parse_error(repeat("a.", 7) + "a = [" + repeat("1.5,", 20) + "]"), "");
  for (const auto& text : {repeat("a.", 8) + "a = 1", "[" + repeat("'a' . ", 9999) + "a]"}) {
    EXPECT_EQ(parse_error(text), "f:1: a dotted key has more than 8 parts");
  }
}

TEST(TomlFileParse, LimitsTheNumberOfValues) {
  EXPECT_EQ(parse_error("a = [" + repeat("1,", 500'000)), "f:1: more than 500000 keys and values");
}

TEST(TomlFileParse, CountsNothingInStringsOrCommentsAndAllAfterThem) {
  const auto noise = repeat("[{.", 20);
  for (const auto& value :
       {R"("\")" + noise + '"', "'" + noise + "\\'", R"("""")" + noise + R"(""""")",
        "'''\n" + noise + "''''", R"("")"s, "1 # '" + noise + "\n"}) {
    EXPECT_EQ(parse_error("a = [" + value + "]"), "") << value;
    EXPECT_THAT(parse_error("a = [" + value + "," + repeat("[", 8)),
                testing::EndsWith("8 levels deep"));
  }
}

TEST(TomlFileRead, TakesFourMebibytesAndNoMore) {
  const TempDir folder;
  const std::string full(4 << 20, '#');
  const auto over = folder.write("over", full + "#");
  EXPECT_EQ(reason(TomlFile::read(over)), over + ": is larger than 4 MiB");
  EXPECT_EQ(reason(TomlFile::read(folder.write("full", full))), "");
}

TEST(TomlFileRead, RefusesWhatIsNoFile) {
  const TempDir folder;
  const std::string path = folder.path();
  EXPECT_EQ(reason(TomlFile::read(path)), path + ": is a folder, not a file");
  EXPECT_EQ(reason(TomlFile::read(path + "/a\nb")), path + "/a\uFFFDb: No such file or directory");
  folder.symlink("device", "/dev/null");
  EXPECT_EQ(reason(TomlFile::read(path + "/device")),
            path + "/device: is neither a regular file nor a pipe");
}

TEST(TomlFileRead, WaitsForAPipeButNotForEver) {
  const TempDir folder;
  const std::string path = folder.path() / "pipe";
  ASSERT_EQ(::mkfifo(path.c_str(), 0600), 0);
  EXPECT_EQ(reason(TomlFile::read(path, 1ms)), path + ": the pipe did not end within 1 ms");

  const std::jthread writer{[&] { std::ofstream{path} << "a = 7"; }};
  EXPECT_EQ(TomlFile::read(path, 200s).value().root()["a"].integer(0, 9), 7);
}

TEST(TomlValue, KeepsTheFirstRejection) {
  const auto file = TomlFile::parse("a = true\nb = 'x'", "f").value();
  EXPECT_EQ(file.root()["absent"].string(), std::nullopt);
  EXPECT_TRUE(file.status());
  EXPECT_EQ(file.root()["a"].integer(0, 1), std::nullopt);
  EXPECT_EQ(file.root()["b"].boolean(), std::nullopt);
  EXPECT_EQ(file.status().error().reason, "f:1: 'a' takes a number, not a boolean");
}

TEST(TomlValue, ListsEntriesInFileOrder) {
  const auto file = TomlFile::parse("z = 1\n'03:00.1' = 2", "f").value();
  const auto entries = file.root().entries();
  ASSERT_EQ(entries.size(), 2);
  EXPECT_EQ(entries[0].key(), "z");
  EXPECT_EQ(entries[1].key(), "03:00.1");
}

TEST(InQuotes, IsShortAndPrintable) {
  EXPECT_EQ(in_quotes("a\x1b"), "'a\uFFFD'");
  EXPECT_EQ(in_quotes(repeat("x", 999)), "'" + repeat("x", 60) + "...'");
}

}  // namespace
}  // namespace zes::test
