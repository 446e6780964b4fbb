// Real processes in real cgroups, on one render node.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "kernel/stand_in.hpp"
#include "support/process.hpp"

namespace zes::test {
namespace {

// In the script, $0 is zes-top and $node is the card's render node. `join CGROUP` moves a subshell,
// and `nap SECONDS` sleeps. Both are built in, since starting a program takes any time in the rig.
auto run_on_a_card(const std::string& script) {
  const StandIn card;
  const TempDir dir;
  const std::string set_up = R"(
    cd "$1"
    mkdir cgroups && mount -t cgroup2 none cgroups && trap 'umount cgroups' EXIT
    node=/dev/dri/$(cd "$2/drm" && echo renderD*)
    join() { echo $BASHPID >"cgroups/$1/cgroup.procs"; }
    mkfifo silence
    nap() { read -rt "$1" <>silence || true; }
)";
  return run({"bash", "-ec", set_up + script, ZES_TOP, dir.path(), card.sysfs()});
}

TEST(Tenants, OnOneRenderNodeAreBilledForWhatTheirProcessesUsed) {
  const auto outcome = run_on_a_card(R"(
    # work CGROUP ENGINE PERMILLE SECONDS
    work() (
      join "$1"
      exec 3<>"$node" && echo "$2 $3" >&3 && nap "$4"
    )
    pod=kubepods/pod26a1a59b-8013-459b-9a20-a611facb1888
    mkdir -p cgroups/{system.slice/jellyfin.service,lxc/105/ns,$pod/{first,second}}
    work system.slice/jellyfin.service vcs0 400 1000 &
    work system.slice/jellyfin.service vcs1 100 1000 &
    work lxc/105/ns vcs0 250 1000 &
    work $pod/first ccs0 300 1000 &
    nap 2
    "$0" record -n 120 recording &
    recorder=$!
    until [[ -s recording ]]; do nap 0.5; done
    nap 10
    # Too short to be counted, and one that stays for 100 s but works only from its third second on.
    for job in {1..20}; do work lxc/105/ns rcs0 500 0.2; nap 0.3; done &
    (
      join $pod/second
      exec 3<>"$node" && nap 3 && echo ccs1 600 >&3 && nap 97
    ) &
    wait $recorder
    echo 1 | tee cgroups/{system.slice,lxc,kubepods}/cgroup.kill >/dev/null
    wait
    "$0" report --by client --json recording)");
  ASSERT_EQ(outcome.status, 0) << outcome.err;

  std::map<std::string, double> seconds;
  const auto report = nlohmann::json::parse(outcome.out);
  for (const auto& row : report["devices"][0]["rows"]) {
    const auto payer = row.contains("owner") ? row["owner"]["kind"] : row["row"];
    for (const auto& use : row["classes"])
      seconds[payer.get<std::string>() + " " + use["class"].get<std::string>()] = use["engine_s"];
  }
  for (const auto& [bill, used] : {std::pair{"service video", 0.5 * 120},
                                   {"container video", 0.25 * 120},
                                   {"pod compute", 0.3 * 120 + 0.6 * 97}}) {
    EXPECT_NEAR(seconds[bill], used, used / 100) << bill;
  }
  // Ending a process makes each short job last a little longer than its 0.2 s.
  const double short_jobs = seconds["container render"] + seconds["unowned render"];
  EXPECT_GE(short_jobs, 20 * 0.2 * 0.5);
  EXPECT_LT(short_jobs, 20 * 0.25 * 0.5);
  EXPECT_GT(seconds["unowned render"], 1.5);
}

TEST(Tenants, AChildOfAKeeperIsListedAtOnceWithTheDescriptorThatItInherits) {
  const auto outcome = run_on_a_card(R"(
    mkdir -p cgroups/system.slice/{seatd,kiosk}.service
    "$0" --json -n 11 | (
      join system.slice/seatd.service && exec 3<>"$node"
      for _ in {1..9}; do read -r; done    # past the time in which any new process is searched
      (join system.slice/kiosk.service && read -r && read -r && echo "$REPLY")
      true
    ))");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto listed = nlohmann::json::parse(outcome.out).at("devices").at(0).at("processes");
  ASSERT_EQ(listed.size(), 1) << listed;
  EXPECT_EQ(listed[0].at("owner").at("name"), "kiosk.service");
}

}  // namespace
}  // namespace zes::test
