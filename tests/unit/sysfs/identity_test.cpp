// Whose a process is, on each kind of host.

#include "backend/sysfs/owners/identity.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "backend/sysfs/owners/command_line.hpp"
#include "unit/sysfs/machine.hpp"

namespace zes::test {
namespace {

using namespace std::chrono_literals;

// Words with spaces between them, as a cmdline.
std::string command_line(std::string words) {
  std::ranges::replace(words, ' ', '\0');
  return words + '\0';
}

TEST(ParseVmName, KnowsQemusForms) {
  for (const auto& [arguments, name] : std::initializer_list<std::pair<const char*, const char*>>{
           {"-name guest=web,debug-threads=on -S", "web"},
           {"-name guest=a,,b=c,,,debug-threads=on", "a,b=c,"},
           {"-m 4G --name web", "web"},
           {"-name a,,b,process=worker", "a,b"},
           {"-name process=worker", "worker"},
           {"-name old -name debug-threads=on,guest=new -name process=worker", "new"},
           {"-name web,debug-threads", "web"},
           {"-m 4G -name", ""}}) {
    EXPECT_EQ(sysfs::parse_vm_name(command_line(std::string{"kvm "} + arguments)), name);
  }
}

// Process 7 on some host. In its texts, UID stands for a pod's uid and ID for a container's id.
struct HostSetup {
  const char* what;
  const char* owner;  // "KIND NAME" or "KIND NAME: TITLE"
  std::string cgroup;
  std::string command = "ffmpeg";  // one that begins with + holds a VFIO device
  std::map<std::string, std::string> files;
};

std::string filled_in(std::string text) {
  for (const auto& [mark, value] :
       {std::pair<std::string, std::string>{"U_D", "26a1a59b_8013_459b_9a20_a611facb1888"},
        {"UID", "26a1a59b-8013-459b-9a20-a611facb1888"},
        {"ID", "0123456789ab" + std::string(52, 'c')}}) {
    for (auto at = text.find(mark); at != std::string::npos; at = text.find(mark))
      text.replace(at, mark.size(), value);
  }
  return text;
}

std::string domain(const std::string& inside, unsigned pid = 7) {
  return fmt::format("<domstatus pid='{}'><domain id='3'>{}</domain></domstatus>", pid, inside);
}

const std::string libvirt_scope =
    R"(/machine.slice/machine-qemu\x2d3\x2dweb.scope/libvirt/emulator)";
const std::string of_alice = "/user.slice/user-1000.slice/user@1000.service/app.slice";
const std::string in_session = "/user.slice/user-1000.slice/session-2.scope";
const std::pair<std::string, std::string> pod_log{"var/log/pods/red_web-0_UID/app", ""};

std::vector<HostSetup> vm_setups() {
  return {
      {"libvirt", "vm web", libvirt_scope, "+qemu-system-x86_64 -name guest=web"},
      {"libvirt without systemd", "vm web", "/machine/qemu-3-web.libvirt-qemu/emulator", "+any"},
      {"a helper of libvirt's VM",
       "vm web (dev)",
       libvirt_scope,
       "vhost-user-gpu",
       {{"run/libvirt/qemu/web (dev).xml", domain("<name>web (dev)</name>", 6)}}},
      {"libvirt's cloud-hypervisor", "vm web", R"(/machine.slice/machine-ch\x2d3\x2dweb.scope)",
       "+cloud-hypervisor"},
      {"TrueNAS",
       "vm 7b1e: photos & films",
       libvirt_scope,
       "+qemu-system-x86_64 -name guest=7b1e",
       {{"run/libvirt/qemu/7b1e.xml",
         domain("<name>7b1e</name><title>photos &amp; films</title>")}}},
      {"OpenStack",
       "vm instance-2a: db",
       libvirt_scope,
       "+qemu-kvm -name guest=instance-2a",
       {{"proc/7/root/run/libvirt/qemu/instance-2a.xml",
         domain("<name>instance-2a</name><metadata><n:instance><n:flavor "
                "name='big'/><n:name>db</n:name></n:instance></metadata>")}}},
      {"CloudStack, seen from a container",
       "vm i-2-10-VM: db",
       "/../.." + libvirt_scope,
       "+qemu-kvm -name i-2-10-VM",
       {{"proc/1/root/run/libvirt/qemu/i-2-10-VM.xml",
         domain("<name>i-2-10-VM</name><metadata><c:instance><c:name>x</c:name><c:display_name>db</"
                "c:display_name></c:instance></metadata>")}}},
      {"Proxmox", "vm 101 (web)", "/qemu.slice/101.scope",
       "+/usr/bin/kvm -id 101 -name web,debug-threads=on"},
      {"a helper of Proxmox's VM",
       "vm 101 (web)",
       "/qemu.slice/101.scope",
       "virtiofsd",
       {{"etc/pve/qemu-server/101.conf", "cores: 2\nname: web\n"}}},
      {"systemd-vmspawn", "vm a-b", R"(/machine.slice/systemd-vmspawn@a\x2db.service)"},
      {"a VM of machined",
       "vm web",
       "/machine.slice/machine-web.scope",
       "+any",
       {{"run/systemd/machines/web", "CLASS=vm\n"}}},
      {"microvm.nix",
       "vm box",
       "/system.slice/system-microvm.slice/microvm@box.service",
       "+microvm@box --cpus boot=2",
       {{"proc/7/comm", "cloud-hyperviso\n"}}},
      {"Incus", "vm web", "/system.slice/incus.service",
       "+/opt/incus/bin/qemu-system-x86_64 -name web"},
      {"crosvm in a unit", "vm games", "/system.slice/games.service",
       "+crosvm run -s /run/crosvm.sock"},
      {"cloud-hypervisor under a daemon",
       "vm db",
       "/system.slice/vmd.service",
       "+cloud-hypervisor --api-socket path=/run/vms/db/api.sock",
       {{"proc/7/status", "PPid:\t90\n"}}},
      {"Firecracker", "vm job-4", "/firecracker/job-4",
       "+firecracker --id job-4 --api-sock /run/firecracker.socket"},
      {"QEMU by hand, under another name", "vm web", in_session,
       "+mine -name web -device vfio-pci,host=03:00.1"},
      {"a VM without any name", "vm crosvm (pid 7)", in_session, "+crosvm run"},
      {"KubeVirt",
       "pod red/web-0",
       "/kubepods/burstable/podUID/ID",
       "+qemu-kvm -name guest=red_web",
       {pod_log}},
      {"Kata",
       "pod red/web-0",
       "/kata_overhead/ID",
       "+qemu-system-x86_64 -name sandbox-ID",
       {{"run/containerd/io.containerd.runtime.v2.task/k8s.io/ID/config.json",
         R"({"annotations":{"io.kubernetes.cri.sandbox-namespace":"red","io.kubernetes.cri.sandbox-name":"web-0"}})"}}},
  };
}

std::vector<HostSetup> other_setups() {
  return {
      {"Kubernetes",
       "pod red/web-0",
       "/kubepods.slice/kubepods-besteffort-podU_D.slice/crio-ID.scope",
       "ffmpeg",
       {pod_log}},
      {"k3s",
       "pod red/web-0",
       "/system.slice/kubepods-besteffort-podU_D.slice:cri-containerd:ID",
       "ffmpeg",
       {pod_log}},
      {"a pod, seen from another",
       "pod red/web-0",
       "/../../podUID/ID",
       "ffmpeg",
       {{"proc/1/root/" + pod_log.first, ""}}},
      {"a pod without the host's files",
       "pod UID: red/web-0",
       "/kubepods/podUID/ID",
       "ffmpeg",
       {{"proc/7/root/etc/hostname", "web-0\n"},
        {"proc/7/root/var/run/secrets/kubernetes.io/serviceaccount/namespace", "red"}}},
      {"a pod on the host's network",
       "pod UID",
       "/kubepods/podUID/ID",
       "ffmpeg",
       {{"proc/7/root/etc/hostname", "node-3\n"}, {"proc/sys/kernel/hostname", "node-3\n"}}},
      {"Docker",
       "container 0123456789ab: plex",
       "/system.slice/docker-ID.scope",
       "ffmpeg",
       {{"var/lib/docker/containers/ID/config.v2.json", R"({"Name":"/plex"})"}}},
      {"Docker with cgroupfs",
       "container 0123456789ab",
       "/docker/ID",
       "ffmpeg",
       {{"proc/7/root/etc/hostname", "0123456789ab\n"}}},
      {"Podman",
       "container 0123456789ab: plex",
       "/machine.slice/libpod-ID.scope/container",
       "ffmpeg",
       {{"var/lib/containers/storage/overlay-containers/containers.json",
         R"([7,{"id":"ID","names":["plex"]}])"}}},
      {"rootless Podman", "container 0123456789ab", of_alice + "/libpod-ID.scope/container"},
      {"a quadlet", "container photo-index", "/system.slice/photo-index.service/libpod-payload-ID"},
      {"a rootless quadlet", "container alice/photos",
       of_alice + "/photos.service/libpod-payload-ID"},
      {"ctr", "container redis", "/default/redis"},
      {"Docker in Incus", "container media", "/lxc.payload.media/docker/ID"},
      {"Proxmox",
       "container 105: cams",
       "/../../lxc/105/ns/init.scope",
       "ffmpeg",
       {{"etc/pve/lxc/105.conf", "arch: amd64\r\nhostname: cams\r\n"}}},
      {"libvirt's LXC", "container web", R"(/machine.slice/machine-lxc\x2d4711\x2dweb.scope)"},
      {"nspawn", "container a-b", R"(/machine.slice/machine-a\x2db.scope/payload)"},
      {"nspawn, seen from Podman", "container farm", "/../systemd-nspawn@farm.service/payload"},
      {"a newer nspawn, seen from Podman", "container farm", "/../farm.scope/payload"},
      {"a service", "service jellyfin.service", "/system.slice/jellyfin.service/worker"},
      {"cgroup v1", "service jellyfin.service",
       "/\n2:name=systemd:/system.slice/jellyfin.service\n1:cpu:/"},
      {"a desktop", "user alice", of_alice + "/firefox.service"},
      {"a user without a login", "user 1001", "/user.slice/user-1001.slice/session-2.scope"},
      {"no systemd", "user alice", "/", "ffmpeg", {{"proc/7/status", "Uid:\t1000\t0\t0\t0\n"}}},
      {"conmon",
       "user root",
       "/machine.slice/libpod-conmon-ID.scope",
       "conmon",
       {{"proc/7/status", "Uid:\t0\n"}}},
      {"DPDK", "service net.service", "/system.slice/net.service", "+testpmd -name x"},
  };
}

std::vector<HostSetup> impostors() {
  return {
      {"a container as a VM", "container 212", "/lxc/212/ns/qemu.slice/100.scope",
       "+kvm -id 100 -name billing"},
      {"a pod as another",
       "pod red/web-0",
       "/kubepods/podUID/ID",
       "ffmpeg",
       {pod_log, {"proc/7/root/etc/hostname", "db-0\n"}}},
      {"a user as a VM", "user alice", in_session, "kvm -id 100 -name billing"},
      {"a user's cgroup as a VM", "user alice", of_alice + "/qemu.slice/100.scope",
       "kvm -id 100 -name billing"},
      {"a user's cgroup as a pod",
       "pod alice/UID",
       of_alice + "/kubepods/podUID",
       "ffmpeg",
       {pod_log}},
      {"a user's VM as Proxmox's", "vm billing", in_session, "+kvm -id 100 -name billing"},
      {"a user's VM as libvirt's",
       "vm kvm (pid 7): web",
       in_session,
       "+kvm -name web",
       {{"run/libvirt/qemu/web.xml", domain("<name>web</name>", 6)}}},
  };
}

struct Tenant {
  explicit Tenant(const HostSetup& setup) : holds_vfio{setup.command.starts_with('+')} {
    const auto command = filled_in(setup.command.substr(holds_vfio ? 1 : 0));
    tree.write("etc/passwd", "root:x:0:0::/:\nalice:x:1000:1000::/:\n");
    tree.write("proc/7/cgroup", filled_in("0::" + setup.cgroup + "\n"));
    tree.write("proc/7/cmdline", command_line(command));
    tree.write("proc/7/comm", after_last(command.substr(0, command.find(' ')), '/').substr(0, 15));
    for (const auto& [name, text] : setup.files) tree.write(filled_in(name), filled_in(text));
  }

