title
TP:
allreduce,: 200
alltoall,: null
PP:
busbw: 40.5