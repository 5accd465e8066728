#include "tools/study/case-messages.h"

#include <cstdlib>
#include <fstream>

#include <nlohmann/json.hpp>

namespace railyard {
namespace {

void TellRunner(const nlohmann::json& message) {
  const char* path = std::getenv(kCaseMessagesVariable);
  if (path == nullptr) return;
  std::ofstream(path, std::ios::app)
      << message.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace

void TellRunnerOfError(std::string_view error, bool isFinal) {
  TellRunner({{"error", error}, {"final", isFinal}});
}

void TellRunnerOfWarnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) TellRunner({{"warning", warning}});
}

void TellRunnerOfLongRun(Activity::Seconds time) {
  TellRunner({{"estimate_s", time.count()}});
}

CaseMessages ReadCaseMessages(const std::filesystem::path& path) {
  CaseMessages messages;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const auto message = nlohmann::json::parse(line, nullptr, false);
    if (message.contains("warning")) messages.warnings.push_back(message["warning"]);
    if (message.contains("estimate_s") && message["estimate_s"].is_number()) {
      messages.estimate.emplace(message["estimate_s"].get<double>());
    }
    if (message.contains("error") && messages.error.empty()) {
      messages.error = message["error"];
      messages.isFinal = message.value("final", false);
    }
  }
  return messages;
}

}  // namespace railyard