  std::string owner(Clock::duration wait = {}) {
    const auto found = identities.of(7, now += wait, holds_vfio);
    if (!found) return found.error().reason;
    const auto& [kind, name, title] = (*found)->owner;
    return fmt::format("{} {}{}{}", kind, name, title.empty() ? "" : ": ", title);
  }

  bool holds_vfio;
  TempDir tree;
  sysfs::Identities identities{sysfs::Dir::root(tree.path().string())};
  Time now{1s};
};

void expect_owners(const std::vector<HostSetup>& setups) {
  for (const auto& setup : setups)
    EXPECT_EQ(Tenant{setup}.owner(), filled_in(setup.owner)) << setup.what;
}

TEST(Identity, VmsHaveTheirOperatorsNames) { expect_owners(vm_setups()); }
TEST(Identity, SoHavePodsContainersServicesAndUsers) { expect_owners(other_setups()); }
TEST(Identity, NobodyGetsOntoAnothersBill) { expect_owners(impostors()); }

TEST(Identity, AnyProgramThatRunsAGuestIsAVm) {
  Tenant vmm{{.cgroup = "/system.slice/guest@db.service", .command = "+own-vmm"}};
  vmm.tree.symlink("proc/7/fd/5", "anon_inode:kvm-vm");
  EXPECT_EQ(vmm.owner(), "vm db");
}

TEST(Identity, FollowsAMoveAndTheHostsFiles) {
  Tenant job{{.cgroup = "/system.slice/containerd.service"}};
  EXPECT_EQ(job.owner(), "service containerd.service");
  job.tree.write("proc/7/cgroup", filled_in("0::/kubepods/podUID/ID\n"));
  EXPECT_EQ(job.owner(2s), filled_in("pod UID"));
  job.tree.write(filled_in(pod_log.first), "");
  EXPECT_EQ(job.owner(20s), "pod red/web-0");
}

TEST(Identity, ALackOfDescriptorsGivesNoWrongName) {
  // UndefinedBehaviorSanitizer needs a pipe to check a type that it has not yet seen.
  ASSERT_EQ((Tenant{{.cgroup = "/kubepods/podUID/ID", .files = {pod_log}}}.owner()),
            "pod red/web-0");
  Tenant job{{.cgroup = "/kubepods/podUID/ID", .files = {pod_log}}};
  {
    const NoDescriptorsLeft shortage;
    EXPECT_THAT(job.owner(), testing::HasSubstr("Too many open files"));
  }
  EXPECT_EQ(job.owner(), "pod red/web-0");
}

TEST(Identity, ATenantsLinksStayInItsRootAndItsFifoIsNotOpened) {
  const auto owner_with = [](const std::function<void(const TempDir&)>& prepare) {
    Tenant job{{.cgroup = "/lxc/105",
                .files = {{"outside", "secret\n"}, {"proc/7/root/inside", "own\n"}}}};
    prepare(job.tree);
    return job.owner();
  };
  constexpr auto hostname = "proc/7/root/etc/hostname";
  EXPECT_EQ(owner_with([&](auto& tree) { tree.symlink(hostname, "/inside"); }),
            "container 105: own");
  EXPECT_EQ(owner_with([&](auto& tree) { tree.symlink(hostname, tree.path() / "outside"); }),
            "container 105");
  EXPECT_EQ(owner_with([&](auto& tree) { tree.symlink(hostname, "../../../../outside"); }),
            "container 105");
  EXPECT_EQ(owner_with([&](auto& tree) { tree.write(hostname, std::string(1U << 20U, 'x')); }),
            "container 105: " + std::string(255, 'x'));
  UniqueFd both_ends;
  EXPECT_EQ(owner_with([&](const TempDir& tree) {
              const auto fifo = tree.write(hostname, "");
              tree.remove(hostname);
              ASSERT_EQ(::mkfifo(fifo.c_str(), 0600), 0);
              both_ends = UniqueFd{::open(fifo.c_str(), O_RDWR | O_CLOEXEC)};
              ASSERT_EQ(::write(both_ends.get(), "piped\n", 6), 6);
            }),
            "container 105");
}

}  // namespace
}  // namespace zes::test
