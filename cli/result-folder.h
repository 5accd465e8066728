#pragma once

#include <filesystem>
#include <list>
#include <set>
#include <string>
#include <vector>

#include "astra/results/run-report.h"
#include "common/output-file.h"

namespace railyard {

/// The files of one run. All are opened before it starts, so that a path that cannot be written, or
/// that another run is writing, is an InputError then. None appears under its name before Commit.
/// The user is told of whatever they replace, even under --quiet.
class ResultFolder {
 public:
  static constexpr const char* kSummaryName = "summary.json";

  /// The folder `named`. If that is empty, a new one: results/`name`, results/`name`-2 and so on.
  explicit ResultFolder(const std::filesystem::path& named, const std::string& name = "");
  /// One whose files are all discarded.
  ResultFolder() = default;
  ResultFolder(const ResultFolder&) = delete;
  ResultFolder& operator=(const ResultFolder&) = delete;
  /// Removes the folder if this object made it and it has stayed empty.
  ~ResultFolder();

  const std::filesystem::path& Path() const { return m_path; }

  OutputFile& Add(const std::string& name);
  /// A file that a conf names. It goes where the conf says if that folder exists and is writable
  /// and no other run is writing the file, and else into this folder.
  OutputFile& AddPreferably(const std::filesystem::path& path);
  /// Adds the summary, and supersedes the files that an earlier one lists.
  void AddSummary(const std::string& name = kSummaryName);
  /// Commit will remove those of these files that the run does not write again.
  void Supersede(const std::vector<std::string>& names);
  /// Tells the user, once, that the folder's earlier files will be replaced.
  void NoteReplacement();

  /// The names of the files in this folder, and the paths of those that went elsewhere.
  std::vector<std::string> NamesInside() const;
  std::vector<std::string> PathsOutside() const;

  /// For a folder with no summary to say so: adds a file that gives the reasons.
  void MarkIncomplete(const std::vector<std::string>& reasons);
  /// Gives up the files added so far, and supersedes the earlier ones of their names.
  void DiscardFiles();

  /// Saves every file that it can, then throws std::runtime_error if one could not be written. In
  /// that case, and after an interrupt, the earlier files are moved to a subfolder and not
  /// replaced.
  void Commit();
  /// First writes the summary or, without one, marks a run that is incomplete. A file that could
  /// not be written is added to the report's warnings.
  void Commit(RunReport& report);

 private:
  static constexpr const char* kNowhere = "/dev/null";

  /// Null if another run is writing the file.
  OutputFile* TryOpen(const std::filesystem::path& path);
  bool Holds(const OutputFile& file) const;
  /// The names of the files that are here now and that Commit would replace or remove.
  std::set<std::string> EarlierNames() const;
  void SetEarlierAside() const;

  std::filesystem::path m_path = kNowhere;
  bool m_created = false;
  bool m_notedReplacement = false;
  std::list<OutputFile> m_files;
  OutputFile* m_summary = nullptr;
  std::set<std::string> m_superseded;
};

}  // namespace railyard
