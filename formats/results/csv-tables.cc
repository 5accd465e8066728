#include "formats/results/csv-tables.h"

#include <iterator>

#include <fmt/core.h>

#include "astra/records/run-report.h"
#include "common/csv-records.h"

namespace railyard {
namespace {

/// `lastCells` gives a row's cells under `lastColumns`. Both start with a comma, or are empty.
template <typename LastCells>
std::string CollectivesCsv(const std::vector<CollectiveRecord>& collectives,
                           std::string_view lastColumns, LastCells lastCells) {
  std::string text =
      "name,phase,group,collective,ranks,bytes,algorithm,start_us,time_us,algbw_gbs,busbw_gbs,"
      "queued_us";
  text.append(lastColumns) += '\n';
  for (const CollectiveRecord& row : collectives) {
    fmt::format_to(std::back_inserter(text),
                   "{},{},{},{},{},{},{},{:.6f},{:.6f},{:.6f},{:.6f},{:.6f}", CsvField(row.name),
                   CsvField(row.phase), CsvField(row.group), NameOf(row.kind), row.ranks, row.bytes,
                   CsvField(row.algorithm), ToMicroseconds(row.start), ToMicroseconds(row.duration),
                   AlgorithmBandwidthGbs(row), BusBandwidthGbs(row), ToMicroseconds(row.queued));
    text += lastCells(row) + '\n';
  }
  return text;
}

}  // namespace

std::string FormatCollectivesCsv(const std::vector<CollectiveRecord>& collectives,
                                 bool withMeasured) {
  return CollectivesCsv(
      collectives, withMeasured ? ",measured_us" : "",
      [&](const CollectiveRecord& row) -> std::string {
        if (!withMeasured) return "";
        return row.measured ? fmt::format(",{:.6f}", ToMicroseconds(*row.measured)) : ",";
      });
}

std::string FormatTrainingCollectivesCsv(const std::vector<CollectiveRecord>& collectives) {
  return CollectivesCsv(collectives, ",stage,iteration,job", [](const CollectiveRecord& row) {
    return fmt::format(",{},{},{}", row.stage, row.iteration, row.job);
  });
}

std::string FormatLinksCsv(const std::vector<LinkRecord>& links, Picoseconds duration) {
  std::string text = "from,to,gbps,bytes,utilisation,max_queue_bytes,ecn_marks,pause_us,drops\n";
  for (const LinkRecord& link : links) {
    fmt::format_to(std::back_inserter(text), "{},{},{},{},{:.6f},{},{},{:.6f},{}\n", link.from,
                   link.to, static_cast<double>(link.rateBps) / 1e9, link.bytes,
                   Utilisation(link, duration), link.maxQueueBytes, link.ecnMarks,
                   ToMicroseconds(link.paused), link.drops);
  }
  return text;
}

}  // namespace railyard
