scenario: 1
command: bench
collectives: [all_reduce, all_gather]
sizes: 1K,4M
src_ranks: "0:3"
backend: analytical
nvlink: 300
