scenario: 1
command: flows
workload: job.txt
