#include "cli/shell/executable.h"

int main(int argc, char** argv) {
  return RunExecutable(railyard::Executable::Of(railyard::SimaiSimulatorCommand()),
                       {argv, argv + argc});
}
