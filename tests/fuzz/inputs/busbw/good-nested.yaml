TP: {all_reduce: 200, allgather: ~}
DP:
  reducescatter: 30
PP:
  busbw: 40
