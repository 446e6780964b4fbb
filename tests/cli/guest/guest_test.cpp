// How a guest finds its relay, and which GPU gets it, on trees of files.

#include <algorithm>
#include <sstream>
#include <thread>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "backend/choice.hpp"
#include "backend/relay/relay_backend.hpp"
#include "cli/guest/lines.hpp"
#include "support/process.hpp"
#include "support/wait.hpp"
#include "unit/sysfs/fake_kernel.hpp"

namespace zes::test {
namespace {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

class Guest : public testing::Test {
 protected:
  Guest() {
    tree.write("sys/bus/pci/devices/.keep", "");
    tree.write("dev/.keep", "");
  }

  void add_vf(const std::string& address) { tree.add_function(address, 0x8086, 0x030000, "xe"); }

  // Gives its node, which is not connected.
  std::string add_port(const std::string& name) {
    const auto entry = fmt::format("vport1p{}", ++ports);
    tree.write("sys/class/virtio-ports/" + entry + "/name", name + "\n");
    auto node = (tree.path() / "dev" / entry).string();
    connect_port(node);
    return node;
  }

  // The card's name tells the publishers apart.
  void publish(const std::string& node, const std::string& address, const std::string& name,
               const std::string& second_address = "") {
    publishers.emplace_back([=, out = connect_port(node)](const std::stop_token& stop) {
      auto line = vf_line(address, 50ms);
      line.cards.front().info.name = name;
      if (!second_address.empty())
        line.cards.push_back(vf_line(second_address, 50ms).cards.front());
      for (const auto start = Clock::now(); !stop.stop_requested();) {
        line.elapsed = floor<std::chrono::microseconds>(Clock::now() - start);
        const auto text = encode(line);
        std::ignore = ::write(out.get(), text.data(), text.size());
        std::this_thread::sleep_for(line.interval);
      }
    });
  }

  void run_service(const std::string& address) {
    auto line = vf_line(address, 1h);
    line.time = std::chrono::system_clock::now();
    line.cards.front().info.name = "service";
    tree.write("run/zes-shim-guest/relay.jsonl", encode(line));
  }

  std::unique_ptr<Backend> open_auto() { return open_auto_backend({.root = tree.path()}).value(); }

  std::unique_ptr<Backend> open_relay(const std::string& path) {
    return relay::open_backend({.argument = path, .root = tree.path()}).value();
  }

  // "ADDRESS NAME" of each, once there are `count`.
  static Words cards(Backend& backend, std::size_t count) {
    Words found;
    for (const auto end = Clock::now() + 1min; found.size() < count && Clock::now() < end;) {
      std::this_thread::sleep_for(20ms);
      found.clear();
      const auto scan = backend.scan().value();
      for (const auto& card : scan.cards) {
        found.push_back(card->info().address.str() + " " + card->info().name);
      }
    }
    std::ranges::sort(found);
    return found;
  }

  std::string doctor(int status) const {
    const auto outcome = run({ZES_TOP, "doctor"},
                             {{"ZES_SHIM_ROOT", tree.path()}, {"ZES_SHIM_BACKEND", std::nullopt}});
    EXPECT_EQ(outcome.status, status) << outcome.out << outcome.err;
    std::string text;
    std::istringstream words{outcome.out};
    for (std::string word; words >> word;) text += word + " ";
    return text;
  }

