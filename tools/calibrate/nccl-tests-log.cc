#include "tools/calibrate/nccl-tests-log.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "common/text-reader.h"
#include "common/words.h"

namespace railyard {
namespace {

using LogWords = std::span<const std::string>;

constexpr std::uint32_t kMostLoggedRanks = 1U << 20U;

/// A name that is part of another comes after it. No collective here is like the first.
constexpr auto kNcclTestsPrograms =
    std::to_array<std::pair<std::string_view, std::optional<CollectiveKind>>>({
        {"alltoallv", std::nullopt},
        {"sendrecv", CollectiveKind::SendReceive},
        {"allreduce", CollectiveKind::AllReduce},
        {"allgather", CollectiveKind::AllGather},
        {"reducescatter", CollectiveKind::ReduceScatter},
        {"alltoall", CollectiveKind::AllToAll},
        {"broadcast", CollectiveKind::Broadcast},
        {"reduce", CollectiveKind::Reduce},
        {"gather", CollectiveKind::Gather},
        {"scatter", CollectiveKind::Scatter},
    });

/// Blanks a terminal's colours and mpirun's tags, which need have no space around them.
std::string WithoutTags(std::string_view line) {
  constexpr std::string_view kTagEnd = "<stdout>:";
  std::string text;
  std::size_t bracket = std::string::npos;
  while (!line.empty()) {
    if (line[0] == '\x1b') {
      line.remove_prefix(std::min(line.find('m'), line.size() - 1) + 1);
      text += ' ';
    } else if (EqualsIgnoringCase(line.substr(0, kTagEnd.size()), kTagEnd)) {
      line.remove_prefix(kTagEnd.size());
      text.resize(std::min(std::exchange(bracket, std::string::npos), text.size()));
      text += ' ';
    } else {
      if (line[0] == '[') bracket = text.size();
      text += line[0];
      line.remove_prefix(1);
    }
  }
  return text;
}

std::optional<std::uint64_t> WholeNumber(std::string_view word) {
  const bool isDigits = word.find_first_not_of("0123456789") == std::string_view::npos;
  if (!isDigits || word.empty() || word.size() > 18) return std::nullopt;
  return static_cast<std::uint64_t>(ParseNumber(word).value_or(0));
}

/// The word after the first `label`; empty if there is none.
std::string_view WordAfter(LogWords words, std::string_view label) {
  const auto found = std::find_if(words.begin(), words.end(), [&](const std::string& word) {
    return EqualsIgnoringCase(word, label);
  });
  return words.end() - found < 2 ? std::string_view() : found[1];
}

bool IsElementType(std::string_view word) {
  constexpr std::array kStarts = {"float", "half", "double", "bfloat", "int", "uint", "f8e", "fp8"};
  return std::any_of(kStarts.begin(), kStarts.end(), [&](std::string_view start) {
    return EqualsIgnoringCase(word.substr(0, start.size()), start);
  });
}

/// The columns between the type and the time differ by version and collective, so the time is
/// found by what follows it: the size over it, and a bus bandwidth of half to twice that.
std::optional<LoggedRun::Row> FindTiming(LogWords words, std::uint64_t bytes) {
  constexpr double kLastDigit = 0.011;
  for (std::size_t at = 0; at + 2 < words.size(); ++at) {
    const auto number = [&](std::size_t i) {
      return static_cast<double>(ParseNumber(words[at + i]).value_or(-1));
    };
    const LoggedRun::Row row{bytes, number(0), number(1), number(2)};
    if (row.timeUs <= 0 || row.algbw < 0 || row.busbw < 0) continue;
    if (WholeNumber(words[at + 1]) && row.algbw < 1000) continue;
    const double algbw = static_cast<double>(bytes) / row.timeUs / 1e3;
    if (std::abs(row.algbw - algbw) <= kLastDigit + 0.03 * algbw &&
        row.busbw <= 2.1 * algbw + kLastDigit) {
      return row;
    }
  }
  return std::nullopt;
}

/// Under "cputime" the time is only that of queueing the calls, but the bandwidths come from the
/// real one. They are the last two of three numbers with decimals.
std::optional<LoggedRun::Row> FindTimingByBandwidth(LogWords words, std::uint64_t bytes) {
  /// Below this, the printed digits do not give the time to 1%.
  constexpr double kLeastTellingGbs = 0.5;
  const auto hasDecimals = [&](std::size_t at) {
    return at < words.size() && words[at].find('.') != std::string::npos && ParseNumber(words[at]);
  };
  for (std::size_t at = 1; at + 1 < words.size(); ++at) {
    if (!hasDecimals(at) || !hasDecimals(at + 1) || hasDecimals(at + 2)) continue;
    const auto algbw = static_cast<double>(ParseNumber(words[at]).value_or(0));
    if (algbw < kLeastTellingGbs) break;
    return LoggedRun::Row{bytes, static_cast<double>(bytes) / algbw / 1e3, algbw,
                          static_cast<double>(ParseNumber(words[at + 1]).value_or(0))};
  }
  return std::nullopt;
}

class NcclTestsLogReader {
 public:
  explicit NcclTestsLogReader(const std::filesystem::path& path)
      : m_where{path.string()}, m_kindOfFile(CollectiveNamedIn(path.filename().string())) {}

