#pragma once

#include "simulation-fixture.h"

#ifdef RAILYARD_MPIRUN

namespace railyard::testing {

class MpirunFixture : public SimulationFixture {
 protected:
  /// On this machine's cores and shared memory, however few.
  ProcessResult Launch(const std::string& ranks) const {
    ProcessOptions options{.cwd = m_folder.Path()};
    // Open MPI keeps memory to the end, and a preloaded library comes before the sanitizer's.
    options.environment = {{"ASAN_OPTIONS", "detect_leaks=0:verify_asan_link_order=0"},
                           {"TMPDIR", m_temporaryFiles.Path()}};
    const std::string command =
        RAILYARD_MPIRUN
        " --allow-run-as-root --oversubscribe --bind-to none --timeout 300 --mca pml ob1 "
        "--mca btl self,vader --mca btl_vader_single_copy_mechanism none "
        "--mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 --mca odls_base_sigkill_timeout "
        "0 " +
        ranks;
    return RunProcess(Fields::Of(command, {}).Words(), options);
  }

 private:
  ScratchFolder m_temporaryFiles;
};

}  // namespace railyard::testing

#endif
