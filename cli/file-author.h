#pragma once

#include <array>
#include <filesystem>

namespace railyard {

/// What a study writes beside study.json.
inline constexpr std::array kStudyOutputNames = {"cases.csv", "study.csv", "study.svg",
                                                 "report.html"};

enum class FileAuthor {
  /// There is nothing to lose: no file, an empty one, a device or a pipe.
  Nobody,
  Railyard,
  /// It is laid out as railyard writes a workload, a topology or another file that people edit,
  /// but has no mark to show whether it was edited.
  Uncertain,
  /// The user changed it after railyard wrote it.
  Editor,
  User,
};

/// By the file's mark. Without one, by the summary.json or study.json beside it, or by its opening.
FileAuthor AuthorOf(const std::filesystem::path& path);

}  // namespace railyard
