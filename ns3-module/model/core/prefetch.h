#pragma once

#include <cstddef>

namespace ns3::fabric {

inline constexpr std::size_t kCacheLineBytes = 64;

/// Another thread may own the object, so this must not read it.
inline void FetchLines(const void* object, std::size_t lines = 1) {
  for (std::size_t line = 0; line < lines; ++line)
    __builtin_prefetch(static_cast<const char*>(object) + line * kCacheLineBytes);
}

/// Null is allowed.
template <typename T>
void FetchWhole(const T* object) {
  // One that is not aligned to a line may begin near the end of one.
  constexpr std::size_t kLatestOffset = kCacheLineBytes - alignof(T);
  if (object != nullptr) FetchLines(object, (kLatestOffset + sizeof(T) - 1) / kCacheLineBytes + 1);
}

}  // namespace ns3::fabric
