scenario: 1
railyard: 0.2.0
command: run
workload: [pipeline-32gpu, {model: llama3-8b, tp: 8}]
job_start: [0, 20ms]
fabric: {gpus: 64, nic_rate: 400Gbps}
settings: {CC_MODE: hpcc, KMIN_MAP: [1, 400G, 100]}
fast_forward: true
inputs:
  - [crc32-00000000, "./job.txt"]
  - [crc32-00000001, "@railyard/configs/dcqcn.conf"]
