#include "formats/results/summary-json.h"

#include <algorithm>
#include <fstream>

#include <nlohmann/json.hpp>

namespace railyard {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kSummaryFormat = 1;

Json FlowsJson(const TrafficRecord& traffic, Picoseconds span) {
  const SlowdownRecord& slowdown = traffic.slowdown;
  return {{"started", traffic.started},
          {"finished", slowdown.flows},
          {"span_us", ToMicroseconds(span)},
          {"mean_fct_us", ToMicroseconds(traffic.meanDuration)},
          {"max_fct_us", ToMicroseconds(traffic.longestDuration)},
          {"mean_slowdown", slowdown.mean},
          {"p50_slowdown", slowdown.p50},
          {"p95_slowdown", slowdown.p95},
          {"p99_slowdown", slowdown.p99},
          {"max_slowdown", slowdown.most}};
}

Json ResultJson(const JobRecord& job) {
  Json exposedByGroup = Json::object();
  for (const ExposedRecord& exposed : job.exposedByGroup) {
    exposedByGroup[exposed.group] = ToMicroseconds(exposed.time);
  }
  Json result = {{"time_us", ToMicroseconds(job.time)},
                 {"compute_us", ToMicroseconds(job.compute)},
                 {"exposed_comm_us", ToMicroseconds(job.exposedCommunication)},
                 {"bubble_us", ToMicroseconds(job.bubble)},
                 {"exposed_by_group_us", exposedByGroup},
                 {"ranks", job.ranks},
                 {"collectives", job.collectives.size()}};
  if (!job.jobs.empty() || job.late > 0) result["late_us"] = ToMicroseconds(job.late);
  if (!job.jobs.empty()) result["iterations"] = job.iterations;
  for (const UnsimulatedRecord::Source& source : job.unsimulated.sources) {
    result["unsimulated"].push_back({{"name", source.name},
                                     {"calls", source.calls},
                                     {"recorded_us", ToMicroseconds(source.recorded)}});
  }
  if (job.traffic) result["flows"] = FlowsJson(*job.traffic, job.Span());
  if (job.check)
    result["check"] = {{"results", job.check->results}, {"faults", job.check->faults.size()}};
  return result;
}

/// "0-7,16,24-31", as a placement file may list them.
std::string GpuRanges(const std::vector<std::uint32_t>& gpus) {
  std::string text;
  for (std::size_t first = 0, end = 1; first < gpus.size(); first = end++) {
    while (end < gpus.size() && gpus[end] == gpus[end - 1] + 1) ++end;
    text += (first == 0 ? "" : ",") + std::to_string(gpus[first]);
    if (end - first > 1) text += "-" + std::to_string(gpus[end - 1]);
  }
  return text;
}

Json JobsJson(const std::vector<JobOutcome>& jobs) {
  Json all = Json::array();
  for (const JobOutcome& job : jobs) {
    const std::optional<double> slowdown = job.Slowdown();
    all.push_back({{"job", all.size()},
                   {"name", job.name},
                   {"ranks", job.gpus.size()},
                   {"gpus", GpuRanges(job.gpus)},
                   {"complete", job.complete},
                   {"start_us", ToMicroseconds(job.start)},
                   {"time_us", ToMicroseconds(job.Duration())},
                   {"compute_us", ToMicroseconds(job.compute)},
                   {"exposed_comm_us", ToMicroseconds(job.exposedCommunication)},
                   {"bubble_us", ToMicroseconds(job.bubble)},
                   {"late_us", ToMicroseconds(job.late)},
                   {"alone_us", job.alone ? Json(ToMicroseconds(*job.alone)) : Json()},
                   {"slowdown", slowdown ? Json(*slowdown) : Json()}});
  }
  return all;
}

Json NetworkJson(const NetworkRecord& network) {
  return {{"bytes_sent", network.bytesSent},
          {"bytes_delivered", network.bytesDelivered},
          {"bytes_retransmitted", network.bytesRetransmitted},
          {"drops", network.drops},
          {"ecn_marks", network.ecnMarks},
          {"cnps", network.cnps},
          {"pfc_pauses", network.pfcPauses},
          {"max_queue_bytes", network.maxQueueBytes},
          {"timeouts", network.timeouts},
          {"trims", network.trims},
          {"relayed_flows", network.relayedFlows}};
}

Json TransportJson(const TransportRecord& transport) {
  Json markings = Json::array();
  for (const MarkingRecord& marking : transport.markings) {
    markings.push_back({{"gbps", static_cast<double>(marking.rateBps) / 1e9},
                        {"kmin_bytes", marking.kminBytes},
                        {"kmax_bytes", marking.kmaxBytes},
                        {"pmax", marking.pmax}});
  }
  return {{"congestion_control", transport.congestionControl},
          {"load_balancer", transport.loadBalancer},
          {"flow_control", transport.flowControl},
          {"trimming", transport.trims},
          {"ecn", markings},
          {"frame_time_rounded_away", transport.roundedAway}};
}

Json CausesJson(const std::vector<Cause>& causes) {
  Json rows = Json::array();
  for (const Cause& cause : causes) {
    rows.push_back({{"kind", NameOf(cause.kind)},
                    {"sentence", cause.sentence},
                    {"cost_us", cause.costUs},
                    {"share", cause.share}});
  }
  return rows;
}

Json CostJson(const RunCost& cost, const NetworkRecord& network) {
  constexpr double kMebibyte = 1 << 20;
  return {{"wall_s", cost.wallSeconds},
          {"peak_rss_mb", static_cast<double>(cost.peakMemoryBytes) / kMebibyte},
          {"hops_simulated", network.hopsSimulated},
          {"hops_represented", network.hopsRepresented},
          {"episodes", network.reuse.episodes},
          {"episodes_replayed", network.reuse.replayed},
          {"episodes_rehearsed", network.reuse.rehearsed},
          {"episodes_rebuilt", network.reuse.rebuilt},
          {"coasted", network.hasCoasted},
          {"trials", network.reuse.trials}};
}

}  // namespace