  void ReadLine(const std::string& line) {
    ++m_where.line;
    const Fields fields = Fields::Of(WithoutTags(line), m_where);
    const LogWords words = fields.Words();
    ReadRow(words);
    ReadProgramName(words);
    ReadVariables(words);
    ReadDevice(words);
    ReadIterations(words);
    if (!WordAfter(words, "cputime").empty() && !WordAfter(words, "algbw").empty()) {
      Header();
      m_printsCpuTime = true;
    }
    if (const auto gpus = WholeNumber(WordAfter(words, "nGpus"))) {
      Header().gpusPerThread = static_cast<std::uint32_t>(*gpus);
    }
  }

  std::vector<LoggedRun> Finish(Log& log) && {
    DropOpenRow();
    EndRun();
    const std::string lostCause =
        m_hasLostCpuTimes
            ? "under cputime (-C 1) the time comes from algbw, which is too small to give it"
            : "their time does not fit their size and algbw";
    if (m_runs.empty() && !m_lostRows.empty()) {
      throw InputError({m_where.source, m_lostRows.front()}, "no row can be used: " + lostCause);
    }
    if (m_runs.empty()) {
      throw InputError({m_where.source},
                       "no results; expected the output of nccl-tests, with rows "
                       "of size, count, type, time, algbw and busbw");
    }
    if (!m_lostRows.empty()) {
      log.Warn(Location{m_where.source, m_lostRows.front()}.Say(fmt::format(
          "rows with no time are left out, {} in all: {}", m_lostRows.size(), lostCause)));
    }
    return std::move(m_runs);
  }

 private:
  /// The run that a line of a header belongs to: after results, the next one.
  LoggedRun& Header() {
    if (!m_run.rows.empty()) EndRun();
    return m_run;
  }

  void EndRun() {
    m_run.kind = m_run.program.empty() ? m_kindOfFile : CollectiveNamedIn(m_run.program);
    std::size_t listed = 0;
    for (const auto& [host, ranks] : m_ranksOnHost) {
      listed += ranks.size();
      m_run.ranksPerHost = std::max(m_run.ranksPerHost, static_cast<std::uint32_t>(ranks.size()));
    }
    // People shorten a long list to its last lines.
    if (listed < m_run.ranks) m_run.ranksPerHost = 0;
    if (!m_run.rows.empty()) m_runs.push_back(std::move(m_run));
    m_run = {};
    m_printsCpuTime = false;
    m_ranksOnHost.clear();
  }

  void DropOpenRow() {
    if (m_openRow.first > 0) {
      m_lostRows.push_back(m_openRow.second);
      m_hasLostCpuTimes = m_hasLostCpuTimes || m_printsCpuTime;
    }
    m_openRow = {};
  }

  /// NCCL's messages often land between a row's size and its times, which then start a later line.
  void ReadRow(LogWords words) {
    for (std::size_t at = 0; at + 2 < words.size(); ++at) {
      const std::optional<std::uint64_t> bytes = WholeNumber(words[at]);
      if (!bytes || !WholeNumber(words[at + 1]) || !IsElementType(words[at + 2])) continue;
      DropOpenRow();
      m_openRow = {*bytes, m_where.line};
      words = words.subspan(at + 3);
      break;
    }
    if (m_openRow.first == 0) return;
    const auto find = m_printsCpuTime ? FindTimingByBandwidth : FindTiming;
    if (const std::optional<LoggedRun::Row> row = find(words, m_openRow.first)) {
      if (m_run.rows.empty()) m_run.where = {m_where.source, m_openRow.second};
      m_run.rows.push_back(*row);
      m_openRow = {};
    }
  }

