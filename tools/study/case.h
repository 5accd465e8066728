#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "common/log.h"
#include "common/yaml/yaml-value.h"

namespace railyard {

/// One combination of a study's axes or an experiment's variants. It runs in a folder of its own.
struct Case {
  /// Its folder's.
  std::string name;
  /// By axis or variant.
  NamedTexts labels;
  /// The contents of its inputs, by file name.
  NamedTexts files;
  /// Inputs that are too large to hold for all cases at once. An InputError fails the case.
  std::map<std::string, std::function<std::string(Log&)>> generatedFiles;
  /// What follows "railyard" in each.
  std::vector<std::vector<std::string>> commands;
  /// Its commands end at SIMULATOR_STOP_TIME, and so with status 3.
  bool stopsEarly = false;
  /// Why it cannot run, if that is known already.
  std::string error;
  /// Changes with whatever decides its results. Without one, no earlier outcome counts.
  std::string fingerprint;
};

}  // namespace railyard
