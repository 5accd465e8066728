#pragma once

#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace railyard {

/// Plain values on their way to another process of the same program, taken in the order put.
class PackedValues {
 public:
  explicit PackedValues(std::string bytes = {}) : m_bytes(std::move(bytes)) {}

  const std::string& Bytes() const { return m_bytes; }

  /// `T` must hold no pointer.
  template <typename T>
  void Put(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    m_bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void PutText(std::string_view text) {
    Put(text.size());
    m_bytes.append(text);
  }

  template <typename T>
  T Take() {
    T value;
    std::memcpy(&value, Next(sizeof value).data(), sizeof value);
    return value;
  }
  std::size_t TakeCount() { return Take<std::size_t>(); }
  std::string TakeText() { return std::string(Next(TakeCount())); }

 private:
  std::string_view Next(std::size_t size) {
    if (size > m_bytes.size() - m_taken) throw std::runtime_error("a rank's report is cut short");
    return std::string_view(m_bytes).substr(std::exchange(m_taken, m_taken + size), size);
  }

  std::string m_bytes;
  std::size_t m_taken = 0;
};

}  // namespace railyard
