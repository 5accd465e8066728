#include "cli/shell/command.h"

namespace railyard {

std::string_view Version() {
  return RAILYARD_VERSION;
}

}  // namespace railyard
