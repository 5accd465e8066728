# Nine groups of 16 switches. Each switch has 8 NICs, 15 links in its group and 8 to other groups.
shape: dragonfly
gpus: 1152
nic_rate: 200Gbps
radix: 32
delay: [100ns, 100ns, 500ns]
