shape: dragonfly
gpus: 48
radix: 16
delay: [100ns, 100ns, 500ns]
