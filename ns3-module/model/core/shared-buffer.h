#pragma once

#include <algorithm>
#include <cstdint>

namespace ns3::fabric {

/// The buffer that the frames of one traffic class from one ingress port occupy.
struct IngressAccount {
  /// Each account may use this much without drawing on the shared pool.
  static constexpr std::int64_t kReserveBytes = 4096;

  std::int64_t bytes = 0;
  /// Frames that arrived beyond the threshold, while the pause was taking effect.
  std::int64_t headroomBytes = 0;

  std::int64_t SharedBytes() const { return std::max<std::int64_t>(0, bytes - kReserveBytes); }
};

/// An ingress port's claim on its switch's buffer.
struct IngressLimits {
  static constexpr std::uint8_t kLargestShift = 3;

  std::int64_t headroomBytes = 0;
  /// An account may take the free pool over 2^shift (the dynamic threshold of Choudhury and Hahne).
  std::uint8_t shift = 0;
};

/// A switch's packet buffer, accounted by ingress as in Broadcom's switches and the peers. The next
/// switch may be another thread's, and cores fetch cache lines in pairs.
class alignas(128) SharedBuffer {
 public:
  SharedBuffer() = default;
  /// `poolBytes` is what is left of `sizeBytes` after the ports' reserves and headroom.
  SharedBuffer(std::int64_t sizeBytes, std::int64_t poolBytes)
      : m_freeBytes(sizeBytes), m_freePoolBytes(poolBytes), m_poolBytes(poolBytes) {}

  /// Gives false if the pool does not have that much.
  bool SetAside(std::int64_t bytes) {
    m_freePoolBytes -= bytes;
    m_poolBytes -= bytes;
    return m_poolBytes >= 0;
  }

  std::int64_t Threshold(const IngressLimits& limits) const {
    return m_freePoolBytes >> limits.shift;
  }

  /// Whether a frame that leaves at once would neither be refused nor cause a pause.
  bool IsBelowThresholds(const IngressAccount& account, const IngressLimits& limits,
                         std::int64_t bytes) const {
    // Twice the frame: it raises the account and lowers the threshold.
    return account.headroomBytes == 0 && account.bytes + 2 * bytes < Threshold(limits) &&
           bytes <= m_freeBytes;
  }

  bool HasRoom(const IngressAccount& account, const IngressLimits& limits,
               std::int64_t bytes) const {
    return bytes <= m_freeBytes && (IsWithinThreshold(account, limits, bytes) ||
                                    account.headroomBytes + bytes <= limits.headroomBytes);
  }

  /// Takes the frame in, or gives false if it must be dropped.
  bool Admit(IngressAccount& account, const IngressLimits& limits, std::int64_t bytes) {
    if (!HasRoom(account, limits, bytes)) return false;
    if (IsWithinThreshold(account, limits, bytes)) {
      account.bytes += bytes;
      m_freePoolBytes -= std::min(account.SharedBytes(), bytes);
    } else {
      account.headroomBytes += bytes;
    }
    m_freeBytes -= bytes;
    return true;
  }

  void Release(IngressAccount& account, std::int64_t bytes) {
    const std::int64_t fromHeadroom = std::min(account.headroomBytes, bytes);
    m_freePoolBytes += std::min(bytes - fromHeadroom, account.SharedBytes());
    account.headroomBytes -= fromHeadroom;
    account.bytes -= bytes - fromHeadroom;
    m_freeBytes += bytes;
  }

  bool ShouldPause(const IngressAccount& account, const IngressLimits& limits) const {
    return account.headroomBytes > 0 || account.SharedBytes() >= Threshold(limits);
  }

  bool ShouldResume(const IngressAccount& account, const IngressLimits& limits) const {
    constexpr std::int64_t kHysteresisBytes = 3072;
    return account.headroomBytes == 0 &&
           (account.SharedBytes() == 0 ||
            account.SharedBytes() + kHysteresisBytes <= Threshold(limits));
  }

 private:
  bool IsWithinThreshold(const IngressAccount& account, const IngressLimits& limits,
                         std::int64_t bytes) const {
    return account.bytes + bytes - IngressAccount::kReserveBytes <=
           std::max<std::int64_t>(0, Threshold(limits));
  }

  std::int64_t m_freeBytes = 0;
  std::int64_t m_freePoolBytes = 0;
  std::int64_t m_poolBytes = 0;
};

}  // namespace ns3::fabric
