#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "huge-pages.h"

namespace ns3::fabric {

/// Objects at fixed addresses, handed out again newest first, while they are still in the cache.
/// An object comes back as it was left.
template <typename T>
class Pool {
 public:
  T* Take() {
    if (m_free.empty()) [[unlikely]]
      Grow();
    T* object = m_free.back();
    m_free.pop_back();
    return object;
  }
  void Return(T* object) { m_free.push_back(object); }

  /// Takes one in `shares` of the free objects of another pool, which must last as long as this.
  void TakeFreeFrom(Pool& other, std::size_t shares = 1) {
    const auto first =
        other.m_free.end() - static_cast<std::ptrdiff_t>(other.m_free.size() / shares);
    m_free.insert(m_free.end(), first, other.m_free.end());
    other.m_free.erase(first, other.m_free.end());
  }

  /// Visits every object, in use or not.
  template <typename Visit>
  void ForEach(Visit visit) {
    for (HugeVector<T>& slab : m_slabs) {
      for (T& object : slab) visit(object);
    }
  }

 private:
  /// Packed in slabs, the objects span few pages. Slabs double until they fill a huge page.
  static constexpr std::size_t kFirstSlabObjects = 256;

  [[gnu::noinline]] void Grow() {
    const std::size_t objects =
        m_slabs.empty() ? kFirstSlabObjects
                        : std::min(2 * m_slabs.back().size(), (kHugePageBytes - 1) / sizeof(T) + 1);
    HugeVector<T>& slab = m_slabs.emplace_back(objects);
    for (auto object = slab.rbegin(); object != slab.rend(); ++object) m_free.push_back(&*object);
  }

  std::vector<HugeVector<T>> m_slabs;
  std::vector<T*> m_free;
};

}  // namespace ns3::fabric
