#include "snapshot/recording.hpp"

#include <gtest/gtest.h>

#include "load.hpp"
#include "support/temp_dir.hpp"

namespace zes::stream {
namespace {

using Seconds = std::vector<std::int64_t>;

class RecordingFile : public testing::Test {
 protected:
  Recording of(const std::string& text) {
    return Recording::open(folder_.write("load", text)).value();
  }

  static Seconds rest_of(Recording& recording) {
    Seconds seconds;
    while (const auto snapshot = recording.next().value()) {
      seconds.push_back(snapshot->elapsed / std::chrono::seconds{1});
    }
    return seconds;
  }

 private:
  test::TempDir folder_;
};

TEST_F(RecordingFile, LosesOnlyTheLinesThatAreCut) {
  const auto cut = load_lines(9, 10).substr(0, 200);
  auto recording =
      of(load_lines(0, 2).substr(50) + "junk\n" + load_lines(2, 3) + cut + load_lines(4, 6) + cut);
  EXPECT_EQ(rest_of(recording), (Seconds{1, 2, 4, 5}));
  EXPECT_EQ(recording.skipped(), 3);
}

TEST_F(RecordingFile, SeeksByTime) {
  using namespace std::chrono_literals;
  auto recording = of(load_lines(0, 20) + "junk\n" + load_lines(20, 40) + "{\"zes");
  const auto span = recording.span().value();
  EXPECT_EQ(span.first, load_at(0).time);
  EXPECT_EQ(span.last, load_at(39).time);
  for (const auto& [offset, second] :
       {std::pair{20'000ms, 20}, {19'999ms, 19}, {-5s, 0}, {99s, 39}}) {
    ASSERT_TRUE(recording.seek(span.first + offset));
    const auto rest = rest_of(recording);
    EXPECT_EQ(rest.at(0), second);
    EXPECT_EQ(rest.size(), 40 - second);
  }
}

}  // namespace
}  // namespace zes::stream
