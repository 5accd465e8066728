#pragma once

#include <memory>
#include <streambuf>

#include "astra/backends/mpi/communicator.h"

namespace railyard {

/// This process as one rank under mpirun. Rank 0 speaks for all: while this object lives, the
/// others print nothing. An error that ends one of them is printed afterwards, and so shows.
class RankProcess {
 public:
  RankProcess();
  RankProcess(const RankProcess&) = delete;
  RankProcess& operator=(const RankProcess&) = delete;
  ~RankProcess();

  bool Reports() const { return m_communicator->Rank() == 0; }

 private:
  std::shared_ptr<Communicator> m_communicator;
  std::streambuf* m_out;
  std::streambuf* m_err;
};

}  // namespace railyard
