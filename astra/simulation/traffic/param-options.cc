#include "astra/simulation/traffic/param-options.h"

#include "common/flag-values.h"

namespace railyard {

Quantisation QuantisationOf(const ParamOptions& param, std::vector<std::string>& idleFlags) {
  const Quantisation usual;
  const Quantisation given{param.bitwidth.value_or(usual.bits),
                           param.quantisedRowElements.value_or(usual.rowElements),
                           param.quantisationThresholdElements.value_or(usual.thresholdElements)};
  if (given.IsOn()) return given;
  if (param.quantisedRowElements) idleFlags.emplace_back("--quant-a2a-embedding-dim at 32 bits");
  if (param.quantisationThresholdElements) idleFlags.emplace_back("--quant-threshold at 32 bits");
  return given;
}

void NoteIdleFlags(const std::vector<std::string>& idleFlags, const Log& log) {
  if (!idleFlags.empty()) log.Note(DescribeIdleFlags(idleFlags, "here"));
}

}  // namespace railyard
