// pNext under a wrong stype: structs that were never initialised, as xpu-smi passes them, and real
// extensions under a stype of 0, as the Go binding does.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <functional>

#include "api/canary.hpp"
#include "api/rig.hpp"

namespace zes::test {
namespace {

// A page to read and write, and after it one with `protection`.
class TwoPages {
 public:
  explicit TwoPages(int protection) : protection_{protection} {
    std::fill_n(start_, 2 * page_, poison);
  }
  TwoPages(const TwoPages&) = delete;
  TwoPages& operator=(const TwoPages&) = delete;
  ~TwoPages() { munmap(start_, 2 * page_); }

  // A link that starts `offset` bytes from the seam.
  void* link_at(std::ptrdiff_t offset, std::uint32_t type, void* next = nullptr) const {
    auto* link = seam() + offset;
    mprotect(seam(), page_, PROT_READ | PROT_WRITE);
    std::memcpy(link, &type, sizeof type);
    std::memcpy(link + offsetof(zes_base_properties_t, pNext), static_cast<void*>(&next),
                sizeof next);
    mprotect(seam(), page_, protection_);
    return link;
  }

  unsigned char* seam() const { return start_ + page_; }

 private:
  int protection_;
  std::size_t page_ = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  unsigned char* start_ = static_cast<unsigned char*>(
      mmap(nullptr, 2 * page_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

// From here on, the system call `number` ends in `action`.
void refuse_call(std::uint32_t number, std::uint32_t action) {
  sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, action),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const sock_fprog program{std::size(rules), rules};
  ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

class WrongStype : public Rig {
 protected:
  // A call that reads pNext.
  struct Call {
    std::uint32_t type;
    std::uint32_t extension_type;
    std::function<ze_result_t(std::uint32_t stype, void* next)> make;
    std::function<bool(const void* extension)> is_filled;
  };

  void SetUp() override {
    Rig::SetUp();
    if (loader_mode_is("validation")) GTEST_SKIP() << "that layer follows pNext itself";
    const auto meter = list(zesDeviceEnumPowerDomains, card).at(0);
    calls = {{ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES, ZES_STRUCTURE_TYPE_ENGINE_EXT_PROPERTIES,
              caller(zesEngineGetProperties, engines[ccs0], &zes_engine_properties_t::type),
              holds(&zes_engine_ext_properties_t::countOfVirtualFunctionInstance, card_vfs)},
             {ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES, ZES_STRUCTURE_TYPE_DEVICE_EXT_PROPERTIES,
              caller(zesDeviceGetProperties, card, &zes_device_properties_t::numSubdevices),
              holds(&zes_device_ext_properties_t::type, ZES_DEVICE_TYPE_GPU)},
             {ZES_STRUCTURE_TYPE_POWER_PROPERTIES, ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES,
              caller(zesPowerGetProperties, meter, &zes_power_properties_t::maxLimit),
              holds(&zes_power_ext_properties_t::domain, ZES_POWER_DOMAIN_CARD)}};
  }

  void expect_strays_ignored() const {
    for (const auto& call : calls) {
      EXPECT_OK(call.make(call.type, nullptr));  // the first look-up of a name changes errno
      const auto type = call.extension_type;
      TwoPages closed{PROT_NONE};
      TwoPages read_only{PROT_READ};
      TwoPages open{PROT_READ | PROT_WRITE};
      const std::pair<const char*, void*> strays[] = {
          {"non-canonical", wild_pointer()},
          {"never mapped", reinterpret_cast<void*>(8)},
          {"the kernel's", reinterpret_cast<void*>(-8)},
          {"no access", closed.seam()},
          {"misaligned", open.link_at(1, type)},
          {"its pNext is out of reach", closed.link_at(-8, 7)},
          {"read-only", read_only.link_at(64, type)},
          {"its fields are read-only", read_only.link_at(-16, type)},
          {"junk that leads to junk", open.seam() + 256},
          {"a loop", open.link_at(512, 7, open.seam() + 512)},
          {"unmapped", TwoPages{PROT_READ}.link_at(0, type)}};
      for (const auto& [name, stray] : strays) {
        for (const std::uint32_t stype : {0U, 0xa5a5a5a5U, type}) {
          errno = EDOM;
          EXPECT_OK(call.make(stype, stray)) << name;
          EXPECT_EQ(errno, EDOM) << name;
        }
      }
    }
  }

  void expect_extensions_filled() const {
    for (const auto& call : calls) {
      for (const std::uint32_t stype : {0U, 0xa5a5a5a5U}) {
        TwoPages pages{PROT_READ | PROT_WRITE};
        void* across_pages = pages.link_at(-16, call.extension_type, wild_pointer());
        TwoPages constants{PROT_READ};
        EXPECT_OK(call.make(stype, constants.link_at(0, 7, across_pages)));
        EXPECT_TRUE(call.is_filled(across_pages)) << call.type;
      }
    }
  }

  // Runs `confine` and then `check` in a child. What happens only once is done before: the look-up
  // of a name, which ends in a futex call, and UBSan's of a type, which takes a pipe.
  static void expect_when_confined(const std::function<void()>& confine,
                                   const std::function<void()>& check) {
    check();
    EXPECT_EXIT((confine(), check(), _exit(HasFailure())), testing::ExitedWithCode(0), "");
  }

  std::vector<Call> calls;

 private:
  template <typename Handle, typename Properties, typename Field>
  static decltype(Call::make) caller(ze_result_t (*get)(Handle, Properties*), Handle handle,
                                     Field Properties::*field) {
    return [=](std::uint32_t stype, void* next) {
      Chained<Properties> properties{stype, next};
      const auto result = get(handle, properties.get());
      EXPECT_FALSE(untouched((*properties).*field));
      return result;
    };
  }

  template <typename Extension, typename Field>
  static decltype(Call::is_filled) holds(Field Extension::*field, Field value) {
    return [=](const void* link) { return static_cast<const Extension*>(link)->*field == value; };
  }
};

TEST_F(WrongStype, AStrayPointerIsNoChain) { expect_strays_ignored(); }

TEST_F(WrongStype, ARealExtensionIsFilled) { expect_extensions_filled(); }

TEST_F(WrongStype, NeedsNeitherProcessVmReadvNorADescriptor) {
  for (const std::uint32_t action : {SECCOMP_RET_ERRNO | EPERM, SECCOMP_RET_KILL_PROCESS}) {
    const auto confine = [&] {
      for (const auto number : {SYS_process_vm_readv, SYS_process_vm_writev}) {
        refuse_call(number, action);
      }
      const rlimit none{};
      ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &none), 0);
    };
    expect_when_confined(confine, [&] {
      expect_strays_ignored();
      expect_extensions_filled();
    });
  }
}

TEST_F(WrongStype, ARightStypeOrANullPointerIsNotProbed) {
  const auto check = [&] {
    for (const auto& call : calls) {
      TwoPages pages{PROT_READ | PROT_WRITE};
      EXPECT_OK(call.make(call.type, pages.link_at(0, call.extension_type)));
      EXPECT_TRUE(call.is_filled(pages.seam()));
      EXPECT_OK(call.make(0, nullptr));
    }
  };
  expect_when_confined([] { refuse_call(SYS_futex, SECCOMP_RET_KILL_PROCESS); }, check);
}

}  // namespace
}  // namespace zes::test
