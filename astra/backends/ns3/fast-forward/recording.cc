#include "astra/backends/ns3/fast-forward/recording.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "common/hash.h"

namespace railyard::fast_forward {
namespace {

constexpr std::size_t kSamplesKept = 3;
/// Marks and losses are drawn at random, and a rare one may change much.
constexpr std::size_t kSamplesOfChance = 8;
/// How far a sample may be from the mean: for the period, and for a collective in it.
constexpr double kToleranceOfPeriod = 0.015;
constexpr double kToleranceOfCollective = 0.02;

/// `scale` multiplies the tolerances.
bool Agree(std::span<const std::vector<double>> samples, double scale) {
  for (std::size_t index = 0; index < samples.front().size(); ++index) {
    double mean = 0;
    for (const std::vector<double>& sample : samples)
      mean += sample[index] / static_cast<double>(samples.size());
    const double tolerance =
        scale * mean * (index == 0 ? kToleranceOfPeriod : kToleranceOfCollective);
    const auto isOff = [&](const std::vector<double>& sample) {
      return std::abs(sample[index] - mean) > tolerance;
    };
    if (std::any_of(samples.begin(), samples.end(), isOff)) return false;
  }
  return true;
}

}  // namespace

void Recording::AddEntry(const Moment& entry, std::uint32_t ranks) {
  Visit& visit =
      m_visits.try_emplace(entry.visit, Visit{std::vector<Picoseconds>(ranks), entry.time})
          .first->second;
  visit.entries[entry.place] = visit.lastEntry = entry.time;
  m_entries.push_back(entry);
}

void Recording::AddExit(const Moment& exit) {
  m_visits.at(exit.visit).lastExit = exit.time;
  m_exits.push_back(exit);
}

void Recording::Finish(ns3::fabric::Tally growth, std::uint64_t payloadBytes) {
  // An episode that has had to catch up reports its past late.
  const auto isEarlier = [](const Moment& a, const Moment& b) { return a.time < b.time; };
  std::stable_sort(m_entries.begin(), m_entries.end(), isEarlier);
  std::stable_sort(m_exits.begin(), m_exits.end(), isEarlier);
  m_growth = std::move(growth);
  m_payloadBytes = payloadBytes;
}

std::uint64_t Recording::Cast() const {
  std::uint64_t cast = 0;
  for (const auto& [id, visit] : m_visits)
    cast = Combine(Combine(cast, std::get<0>(id)), std::get<1>(id));
  return cast;
}

std::vector<double> Recording::Durations() const {
  std::map<std::pair<std::uint32_t, std::uint32_t>, Picoseconds> slowest;
  for (const auto& [id, visit] : m_visits) {
    Picoseconds& time = slowest[{std::get<0>(id), std::get<2>(id)}];
    time = std::max(time, visit.lastExit - visit.firstEntry);
  }
  std::vector<double> durations{static_cast<double>(Length())};
  for (const auto& [collective, time] : slowest) durations.push_back(static_cast<double>(time));
  return durations;
}

Picoseconds Recording::Leeway(const VisitId& visit) const {
  const Visit& known = m_visits.at(visit);
  return (known.lastExit - known.lastEntry) / 25;
}

bool Recording::Expects(const Moment& entry) const {
  const auto visit = m_visits.find(entry.visit);
  return visit != m_visits.end() &&
         std::abs(visit->second.entries[entry.place] - entry.time) <= Leeway(entry.visit);
}

void Samples::Add(Recording recording) {
  // A sample says nothing of a period on other routes, or of losses that it did not meet.
  if (recording.Growth().UnderstatesLoss() ||
      (!m_latest.empty() && !m_latest.back().Growth().TookSameRoutes(recording.Growth()))) {
    m_durations.clear();
    m_latest.clear();
  }
  m_areSettled = false;
  m_durations.push_back(recording.Durations());
  m_metChance = m_metChance || recording.Growth().HasMarksOrLosses();
  m_latest.push_back(std::move(recording));
  if (m_latest.size() > kSamplesKept) m_latest.erase(m_latest.begin());
  const std::size_t fewest = m_metChance ? kSamplesOfChance : kSamplesKept;
  if (m_durations.size() < fewest) return;
  // Of many samples, a few in a row will sooner or later agree by chance, but not closely.
  const std::span<const std::vector<double>> all = m_durations;
  m_areSettled =
      Agree(all.last(fewest), 0.1) || Agree(all.last(std::max(fewest, all.size() / 2)), 1);
}

}  // namespace railyard::fast_forward