std::string FormatSummaryJson(const RunReport& report, const std::vector<std::string>& files,
                              const std::map<std::string, std::uint32_t>& checksums) {
  Json summary = {{"format", kSummaryFormat},
                  {"version", report.version},
                  {"command", report.command},
                  {"model", report.model},
                  {"backend", report.backend},
                  {"seed", report.seed},
                  {"settings", report.settings},
                  {"complete", report.job.complete},
                  {"approximate", report.network.isApproximate},
                  {"obstacles", report.job.obstacles},
                  {"warnings", report.warnings},
                  {"result", ResultJson(report.job)},
                  {"network", NetworkJson(report.network)},
                  {"causes", CausesJson(report.causes)},
                  {"cost", CostJson(report.cost, report.network)},
                  {"files", files}};
  if (!checksums.empty()) summary["checksums"] = checksums;
  if (!report.network.transport.congestionControl.empty())
    summary["transport"] = TransportJson(report.network.transport);
  if (!report.job.jobs.empty()) summary["jobs"] = JobsJson(report.job.jobs);
  return summary.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string FormatCausesJson(const std::vector<Cause>& causes) {
  return CausesJson(causes).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::vector<std::string> ReadSummaryFileNames(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path)) return {};
  try {
    const Json summary = Json::parse(std::ifstream(path));
    if (summary.at("format") != kSummaryFormat) return {};
    return summary.at("files").get<std::vector<std::string>>();
  } catch (const Json::exception&) {
    return {};
  }
}

bool SummaryListsFile(const std::filesystem::path& path, const std::string& name,
                      std::uint32_t checksum) {
  if (std::ranges::count(ReadSummaryFileNames(path), name) == 0) return false;
  try {
    return Json::parse(std::ifstream(path))
               .value("checksums", Json::object())
               .value(name, checksum) == checksum;
  } catch (const Json::exception&) {
    return false;
  }
}

}  // namespace railyard
