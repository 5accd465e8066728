#pragma once

#include <filesystem>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "astra/records/run-report.h"
#include "common/output-file.h"
#include "formats/results/folder-index.h"
#include "formats/results/output-claim.h"

namespace railyard {

/// The files of one run. All are claimed and opened before it starts, so that a path that is taken,
/// cannot be written or that another run is writing is an InputError then. None appears under its
/// name before Commit. The user is told of whatever they replace, even under --quiet.
class ResultFolder {
 public:
  /// The folder `named`. If that is empty, a new one: results/`name`, results/`name`-2 and so on.
  /// A request to `stop` marks what it commits as interrupted.
  ResultFolder(const std::filesystem::path& named, const std::string& name, const Log& log,
               std::stop_token stop = {});
  struct Trial {};
  /// Refuses what the folder `named` would, but makes nothing. For a command that simulates before
  /// it opens its folder.
  ResultFolder(const std::filesystem::path& named, Trial /*tag*/, const Log& log);
  ResultFolder(const ResultFolder&) = delete;
  ResultFolder& operator=(const ResultFolder&) = delete;
  /// Removes the folder if this object made it and it has stayed empty.
  ~ResultFolder();

  const std::filesystem::path& Path() const { return m_path; }

  /// If the folder has all these files and its index none, they are taken for a result that the
  /// peer's program or a copy has left. Files in the way are then set aside, and not refused.
  void RecogniseResult(const std::vector<std::string>& names);

  OutputFile& Add(const std::string& name);
  /// A file that a conf names. It goes where the conf says if that folder exists and is writable
  /// and no other run is writing the file, and else into this folder.
  OutputFile& AddPreferably(const std::filesystem::path& path);
  /// Has AddPreferably put every file but these into this folder.
  void KeepFilesInside(std::set<std::filesystem::path> exceptions) {
    m_allowedOutside = std::move(exceptions);
  }
  /// For a file that the caller is to write and commit by itself. It may ask for it again.
  const OutputClaim& Claim(const std::string& name);
  /// Adds the summary, and supersedes the files that an earlier one lists.
  OutputFile& AddSummary(const std::string& name = kSummaryName);
  /// Commit will remove those of these files that the run does not write again, if they are
  /// railyard's and not its input.
  void Supersede(const std::vector<std::string>& names);

  std::vector<std::string> NamesInside() const;
  /// This folder, and then the files that went elsewhere.
  std::vector<std::string> Places() const;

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
  static constexpr const char* kIncompleteName = "INCOMPLETE.txt";
  static constexpr const char* kNowhere = "/dev/null";

  /// Null if another run is writing the file.
  OutputFile* TryOpen(const std::filesystem::path& path, IfUnindexed ifUnindexed);
  const OutputClaim& ClaimOf(const OutputFile& file) const;
  /// Tells the user, once, that the folder's earlier files will be replaced.
  void NoteReplacement();
  bool Holds(const OutputFile& file) const;
  /// The names of the files that are here now and that Commit would replace or remove.
  std::set<std::string> EarlierNames() const;
  void SetEarlierAside() const;
  /// Gives each file its name and its place in the index, whichever of them fails.
  void CommitFiles();

  std::filesystem::path m_path;
  const Log& m_log;
  std::stop_token m_stop;
  IfUnindexed m_ifUnindexed = IfUnindexed::Refuse;
  bool m_created = false;
  /// Unset for any.
  std::optional<std::set<std::filesystem::path>> m_allowedOutside;
  bool m_isTrial = false;
  bool m_notedReplacement = false;
  std::multimap<std::filesystem::path, OutputClaim> m_claims;
  std::list<OutputFile> m_files;
  OutputFile* m_summary = nullptr;
  std::set<std::string> m_superseded;
  /// Files that only the earlier summary lists, and that outlive it.
  std::vector<std::filesystem::path> m_kept;
};

}  // namespace railyard
