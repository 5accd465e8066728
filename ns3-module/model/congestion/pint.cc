#include <algorithm>
#include <cmath>
#include <vector>

#include "ns3/double.h"

#include "rounds.h"
#include "utilisation-control.h"

namespace ns3 {

/// HPCC over PINT (Ben Basat et al., SIGCOMM 2020), as in the HPCC simulator: each switch port
/// averages its own utilisation, and a packet carries only the logarithm of the largest.
class FabricPint : public FabricUtilisationControl {
 public:
  static TypeId GetTypeId();

  Needs GetNeeds() const override {
    return {.everyAck = true, .telemetry = true, .extraHeaderBytes = 2, .repacesAtOnce = true};
  }
  void Prepare(std::uint32_t portCount, std::int64_t longestRttPs) override {
    m_meters.assign(portCount, {});
    m_periodPs = static_cast<double>(std::max<std::int64_t>(1, longestRttPs));
  }
  void OnHop(const FabricHop& hop, double random, FabricTelemetry& telemetry) override {
    telemetry.digest = std::max(telemetry.digest, Encode(Measure(hop), random));
  }
  bool IsThreadSafe() const override { return true; }
  std::unique_ptr<FabricController> CreateController(FabricSender& sender) const override;

 private:
  class Controller;

  /// Code 0 stands for one part in this many of a link's capacity.
  static constexpr double kResolution = 512;

  /// A port as its last data packet left it.
  struct Meter {
    double utilisation = 0;
    std::int64_t timePs = 0;
    std::uint64_t sentBytes = 0;
  };

  double Measure(const FabricHop& hop);
  std::uint64_t Encode(double utilisation, double random) const;
  double Decode(std::uint64_t code) const {
    return std::pow(m_logBase, static_cast<double>(code)) / kResolution;
  }

  double m_logBase = 0;
  double m_feedbackProbability = 0;
  /// What the ports average over.
  double m_periodPs = 0;
  std::vector<Meter> m_meters;
};

class FabricPint::Controller : public FabricController {
 public:
  Controller(const FabricPint& scheme, const FabricSender& sender)
      : m_scheme(scheme), m_reference{sender.lineRateBps} {}

  void OnAck(FabricSender& sender, const FabricAck& ack) override {
    if (ack.random >= m_scheme.m_feedbackProbability) return;
    const fabric::AckRole role = m_rounds.Advance(sender);
    if (role == fabric::AckRole::First) return;
    const Reference next =
        m_scheme.React(m_reference, m_scheme.Decode(ack.telemetry->digest), sender);
    sender.rateBps = next.rateBps;
    if (role == fabric::AckRole::EndsRound) m_reference = next;
  }

 private:
  const FabricPint& m_scheme;
  Reference m_reference;
  fabric::Rounds m_rounds;
};

NS_OBJECT_ENSURE_REGISTERED(FabricPint);

TypeId FabricPint::GetTypeId() {
  static const TypeId kTypeId =
      TypeId("ns3::FabricPint")
          .SetParent<FabricUtilisationControl>()
          .SetGroupName("GpuFabric")
          .AddConstructor<FabricPint>()
          .AddAttribute("PintLogBase", "Ratio of one reported utilisation to the next lower",
                        DoubleValue(1.05), MakeDoubleAccessor(&FabricPint::m_logBase),
                        MakeDoubleChecker<double>(1.0002, 512))
          .AddAttribute("PintProb", "Share of ACKs that bring a report", DoubleValue(1),
                        MakeDoubleAccessor(&FabricPint::m_feedbackProbability),
                        MakeDoubleChecker<double>(0, 1));
  return kTypeId;
}

double FabricPint::Measure(const FabricHop& hop) {
  constexpr std::uint64_t kQueueUnitBytes = 256;
  Meter& meter = m_meters[hop.port];
  const auto gapPs = static_cast<double>(hop.timePs - meter.timePs);
  const double spanPs = std::max(gapPs, m_periodPs);
  const double weight = gapPs / spanPs;
  const double bytesPerPs = static_cast<double>(hop.rateBps) / 8e12;
  const auto queueBytes = static_cast<double>(hop.queueBytes - hop.queueBytes % kQueueUnitBytes);
  const double sent = static_cast<double>(hop.sentBytes - meter.sentBytes) / (bytesPerPs * spanPs);
  const double queued = weight * queueBytes / (bytesPerPs * m_periodPs);
  meter = {(1 - weight) * meter.utilisation + sent + queued, hop.timePs, hop.sentBytes};
  return meter.utilisation;
}

/// Rounds up or down at random, so that the decoded value is right on average.
std::uint64_t FabricPint::Encode(double utilisation, double random) const {
  const double parts = std::max(1.0, std::ceil(utilisation * kResolution));
  const auto code = static_cast<std::uint64_t>(std::log(parts) / std::log(m_logBase));
  const double excess = parts / (Decode(code) * kResolution) - 1;
  return random * (m_logBase - 1) < excess ? code + 1 : code;
}

std::unique_ptr<FabricController> FabricPint::CreateController(FabricSender& sender) const {
  return std::make_unique<Controller>(*this, sender);
}

}  // namespace ns3
