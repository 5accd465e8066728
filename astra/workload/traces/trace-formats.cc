#include "astra/workload/traces/trace-formats.h"

#include <algorithm>
#include <array>
#include <numeric>

#include <fmt/core.h>

#include "common/words.h"

namespace railyard {
namespace {

/// Gives whether it warned.
bool WarnIfSplitDoesNotAddUp(const RankTrace& trace, const TraceEntry& entry, bool isInput,
                             Log& log) {
  const auto split = trace.List(isInput ? entry.inSplit : entry.outSplit);
  const std::int64_t bytes = isInput ? entry.inBytes : entry.outBytes;
  const std::uint64_t sum = std::reduce(split.begin(), split.end());
  if (std::ranges::count(split, kCutShare) > 0) return false;
  if (split.empty() || bytes < 0 || sum == static_cast<std::uint64_t>(bytes)) return false;
  log.Warn(trace.Where(entry).Say(
      fmt::format("the {} split of {} adds up to {} bytes, expected the {} of its size{}",
                  isInput ? "input" : "output", entry.operation->name, sum, bytes,
                  isInput ? "; the split is what is sent" : "")));
  return true;
}

/// Names only the first, since a generator that errs does so throughout a file.
void WarnOfSplitThatDoesNotAddUp(const RankTrace& trace, Log& log) {
  for (const TraceEntry& entry : trace.entries) {
    for (const bool isInput : {true, false}) {
      if (WarnIfSplitDoesNotAddUp(trace, entry, isInput, log)) return;
    }
  }
}

}  // namespace

void TraceReading::SetOperation(std::string_view name, TraceEntry& entry,
                                TraceBuilder& builder) const {
  entry.operation = FindTraceOperation(name);
  if (entry.operation != nullptr) return;
  log.Warn(fmt::format("the trace's operation {} is unknown, and is skipped", Quoted(name)));
  entry.operation = &kNoOperation;
  builder.SetUnsimulated(entry, Quoted(name));
}

void TraceReading::ExpectRoomFor(std::uint64_t records) const {
  constexpr std::size_t kRecordBytes = 128;  // about those of an entry in memory
  const std::size_t listBytes = trace.lists.size() * sizeof(std::uint64_t);
  input.ExpectRoomFor(records + (listBytes + trace.texts.size()) / kRecordBytes);
}

std::span<const TraceFormat> TraceFormats() {
  static const std::array formats = {ParamTraceFormat(), KinetoTraceFormat(),
                                     ExecutionTraceFormat(), ChakraTraceFormat()};
  return formats;
}

std::string_view AfterJsonComments(std::string_view text) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    if (!text.starts_with("//") && !text.starts_with("/*")) return text;
    const std::string_view ending = text[1] == '/' ? "\n" : "*/";
    const std::size_t end = text.find(ending, 2);
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + ending.size());
  }
}

bool StartsAsJson(std::string_view head, char bracket) {
  // The length that starts a binary file may look like a bracket, but control characters follow.
  const std::string_view start = head.substr(0, 16);
  const bool isText = std::none_of(start.begin(), start.end(), [](char c) {
    return static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\r' && c != '\t';
  });
  return isText && AfterJsonComments(head).starts_with(bracket);
}

bool StartsAsJsonObject(std::string_view head, std::initializer_list<std::string_view> keys) {
  return StartsAsJson(head, '{') && std::any_of(keys.begin(), keys.end(), [&](auto key) {
           return head.find(fmt::format("\"{}\"", key)) != std::string_view::npos;
         });
}

RankTrace ReadRankTrace(const std::filesystem::path& path, const GpuSpeed& gpu, Log& log) {
  TraceInput input(path);
  std::vector<std::string> expected;
  for (const TraceFormat& format : TraceFormats()) {
    if (format.recognises(input.Head())) {
      RankTrace trace{.source = input.Name(), .format = format.name};
      format.read({input, gpu, log, trace});
      WarnOfSplitThatDoesNotAddUp(trace, log);
      return trace;
    }
    expected.emplace_back(format.description);
  }
  throw InputError({input.Name()}, fmt::format("the file is {}, expected {}",
                                               input.Head().empty() ? "empty" : "not a trace",
                                               JoinAsList(expected, "or")));
}

}  // namespace railyard
