# Which congestion control and load balancer cope best when a ToR loses one of its four uplinks?
name: Failed uplink
command: bench
topology: {shape: fat-tree, gpus: 16, gpus_per_server: 1, nvswitches: 0, nics_per_tor: 4, spines: 4}
flags: {collective: all_to_all, b: 32M, e: 32M, n: 1, w: 0}
seeds: 3
grid:
  set.CC_MODE: [dcqcn, hpcc, swift, nscc]
  set.LOAD_BALANCER: [ecmp, spray, adaptive]
  fabric:
    healthy: {}
    one uplink down: {set.FAULTS: 0us link-down 16 20}
