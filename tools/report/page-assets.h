#pragma once

#include <string_view>

namespace railyard {

/// The page before and after its data: web/report.html with its style and its scripts in place.
/// The build makes them (cmake/embed-report-page.cmake).
extern const std::string_view kPageBeforeData;
extern const std::string_view kPageAfterData;

}  // namespace railyard
