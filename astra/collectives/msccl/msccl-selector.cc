#include "astra/collectives/msccl/msccl-selector.h"

#include <utility>

#include <fmt/core.h>

#include "astra/collectives/msccl/msccl-plan.h"
#include "astra/collectives/msccl/msccl-reader.h"

namespace railyard {
namespace {

bool Serves(const MscclProgram& program, const CollectiveRequest& request, std::uint32_t ranks) {
  return request.kind == program.kind && ranks == program.gpus && request.shares.empty() &&
         (!IsRooted(request.kind) || request.root == program.root) && request.bytes > 0 &&
         request.bytes % program.chunks == 0 && request.bytes >= program.leastBytes &&
         (!program.mostBytes || request.bytes <= *program.mostBytes);
}

}  // namespace

MscclSelector::MscclSelector(NcclSetup setup, const std::vector<std::filesystem::path>& paths)
    : m_nccl(std::move(setup)) {
  for (const std::filesystem::path& path : paths) {
    File& file = m_files.emplace_back(File{.program = ReadMscclXml(path)});
    const auto plan = [this, &program = file.program](const CollectiveRequest& request,
                                                      const GroupLayout& layout) {
      return std::make_unique<MscclPlan>(program, request,
                                         NcclCommunicator(m_nccl.Setup(), layout));
    };
    file.algorithm = {.name = file.program.name, .plan = plan};
  }
}

Selection MscclSelector::Select(const CollectiveRequest& request, const GroupLayout& layout,
                                bool tensorParallel) const {
  for (const File& file : m_files) {
    if (!Serves(file.program, request, layout.Size())) continue;
    // Planning sees every collective first, so a run's threads only read this.
    if (!file.chosen) file.chosen = true;
    return {file.algorithm};
  }
  return m_nccl.Select(request, layout, tensorParallel);
}

void MscclSelector::ReviewChoices(bool dataIsChecked, Log& log) const {
  for (const auto& [program, algorithm, chosen] : m_files) {
    if (chosen && dataIsChecked) {
      throw InputError(program.where,
                       "--c 1 and --backend mpi cannot follow an MSCCL algorithm's buffers; "
                       "expected neither, as the file was checked when it was read");
    }
    if (chosen) continue;
    log.Warn(program.where.Say(fmt::format(
        "the algorithm is never used: it takes {} on {} ranks{}, of a multiple of {} bytes from {} "
        "{}, that no earlier file takes",
        NameOf(program.kind), program.gpus,
        IsRooted(program.kind) ? fmt::format(" with root {}", program.root) : "", program.chunks,
        program.leastBytes, program.mostBytes ? fmt::format("to {}", *program.mostBytes) : "up")));
  }
}

}  // namespace railyard
