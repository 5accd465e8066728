#include "cli/shell/rank-process.h"

#include <iostream>

#include "cli/shell/progress-reporter.h"

namespace railyard {

RankProcess::RankProcess()
    : m_communicator(JoinMpi()), m_out(std::cout.rdbuf()), m_err(std::cerr.rdbuf()) {
  if (Reports()) return;
  ProgressReporter::Silence();
  std::cout.rdbuf(nullptr);
  std::cerr.rdbuf(nullptr);
}

RankProcess::~RankProcess() {
  if (Reports()) return;
  std::cout.rdbuf(m_out);
  std::cerr.rdbuf(m_err);
}

}  // namespace railyard
