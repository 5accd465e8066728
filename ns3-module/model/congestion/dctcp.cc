#include <algorithm>

#include "ns3/double.h"

#include "rounds.h"

namespace ns3 {

/// DCTCP (Alizadeh et al., SIGCOMM 2010) in the HPCC simulator's form, which sets a rate and has
/// no slow start: one cut a round trip, by half the smoothed share of marked packets.
class FabricDctcp : public FabricCongestionControl {
 public:
  static TypeId GetTypeId();

  Needs GetNeeds() const override { return {.everyAck = true, .isRepeatable = true}; }
  bool IsThreadSafe() const override { return true; }
  std::unique_ptr<FabricController> CreateController(FabricSender& sender) const override;

 private:
  class Controller;

  double m_gain = 0;
  DataRate m_additiveStep;
  DataRate m_minRate;
};

class FabricDctcp::Controller : public FabricController {
 public:
  explicit Controller(const FabricDctcp& scheme) : m_scheme(scheme) {}

  void OnAck(FabricSender& sender, const FabricAck& ack) override {
    if (ack.marked) ++m_marks;
    const fabric::AckRole role = m_rounds.Advance(sender);
    if (role == fabric::AckRole::First) m_packets = sender.nextByte / sender.payloadBytes + 1;
    if (role == fabric::AckRole::EndsRound) UpdateAlpha(sender);

    if (m_hasCut && sender.ackedBytes <= m_cutAtByte) return;
    m_hasCut = ack.marked;
    auto rateBps = static_cast<double>(sender.rateBps);
    if (ack.marked) {
      rateBps *= 1 - m_alpha / 2;
      m_cutAtByte = sender.nextByte;
    } else if (role != fabric::AckRole::WithinRound) {
      rateBps += static_cast<double>(m_scheme.m_additiveStep.GetBitRate());
    }
    sender.rateBps = fabric::BoundRate(rateBps, m_scheme.m_minRate, sender);
  }

 private:
  void UpdateAlpha(const FabricSender& sender) {
    const double share = static_cast<double>(m_marks) / static_cast<double>(m_packets);
    m_alpha += m_scheme.m_gain * (std::min(1.0, share) - m_alpha);
    m_marks = 0;
    m_packets = (sender.nextByte - sender.ackedBytes) / sender.payloadBytes + 1;
  }

  const FabricDctcp& m_scheme;
  fabric::Rounds m_rounds;
  double m_alpha = 1;
  /// Of the current round.
  std::uint64_t m_marks = 0;
  std::uint64_t m_packets = 1;
  /// After a cut, the rate is held until a packet sent at the new rate is acknowledged.
  bool m_hasCut = false;
  std::uint64_t m_cutAtByte = 0;
};

NS_OBJECT_ENSURE_REGISTERED(FabricDctcp);

TypeId FabricDctcp::GetTypeId() {
  static const TypeId kTypeId =
      TypeId("ns3::FabricDctcp")
          .SetParent<FabricCongestionControl>()
          .SetGroupName("GpuFabric")
          .AddConstructor<FabricDctcp>()
          .AddAttribute("EwmaGain", "Weight of the newest sample in alpha", DoubleValue(1.0 / 16),
                        MakeDoubleAccessor(&FabricDctcp::m_gain), MakeDoubleChecker<double>(0, 1))
          .AddAttribute("DctcpRateAi", "Increase for each round trip without a cut",
                        DataRateValue(DataRate("1000Mbps")),
                        MakeDataRateAccessor(&FabricDctcp::m_additiveStep), MakeDataRateChecker())
          .AddAttribute("MinRate", "Lowest sending rate", DataRateValue(DataRate("100Mbps")),
                        MakeDataRateAccessor(&FabricDctcp::m_minRate), MakeDataRateChecker());
  return kTypeId;
}

std::unique_ptr<FabricController> FabricDctcp::CreateController(FabricSender& /*sender*/) const {
  return std::make_unique<Controller>(*this);
}

}  // namespace ns3
