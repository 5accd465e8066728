# 25 pods of 4,096 GPUs in eight rails, with no oversubscription.
shape: rail-optimised
gpus: 102400
gpu_type: H100
nic_rate: 400Gbps
tiers: 3
radix: 128
