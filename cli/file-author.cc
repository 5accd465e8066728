#include "cli/file-author.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <optional>
#include <regex>
#include <span>
#include <string>
#include <vector>

#include "astra/results/summary-json.h"
#include "astra/studies/study-manifest.h"
#include "cli/result-folder.h"
#include "common/file-mark.h"

namespace railyard {
namespace {

/// How results begin that a folder's index may not list.
constexpr auto kResultOpenings = std::to_array<const char*>({
    R"(<!DOCTYPE html>\n[\s\S]{0,400}<title>railyard report</title>)",
    R"(<!DOCTYPE html>\n.*\n.*\n<body style="font-family: sans-serif; max-width: 48em; margin: 3em)",
    R"(<svg xmlns='http://www.w3.org/2000/svg' .* font-family='Helvetica, Arial, sans-serif' )",
    R"(File name, Expose DP comm, )", R"( time \(us\) ,)",
    R"(run_id,size_bytes,model,algorithm,measured_us,)", R"(measure,labels,unit,value,published,)",
    R"(holds,claim,evidence\n)", R"(railyard's results in this folder are incomplete)",
    R"x(\[\n(\]\n$|  \{"(comms|compute)":.*"(dtype_size|in_split)":))x",  // a replayed trace
    R"(([0-9a-f]{8} ){2}(\d+ ){5}\d+\n)",                                 // fct
    R"(\d+ \d+ [012] \d+ [01]\n(\d+ \d+ [012] \d+ [01]\n|$))",            // pfc
    R"(time: \d+\n)",                                                     // qlen
    R"(time, (sw_id|node_id|src), (port_id|dst), )",                      // SimAI's monitors
});

/// How outputs begin that are also inputs, and that people therefore edit.
constexpr auto kEditableOpenings = std::to_array<const char*>({
    R"(\w+ model_parallel_NPU_group: .* checkpoint_initiates: 0 pp_comm: .*\n\d+\n\w+\t-1\t)",
    R"((\d+ ){5}\S+\n(\d+ )*(\n\d+ \d+ [\d.]+Gbps [\d.]+ms |\d*$))",
    R"(0\n$|\d+\n(\d+ ){5}\d+\.\d{9})",
    R"(# By railyard calibrate, )",
    R"(# Bus bandwidths in GiB/s\n)",
});

std::string OpeningOf(const std::filesystem::path& path) {
  std::string opening(1024, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(opening.data(), std::ssize(opening));
  opening.resize(static_cast<std::size_t>(file.gcount()));
  return opening;
}

bool BeginsAs(const std::string& opening, std::span<const char* const> patterns) {
  return std::ranges::any_of(patterns, [&](const char* pattern) {
    return std::regex_search(opening, std::regex(pattern), std::regex_constants::match_continuous);
  });
}

/// The HPCC simulator's packet trace: a count, that many ports, a window, and whole records.
bool IsPacketTrace(const std::string& opening, std::uintmax_t bytes) {
  constexpr std::uint64_t kPortBytes = 11;
  constexpr std::uint64_t kRecordBytes = 56;
  if (opening.size() < 4) return false;
  std::uint64_t ports = 0;
  for (std::size_t i = 4; i-- > 0;) ports = ports << 8U | static_cast<unsigned char>(opening[i]);
  const std::uint64_t header = 8 + kPortBytes * ports;
  return ports > 0 && opening[3] == 0 && bytes >= header && (bytes - header) % kRecordBytes == 0;
}

/// A summary.json or study.json, and the files that it stands for, which include itself.
struct FolderIndex {
  std::filesystem::path path;
  std::vector<std::string> names;
};

std::optional<FolderIndex> IndexThatLists(const std::filesystem::path& file) {
  const std::filesystem::path folder = file.parent_path();
  const std::string name = file.filename();
  // The analytical mode gives its summary a prefix.
  const std::filesystem::path summary =
      name.ends_with(ResultFolder::kSummaryName) ? file : folder / ResultFolder::kSummaryName;
  FolderIndex index{summary, ReadSummaryFileNames(summary)};
  if (std::ranges::count(index.names, name) > 0) return index;

  index = {folder / kStudyManifestName, {kStudyOutputNames.begin(), kStudyOutputNames.end()}};
  index.names.emplace_back(kStudyManifestName);
  std::error_code unknown;
  const bool isListed = std::ranges::count(index.names, name) > 0 &&
                        std::filesystem::is_regular_file(index.path, unknown) &&
                        OpeningOf(index.path).starts_with("{\n  \"format\": 1,\n  \"name\": ");
  return isListed ? std::optional(index) : std::nullopt;
}

/// An editor that saves a new file under the old name drops the mark that the others still have.
bool HasLostItsMark(const std::filesystem::path& file, const FolderIndex& index) {
  if (file != index.path) return MarkOf(index.path) != FileMark::None;
  const auto table = std::ranges::find_if(index.names, [](const std::string& name) {
    return name == "cases.csv" || name == "collectives.csv" || name == "links.csv";
  });
  return table != index.names.end() && MarkOf(file.parent_path() / *table) != FileMark::None;
}

/// Copying a folder dates its files in any order, so a little later is not late.
bool IsLaterThan(const std::filesystem::path& file, const std::filesystem::path& index) {
  std::error_code unknown;
  return std::filesystem::last_write_time(file, unknown) >
         std::filesystem::last_write_time(index, unknown) + std::chrono::minutes(1);
}

}  // namespace

FileAuthor AuthorOf(const std::filesystem::path& path) {
  std::error_code notPlain;
  const std::uintmax_t bytes = std::filesystem::file_size(path, notPlain);
  if (notPlain || bytes == 0) return FileAuthor::Nobody;
  if (const FileMark mark = MarkOf(path); mark != FileMark::None) {
    return mark == FileMark::Intact ? FileAuthor::Railyard : FileAuthor::Editor;
  }
  const std::optional<FolderIndex> index = IndexThatLists(path);
  if (index && HasLostItsMark(path, *index)) return FileAuthor::Editor;
  if (index && !IsLaterThan(path, index->path)) return FileAuthor::Railyard;
  const std::string opening = OpeningOf(path);
  // `railyard report` writes the page again at any time.
  if (index && path.extension() != ".html") return FileAuthor::Editor;
  if (BeginsAs(opening, kResultOpenings) || IsPacketTrace(opening, bytes)) {
    return FileAuthor::Railyard;
  }
  return BeginsAs(opening, kEditableOpenings) ? FileAuthor::Uncertain : FileAuthor::User;
}

}  // namespace railyard
