// libFuzzer's entry points. RAILYARD_FUZZ_TARGET names the target.

#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <sys/mman.h>
#include <unistd.h>

#include "common/error.h"
#include "tests/fuzz/fuzz-targets.h"

namespace {

const railyard::testing::FuzzTarget& ChosenTarget() {
  const char* name = std::getenv("RAILYARD_FUZZ_TARGET");
  for (const auto& target : railyard::testing::FuzzTargets()) {
    if (name != nullptr && target.name == name) return target;
  }
  throw std::invalid_argument("RAILYARD_FUZZ_TARGET names no target");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const railyard::testing::FuzzTarget& target = ChosenTarget();
  // The readers take paths, so the input goes to a file in memory.
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes, size, 0) != static_cast<ssize_t>(size)) {
    std::abort();
  }
  try {
    target.read("/proc/self/fd/" + std::to_string(file));
  } catch (const railyard::InputError&) {
    // A refusal is a right answer.
  }
  return 0;
}
