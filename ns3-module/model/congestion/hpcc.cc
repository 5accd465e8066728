#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ns3/boolean.h"
#include "ns3/uinteger.h"

#include "rounds.h"
#include "utilisation-control.h"

namespace ns3 {

/// HPCC (Li et al., SIGCOMM 2019), as in its authors' simulator: every switch reports its port's
/// counters, and the sender works out how loaded the busiest link is.
class FabricHpcc : public FabricUtilisationControl {
 public:
  static TypeId GetTypeId();

  /// Reports in coarser units depend on all that a port has ever sent.
  Needs GetNeeds() const override {
    return {.everyAck = true,
            .telemetry = true,
            .extraHeaderBytes = m_headerBytes,
            .repacesAtOnce = true,
            .isRepeatable = m_unitMultiple == 0};
  }
  void OnHop(const FabricHop& hop, double random, FabricTelemetry& telemetry) override;
  bool IsThreadSafe() const override { return true; }
  std::unique_ptr<FabricController> CreateController(FabricSender& sender) const override;

 private:
  class Controller;

  bool m_fastReact = false;
  bool m_ratePerHop = false;
  bool m_skipsEmptyQueues = false;
  std::uint32_t m_unitMultiple = 0;
  std::uint32_t m_headerBytes = 0;
};

class FabricHpcc::Controller : public FabricController {
 public:
  explicit Controller(const FabricHpcc& scheme) : m_scheme(scheme) {}

  void OnAck(FabricSender& sender, const FabricAck& ack) override {
    const bool endsRound = m_rounds.Advance(sender) != fabric::AckRole::WithinRound;
    if (!endsRound && !m_scheme.m_fastReact) return;
    const std::vector<FabricHop>& hops = ack.telemetry->hops;
    m_loads.resize(m_scheme.m_ratePerHop ? hops.size() : 1, {.reference = {sender.lineRateBps}});
    for (std::size_t i = 0; i < hops.size(); ++i) {
      if (m_scheme.m_skipsEmptyQueues && !endsRound && hops[i].queueBytes == 0) continue;
      const std::optional<Sample> sample = Measure(hops[i], sender);
      std::optional<Sample>& busiest = m_loads[m_scheme.m_ratePerHop ? i : 0].sample;
      if (sample && (!busiest || sample->utilisation > busiest->utilisation)) busiest = sample;
    }
    Adjust(sender, endsRound);
  }

 private:
  struct Sample {
    double utilisation = 0;
    std::int64_t spanPs = 0;
  };

  /// Of the whole path or, with MULTI_RATE, of one hop.
  struct Load {
    Reference reference;
    double utilisation = 1;
    std::optional<Sample> sample = std::nullopt;
  };

  /// Compares a report with that port's last. Going by port rather than by position keeps this
  /// right when packets take different paths or overtake one another.
  std::optional<Sample> Measure(const FabricHop& hop, const FabricSender& sender) {
    const auto known = std::ranges::lower_bound(m_reports, hop.port, {}, &FabricHop::port);
    if (known == m_reports.end() || known->port != hop.port) {
      m_reports.insert(known, hop);
      return std::nullopt;
    }
    if (hop.timePs <= known->timePs) return std::nullopt;
    const FabricHop last = std::exchange(*known, hop);
    const std::int64_t spanPs = hop.timePs - last.timePs;
    const double sentBps =
        8e12 * static_cast<double>(hop.sentBytes - last.sentBytes) / static_cast<double>(spanPs);
    // The rate that would drain the standing queue in one base RTT.
    const double queuedBps = static_cast<double>(std::min(hop.queueBytes, last.queueBytes)) *
                             static_cast<double>(sender.lineRateBps) /
                             static_cast<double>(sender.baseWindowBytes);
    return Sample{(sentBps + queuedBps) / static_cast<double>(hop.rateBps), spanPs};
  }

  void Adjust(FabricSender& sender, bool endsRound) {
    std::uint64_t lowestBps = sender.lineRateBps;
    bool hasNews = false;
    for (Load& load : m_loads) {
      Reference next = load.reference;
      if (const std::optional<Sample> sample = std::exchange(load.sample, std::nullopt)) {
        const double weight = static_cast<double>(sample->spanPs) /
                              static_cast<double>(std::max(sample->spanPs, sender.baseRttPs));
        load.utilisation += weight * (sample->utilisation - load.utilisation);
        next = m_scheme.React(load.reference, load.utilisation, sender);
        hasNews = true;
      }
      if (endsRound) load.reference = next;
      lowestBps = std::min(lowestBps, next.rateBps);
    }
    if (hasNews) sender.rateBps = lowestBps;
  }

  const FabricHpcc& m_scheme;
  fabric::Rounds m_rounds;
  std::vector<Load> m_loads;
  /// Sorted by port.
  std::vector<FabricHop> m_reports;
};

NS_OBJECT_ENSURE_REGISTERED(FabricHpcc);

TypeId FabricHpcc::GetTypeId() {
  static const TypeId kTypeId =
      TypeId("ns3::FabricHpcc")
          .SetParent<FabricUtilisationControl>()
          .SetGroupName("GpuFabric")
          .AddConstructor<FabricHpcc>()
          .AddAttribute("FastReact", "React to every ACK, not only once a round trip",
                        BooleanValue(true), MakeBooleanAccessor(&FabricHpcc::m_fastReact),
                        MakeBooleanChecker())
          .AddAttribute("MultiRate", "Keep a rate for each hop and send at the lowest",
                        BooleanValue(true), MakeBooleanAccessor(&FabricHpcc::m_ratePerHop),
                        MakeBooleanChecker())
          .AddAttribute("SampleFeedback", "Within a round trip, ignore hops with an empty queue",
                        BooleanValue(false), MakeBooleanAccessor(&FabricHpcc::m_skipsEmptyQueues),
                        MakeBooleanChecker())
          .AddAttribute("IntMulti",
                        "Switches report sent bytes in units of 128 times this, and queues in "
                        "units of 80 times this; 0 for exact reports",
                        UintegerValue(1), MakeUintegerAccessor(&FabricHpcc::m_unitMultiple),
                        MakeUintegerChecker<std::uint32_t>())
          .AddAttribute("IntHeaderBytes", "What telemetry adds to every data packet and ACK",
                        UintegerValue(42), MakeUintegerAccessor(&FabricHpcc::m_headerBytes),
                        MakeUintegerChecker<std::uint32_t>(0, 1000));
  return kTypeId;
}

void FabricHpcc::OnHop(const FabricHop& hop, double /*random*/, FabricTelemetry& telemetry) {
  FabricHop report = hop;
  if (m_unitMultiple != 0) {
    report.sentBytes -= hop.sentBytes % (std::uint64_t{128} * m_unitMultiple);
    report.queueBytes -= hop.queueBytes % (std::uint64_t{80} * m_unitMultiple);
  }
  // Room for the whole of a three-tier path at once, which growth by doubling would overshoot.
  constexpr std::size_t kUsualHops = 5;
  telemetry.hops.reserve(kUsualHops);
  telemetry.hops.push_back(report);
}

std::unique_ptr<FabricController> FabricHpcc::CreateController(FabricSender& /*sender*/) const {
  return std::make_unique<Controller>(*this);
}

}  // namespace ns3
