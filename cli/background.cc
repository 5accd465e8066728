#include "cli/background.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "astra/workload/flows/flow-file.h"
#include "cli/traffic-flags.h"

namespace railyard {
namespace {

/// Where time begins in the flow files of the HPCC simulator and of ConWeave.
constexpr Picoseconds kPeersTimeOrigin = 2 * kSecond;

}  // namespace

void Background::DeclareFlags(CommandLine& line) {
  line.AddRepeatable(
      {{"--background"}, "FILE", "a flow file, whose flows run beside the job until it ends"});
  DeclareGeneratorFlags(line);
}

Background::Background(const CommandLine& line, Simulation& simulation, Picoseconds jobTime)
    : m_simulation(simulation) {
  if (GeneratorName(line).empty() && !line.Has("--background")) {
    if (line.Has("--start"))
      line.Fail("--start needs --background, --cdf, --incast or --permutation");
    return;
  }
  const std::vector<FlowHost> hosts = simulation.FlowHosts();
  std::vector<Flow> flows;
  for (const Fields& path : line.Values("--background")) {
    TextReader reader(path.Peek());
    const std::vector<Flow> ofFile = ReadFlowFile(reader, simulation.GetLog(), &hosts);
    const Picoseconds origin = FirstStartOf(ofFile) >= kPeersTimeOrigin ? kPeersTimeOrigin : 0;
    for (Flow flow : ofFile) {
      flow.start -= origin;
      flows.push_back(flow);
    }
  }
  Traffic traffic = ReadTraffic(line, std::move(flows), hosts, simulation.Seed(),
                                std::min(jobTime, simulation.PacketNetwork().StopTime()));
  RequireRoomFor(traffic, true);
  m_flows = std::move(traffic.flows);
  m_work = traffic.work;
}

void Background::Start(ResultFolder& folder) {
  if (m_flows) m_run.emplace(m_simulation.PacketNetwork(), m_flows, folder);
}

void Background::Conclude(JobRecord& job) {
  if (!m_run) return;
  m_run->Conclude(job);
  const FlowPlayer& player = m_run->Player();
  Log& log = m_simulation.GetLog();
  if (player.Started() == 0) log.Warn("no background flow started before the job ended");
  if (player.Failed() > 0) {
    log.Warn(fmt::format("{} of the background flows could not arrive; {}", player.Failed(),
                         player.Failures().front()));
  }
}

}  // namespace railyard
