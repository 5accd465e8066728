command: run
topology: {gpus: 16}
workload: job.txt
seeds: [1, 2]
chart: result.time_us
grid:
  topology.radix: &both [16, 32]
  scheme: {a: {set.CC_MODE: hpcc}, b: {conf: b.conf}}
list:
  - {flags.iterations: *both}