  FakeTree tree;
  int ports = 0;
  std::vector<std::jthread> publishers;
};

TEST_F(Guest, OtherPortsChangeNothing) {
  add_vf("0000:05:00.0");
  add_port("org.qemu.guest_agent.0");
  add_port("org.zes-shim.x");
  EXPECT_EQ(open_auto()->name(), "sysfs");
  EXPECT_TRUE(fails_with(relay::open_backend({.root = tree.path()}), Cause::invalid, "relay:PATH"));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "relay that to a port org.zes-shim.0", doctor(1));
}

TEST_F(Guest, PortsGoToVfsByNumberAndAWholeCardKeepsItsCounters) {
  tree.add_card({.address = "0000:01:00.0"});
  add_vf("0000:05:00.0");
  add_vf("0000:06:00.0");
  publish(add_port("org.zes-shim.1"), "83:00.1", "one");
  publish(add_port("org.zes-shim.0"), "83:00.2", "zero");
  EXPECT_EQ(cards(*open_auto(), 3),
            (Words{"0000:01:00.0 ", "0000:05:00.0 zero", "0000:06:00.0 one"}));
}

TEST_F(Guest, WithoutAVfTheHostsAddressStaysUnlessItIsTaken) {
  tree.add_function("0000:03:00.1", 0x1af4, 0x020000, "virtio-pci");
  publish(add_port("org.zes-shim.0"), "03:00.1", "zero");
  publish(add_port("org.zes-shim.1"), "03:00.2", "one");
  EXPECT_EQ(cards(*open_auto(), 2), (Words{"0000:03:00.2 one", "0001:03:00.1 zero"}));
}

TEST_F(Guest, ProgramsPreferTheServiceWhichItselfReadsThePort) {
  add_vf("0000:05:00.0");
  const auto node = add_port("org.zes-shim.0");
  publish(node, "83:00.1", "port");
  run_service("05:00.0");
  EXPECT_EQ(cards(*open_auto(), 1), Words{"0000:05:00.0 service"});
  EXPECT_EQ(cards(*open_relay(""), 1), Words{"0000:05:00.0 port"});
  tree.symlink("dev/virtio-ports/org.zes-shim.0", node);
  EXPECT_EQ(cards(*open_relay(tree.path() / "dev/virtio-ports/org.zes-shim.0"), 1),
            Words{"0000:05:00.0 port"});
}

TEST_F(Guest, ThePortTheVfAndTheServiceMayAllComeAfterTheProgram) {
  const auto backend = open_auto();
  EXPECT_THAT(backend->scan().value().cards, testing::IsEmpty());
  const auto node = add_port("org.zes-shim.0");
  publish(node, "83:00.1", "port");
  EXPECT_EQ(cards(*backend, 1), Words{"0000:83:00.1 port"});
  add_vf("0000:05:00.0");
  wait_until([&] { return cards(*backend, 1) == Words{"0000:05:00.0 port"}; });

  const auto with_port = open_descriptors();
  run_service("06:00.0");
  EXPECT_EQ(cards(*backend, 1), Words{"0000:06:00.0 service"});
  EXPECT_LT(open_descriptors(), with_port) << "the service needs the port";
}

TEST_F(Guest, OnePortMayCarrySeveralVfs) {
  add_vf("0000:05:00.0");
  add_vf("0000:06:00.0");
  publish(add_port("org.zes-shim.0"), "83:00.1", "first", "83:00.4");
  EXPECT_EQ(cards(*open_auto(), 2), (Words{"0000:05:00.0 first", "0000:06:00.0 "}));
}

// The same choice on a host, for a process that perf refuses or lets in.
class HostService : public Guest {
 protected:
  HostService() { tree.add_card({}); }

  void publish_host(std::chrono::hours age = {}) {
    auto line = vf_line("03:00.0", 1h);
    line.time = std::chrono::system_clock::now() - age;
    tree.write("run/zes-top/host/gpu", encode(line));
  }

  std::unique_ptr<Backend> open(int perf_error) {
    struct Kernel final : sysfs::Syscalls {
      int perf_event_open(const perf_event_attr&, pid_t, int, int, unsigned long) override {
        errno = error;
        return error == 0 ? ::dup(STDERR_FILENO) : -1;
      }
      int ioctl(int, unsigned long, void*) override { return -1; }
      ssize_t read(int, void*, std::size_t) override { return -1; }
      int error = 0;
    };
    const auto kernel = std::make_shared<Kernel>();
    kernel->error = perf_error;
    return open_auto_backend_with({.root = tree.path()}, kernel).value();
  }
};

TEST_F(HostService, ServesOnlyThoseWithoutPerfRights) {
  publish_host();
  EXPECT_EQ(open(0)->name(), "sysfs");
  for (const int error : {EACCES, EPERM, ENOSYS}) EXPECT_EQ(open(error)->name(), "relay") << error;
}

TEST_F(HostService, IsTakenOnceItIsFreshAndThenKept) {
  publish_host(4h);
  const auto backend = open(EACCES);
  EXPECT_EQ(backend->name(), "sysfs");
  publish_host();
  const auto card = backend->scan().value().cards.at(0);
  EXPECT_TRUE(backend->second_hand());
  tree.remove("run/zes-top/host/gpu");
  EXPECT_EQ(backend->scan().value().cards.at(0), card);
}

TEST_F(HostService, IsNotReadBackByItsPublisher) {
  publish_host();
  const auto held = sysfs::Dir::root(tree.path().string()).open("run/zes-top/host/gpu");
  EXPECT_EQ(open(EACCES)->name(), "sysfs");
}

TEST_F(Guest, DoctorTellsOfTheRelay) {
  add_vf("0000:05:00.0");
  add_port("org.zes-shim.0");
  const auto silent = doctor(1);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "has no publisher", silent);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "systemctl start zes-shim-guest", silent);
  run_service("05:00.0");
  const auto heard = doctor(0);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "ok relay port org.zes-shim.0 is for 0000:05:00.0",
                      heard);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "(by relay)", heard);
}

}  // namespace
}  // namespace zes::test
