#include "astra/backends/ns3/fast-forward/chunk-streams.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace railyard::fast_forward {
namespace {

/// Short of a change in size, so that what is in flight stays like what it stands for.
constexpr std::uint64_t kChunksLeftToSend = 2;
/// Fewer in a window leave a count too coarse.
constexpr double kLeastChunksToCount = 64;

struct Readings {
  const Progress& first;
  const Progress& second;
  const Progress& third;
  const std::array<Picoseconds, 3>& times;

  std::array<Mark, 3> MarksOf(std::uint32_t lane) const {
    return {first.delivered[lane], second.delivered[lane], third.delivered[lane]};
  }
};

bool IsAtWork(const Readings& readings, std::uint32_t lane) {
  return readings.third.inFlight[lane] > 0 ||
         readings.third.delivered[lane].count != readings.first.delivered[lane].count;
}

double RoundsLeft(const Progress& progress, std::uint32_t team, std::uint32_t lane) {
  const std::uint64_t delivered = progress.delivered[lane].count;
  const std::vector<std::uint64_t>& changes = progress.rhythm->lanes[lane].changes;
  const auto change = std::upper_bound(changes.begin(), changes.end(), delivered);
  const std::uint64_t reserved = delivered + progress.inFlight[lane] + kChunksLeftToSend;
  if (change == changes.end() || *change < reserved) return 0;
  return static_cast<double>(*change - reserved) / ChunksOfARound(*progress.rhythm, team, lane);
}

/// A lane that is slower than its team, and too evenly so for chance, has yet to hold the rest
/// back.
bool HoldsBack(const Pace& lane, const Pace& team) {
  const double lag = 1 - lane.overall / team.overall;
  const double wobble = std::abs(lane.inFirstWindow - lane.inSecondWindow) / lane.overall;
  return lag > 0.01 && wobble < std::min(0.005, lag / 10);
}

/// From the times of the lanes' deliveries, if each has had some in each window. It is 0 while the
/// lanes draw apart.
std::optional<Pace> PaceByMarks(const Readings& readings, std::uint32_t team) {
  const Rhythm& rhythm = *readings.third.rhythm;
  // Sums over the lanes, with times in the units that make them rounds.
  std::array<double, 2> chunks{};
  std::array<double, 2> times{};
  Pace slowest{.overall = std::numeric_limits<double>::infinity()};
  for (const std::uint32_t lane : rhythm.teams[team].lanes) {
    const std::array marks = readings.MarksOf(lane);
    const double weight = ChunksOfARound(rhythm, team, lane);
    for (std::size_t window = 0; window < 2; ++window) {
      if (marks[window].count == 0 || marks[window + 1].time <= marks[window].time)
        return std::nullopt;
      chunks[window] += static_cast<double>(marks[window + 1].count - marks[window].count);
      times[window] += weight * static_cast<double>(marks[window + 1].time - marks[window].time);
    }
    const Pace own = PaceOf(marks[0], marks[1], marks[2]);
    if (own.overall / weight < slowest.overall)
      slowest = {own.inFirstWindow / weight, own.inSecondWindow / weight, own.overall / weight};
  }
  const Pace pace{chunks[0] / times[0], chunks[1] / times[1],
                  (chunks[0] + chunks[1]) / (times[0] + times[1])};
  return HoldsBack(slowest, pace) ? Pace() : pace;
}

/// From the count of deliveries alone, where the lanes take turns to be idle.
std::optional<Pace> PaceByCount(const Readings& readings, std::uint32_t team, bool isEnding) {
  const Rhythm& rhythm = *readings.third.rhythm;
  std::array<Mark, 3> sums{Mark{0, readings.times[0]}, Mark{0, readings.times[1]},
                           Mark{0, readings.times[2]}};
  double chunksOfARound = 0;
  for (const std::uint32_t lane : rhythm.teams[team].lanes) {
    const std::array marks = readings.MarksOf(lane);
    for (std::size_t i = 0; i < marks.size(); ++i) sums[i].count += marks[i].count;
    chunksOfARound += ChunksOfARound(rhythm, team, lane);
  }
  const Pace chunks = PaceOf(sums[0], sums[1], sums[2]);
  const double overall = chunks.overall / chunksOfARound;
  if (isEnding) return overall > 0 ? std::optional(Pace{overall, overall, overall}) : std::nullopt;
  const auto fewest =
      static_cast<double>(std::min(sums[1].count - sums[0].count, sums[2].count - sums[1].count));
  if (fewest < std::max(kLeastChunksToCount, 2 * chunksOfARound)) return std::nullopt;
  return Pace{chunks.inFirstWindow / chunksOfARound, chunks.inSecondWindow / chunksOfARound,
              overall};
}

std::optional<Pace> PaceOfTeam(const Readings& readings, std::uint32_t team) {
  const Rhythm& rhythm = *readings.third.rhythm;
  double bytesOfARound = 0;
  double roundsLeft = std::numeric_limits<double>::infinity();
  for (const std::uint32_t lane : rhythm.teams[team].lanes) {
    bytesOfARound += ChunksOfARound(rhythm, team, lane) * rhythm.lanes[lane].MeanBytes();
    roundsLeft = std::min(roundsLeft, std::floor(RoundsLeft(readings.third, team, lane)));
  }
  std::optional<Pace> pace = PaceByMarks(readings, team);
  if (!pace) pace = PaceByCount(readings, team, roundsLeft == 0);
  if (!pace || pace->overall == 0) return std::nullopt;
  pace->bytesOfAUnit = bytesOfARound;
  pace->unitsLeft = roundsLeft;
  pace->unitsInAll = static_cast<double>(rhythm.teams[team].rounds);
  return pace;
}

}  // namespace

double ChunksOfARound(const Rhythm& rhythm, std::uint32_t team, std::uint32_t lane) {
  return static_cast<double>(rhythm.lanes[lane].chunks) /
         static_cast<double>(rhythm.teams[team].rounds);
}

bool AddPaces(const std::array<const Progresses*, 3>& readings,
              const std::array<Picoseconds, 3>& times, std::vector<Pace>& paces,
              std::vector<TeamId>& teams) {
  for (const auto& [key, progress] : *readings[2]) {
    const Readings own{readings[0]->at(key), readings[1]->at(key), progress, times};
    for (std::uint32_t team = 0; team < progress.rhythm->teams.size(); ++team) {
      const std::vector<std::uint32_t>& lanes = progress.rhythm->teams[team].lanes;
      if (std::none_of(lanes.begin(), lanes.end(),
                       [&](std::uint32_t lane) { return IsAtWork(own, lane); }))
        continue;
      const std::optional<Pace> pace = PaceOfTeam(own, team);
      if (!pace) return false;
      paces.push_back(*pace);
      teams.push_back({key, team});
    }
  }
  return true;
}

}  // namespace railyard::fast_forward