  /// From "Collective test starting: all_reduce_perf", or from the command.
  void ReadProgramName(LogWords words) {
    if (!WordAfter(words, "concluded:").empty()) return;
    // "# all_reduce on 8 ranks" is how railyard bench heads the same table.
    if (words.size() == 5 && words[0] == "#" && EqualsIgnoringCase(words[4], "ranks") &&
        WholeNumber(WordAfter(words, "on"))) {
      Header().program = words[1];
      m_run.ranks = Fields::Of(words[3], m_where).Count32("the ranks", 1, kMostLoggedRanks);
    }
    for (const std::string& word : words) {
      const std::string name = ToLower(word.substr(word.rfind('/') + 1));
      if (name.ends_with("_perf") || name.ends_with("_perf_mpi")) Header().program = name;
    }
  }

  /// From "warmup iters: 1 iters: 20 agg iters: 1", and from "Blocking Enabled" after it.
  void ReadIterations(LogWords words) {
    // More than this give the same mean.
    constexpr std::uint64_t kMostIterations = 10'000;
    for (std::size_t at = 1; at + 1 < words.size(); ++at) {
      const std::uint64_t count = WholeNumber(words[at + 1]).value_or(0);
      if (!EqualsIgnoringCase(words[at], "iters:") || count == 0) continue;
      if (EqualsIgnoringCase(words[at - 1], "agg")) {
        Header().aggregates = count > 1;
      } else if (!EqualsIgnoringCase(words[at - 1], "warmup")) {
        Header().iterations = static_cast<std::uint32_t>(std::min(count, kMostIterations));
      }
    }
    if (EqualsIgnoringCase(WordAfter(words, "Blocking"), "Enabled:")) Header().iterations = 1;
  }

  /// From "NCCL_ALGO set by environment to Ring", or from "NCCL_ALGO=Ring" in the command.
  void ReadVariables(LogWords words) {
    for (std::size_t at = 0; at < words.size(); ++at) {
      const std::string& word = words[at];
      if (!EqualsIgnoringCase(std::string_view(word).substr(0, 5), "NCCL_")) continue;
      const std::size_t equals = word.find('=');
      if (equals != std::string::npos) {
        std::string value = word.substr(equals + 1);
        std::erase_if(value, [](char letter) { return letter == '"' || letter == '\''; });
        Header().variables[ToUpper(word.substr(0, equals))] = value;
      } else if (at + 5 < words.size() && EqualsIgnoringCase(words[at + 3], "environment")) {
        const std::string& value = words[at + 5];
        m_run.variables[ToUpper(word)] = value.substr(0, value.find_last_not_of('.') + 1);
      }
    }
  }

  /// "Rank 3 Group 0 Pid 17 on host device 3 [0x9d] NVIDIA H100", whose Group is newer.
  void ReadDevice(LogWords words) {
    const std::optional<std::uint64_t> rank = WholeNumber(WordAfter(words, "Rank"));
    if (!rank || *rank >= kMostLoggedRanks || WordAfter(words, "Pid").empty()) return;
    LoggedRun& run = Header();
    run.ranks = std::max(run.ranks, static_cast<std::uint32_t>(*rank) + 1);
    run.split = run.split || WholeNumber(WordAfter(words, "Group")).value_or(0) > 0;
    m_ranksOnHost[std::string(WordAfter(words, "on"))].insert(*rank);
    const auto bus = std::find_if(words.rbegin(), words.rend(),
                                  [](const std::string& word) { return word.ends_with(']'); });
    if (run.device.empty()) run.device = fmt::format("{}", fmt::join(bus.base(), words.end(), " "));
  }

  Location m_where;
  std::optional<CollectiveKind> m_kindOfFile;
  std::vector<LoggedRun> m_runs;
  LoggedRun m_run;
  std::map<std::string, std::set<std::uint64_t>> m_ranksOnHost;
  /// The size and line of a row whose time is still to come; size 0 for none.
  std::pair<std::uint64_t, std::size_t> m_openRow;
  std::vector<std::size_t> m_lostRows;
  bool m_printsCpuTime = false;
  bool m_hasLostCpuTimes = false;
};

}  // namespace

std::optional<CollectiveKind> CollectiveNamedIn(std::string_view text) {
  const std::string letters = WithoutSeparators(text);
  for (const auto& [name, kind] : kNcclTestsPrograms) {
    if (letters.find(name) != std::string::npos) return kind;
  }
  return std::nullopt;
}

std::vector<LoggedRun> ReadNcclTestsLog(const std::filesystem::path& path, Log& log) {
  NcclTestsLogReader reader(path);
  for (const std::string& line : Split(ReadTextFile(path), '\n')) reader.ReadLine(line);
  return std::move(reader).Finish(log);
}

}  // namespace railyard
