#pragma once

#include <string>
#include <vector>

#include "tools/study/study.h"

namespace railyard {

/// What runs a point of a study, in a case's folder.
struct CaseRecipe {
  /// The contents of its inputs, by file name.
  NamedTexts files;
  /// The names of those, and of the inputs that its commands write.
  std::vector<std::string> inputNames;
  /// What follows "railyard" in each. The last is the simulation, which still lacks its seed.
  std::vector<std::vector<std::string>> commands;
  /// Changes with any of the above, with a file that the commands name, and with railyard's
  /// version.
  std::string fingerprint;
};

/// Throws an InputError for a flag, key or file that does not exist, and for a spec's bad value.
CaseRecipe WriteRecipe(const Study& study, const StudyPoint& point);

}  // namespace railyard
