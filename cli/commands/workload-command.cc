#include <iostream>

#include <fmt/core.h>

#include "astra/simulation/flags/model-flags.h"
#include "astra/workload/training/model-workload.h"
#include "cli/shell/command.h"
#include "cli/shell/console.h"
#include "formats/results/saved-file.h"

namespace railyard {
namespace {

void DeclareModelWorkloadFlags(CommandLine& line) {
  line.Add({{"-o", "--output"}, "FILE", "where to write the workload"});
  DeclareModelFlags(line);
}

std::string DescribeModelJob(const ModelJob& job, const SimaiWorkload& workload) {
  Picoseconds compute = 0;
  for (const SimaiRow& row : workload.rows) {
    for (const SimaiStep& step : row.steps.values) {
      compute += step.compute;
      if (compute > kClockRange) {
        throw InputError("the iteration would compute for over 50 days; expected a smaller batch");
      }
    }
  }
  const StageParameters exact = ExactStageParameters(job);
  std::string held = FormatCount(exact.dense + exact.experts) + " parameters";
  if (job.countAsAicb) {
    held += fmt::format("; collectives carry AICB's count, {} (see --count)",
                        FormatCount(AicbStageParameters(job).dense + exact.experts));
  }
  return fmt::format(
      "model       {} parameters, {} layers of width {}\n"
      "GPUs        {} = tp {} x cp {} x dp {} x pp {}; ep {}, ZeRO stage {}\n"
      "batch       {} sequences of {} tokens; micro-batches: {} of {}\n"
      "per GPU     {}\n"
      "compute     {} a GPU, at {:g}% of {:g} TFLOP/s\n",
      FormatCount(CountParameters(job.model)), job.model.layers, job.model.hidden, job.Gpus(),
      job.tp, job.cp, job.dp, job.pp, job.ep, static_cast<int>(job.zero), job.globalBatch,
      job.sequence, job.MicroBatches(), job.microBatch, held, FormatDuration(compute),
      100 * job.efficiency, job.gpu.peakTflops);
}

ExitStatus WriteModelWorkload(const CommandLine& line) {
  Console console;
  const ModelJob job = ReadModelJob(line, console.GetLog());
  const SimaiWorkload workload = GenerateCheckedWorkload(job, console.GetLog());
  const std::string description = DescribeModelJob(job, workload);
  if (!line.Has("-o")) line.Fail("no file to write, expected -o FILE");
  SavedFile(line.Text("-o"), console.GetLog()).Save(FormatSimaiWorkload(workload));
  std::cout << description
            << fmt::format("wrote       {}, {} rows\n", line.Text("-o"), workload.rows.size());
  return ExitStatus::Done;
}

}  // namespace

Command WorkloadCommand() {
  return {"workload", "--model NAME [FLAG...] -o FILE",
          "Writes a training workload, from a model's shape and its parallelism.",
          DeclareModelWorkloadFlags, WriteModelWorkload};
}

}  // namespace railyard
