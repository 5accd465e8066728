#include "astra/workload/traces/groups-file.h"

#include <algorithm>

#include <fmt/core.h>

#include "astra/workload/traces/json-stream.h"
#include "astra/workload/traces/trace-formats.h"
#include "common/words.h"

namespace railyard {

bool StartsAsGroupsFile(std::string_view head) {
  if (!StartsAsJson(head, '{')) return false;
  // Its first member, if it has one, is a list, and not of objects.
  const std::string_view object = AfterJsonComments(AfterJsonComments(head).substr(1));
  const std::size_t colon = object.find(':', object.find('"', 1));
  if (colon == std::string_view::npos) return object.starts_with('}');
  const std::string_view value = AfterJsonComments(object.substr(colon + 1));
  return value.starts_with('[') && !AfterJsonComments(value.substr(1)).starts_with('{') &&
         std::ranges::none_of(TraceFormats(),
                              [&](const TraceFormat& format) { return format.recognises(head); });
}

std::map<std::string, ListedGroup> ReadGroupsFile(const std::filesystem::path& path) {
  TraceInput input(path);
  std::map<std::string, ListedGroup> groups;
  const auto take = [&](const JsonValue& file) {
    if (!file.IsObject()) file.Reject("the file", R"(an object such as {"1": [0, 1]})");
    RankTrace scratch;
    TraceBuilder builder(scratch);
    for (const JsonValue list : file) {
      const ListedGroup group{list.Counts("a group", kMostTraceRanks), list.Where()};
      builder.SetMembers(builder.Group(list.Key()), group.members, group.where);
      if (!groups.emplace(list.Key(), group).second) {
        throw InputError(group.where, fmt::format("group {} is listed again, expected each once",
                                                  Quoted(list.Key())));
      }
      input.ExpectRoomFor(groups.size());
    }
  };
  StreamJson(input, {{.take = take}});
  return groups;
}

}  // namespace railyard
