# Four H100 servers on eight rails, with NVLink at its nominal rate, as --model nccl expects.
shape: rail-optimised
gpus: 32
gpu_type: H100
nic_rate: 400Gbps
spines: 4
