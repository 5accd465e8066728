#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "common/text-reader.h"

// What the readers of lines in columns forgive.

namespace railyard {

/// Such as "12", "-1", ".5" and "400Gbps".
bool StartsAsNumber(std::string_view word);
bool LineStartsAsNumber(const Fields& line);

/// The words of a line with a space between each two.
std::string TextOfLine(const Fields& line);
/// The line split at each of `separators` too.
Fields SplitAlsoAt(const Fields& line, std::string_view separators);
/// The line with "16 MiB" or "3 us" as one word, so that its columns can be counted.
Fields WithUnitsJoined(Fields line);
/// Drops the words after the first `columns`, unless they start with a number or a unit, which is
/// more likely a mistake than a note. Gives whether it did.
bool DropNoteAfter(std::size_t columns, Fields& line);

/// The next line that `isData`; nothing if only notes are left. Throws InputError for a note among
/// the data, where `what` was expected.
std::optional<Fields> NextDataLine(TextReader& reader, std::string_view what,
                                   bool (*isData)(const Fields&) = LineStartsAsNumber);

}  // namespace railyard
