#include "astra/system/task-log.h"

namespace railyard {

void TaskLog::AddCollective(std::uint32_t rank, std::uint32_t operation, Interval time) {
  m_tasks.push_back({rank, m_graph.groupSets[m_graph.operations[operation].groupSet].Name(),
                     m_graph.Describe(operation), time});
}

}  // namespace railyard
