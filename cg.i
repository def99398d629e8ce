# callgrind format
version: 1
creator: callgrind-3.19.0
pid: 11723
cmd:  /tmp/inst/bin/probesd --replay sm-sched -o sm.out
part: 1


desc: I1 cache: 
desc: D1 cache: 
desc: LL cache: 

desc: Timerange: Basic block 0 - 463578
desc: Trigger: Program termination

positions: instr line
events: Ir
summary: 0


totals: 0
