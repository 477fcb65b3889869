package main

import (
	"time"

	"github.com/prometheus/procfs"
)

// usage is what a process has used so far. Memory is resident bytes.
type usage struct {
	memory, peakMemory uint64
	cpu                time.Duration
}

// usageOf reads /proc, so it works on Linux only.
func usageOf(pid int) (usage, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return usage{}, err
	}
	status, err := process.NewStatus()
	if err != nil {
		return usage{}, err
	}
	stat, err := process.Stat()
	return usage{memory: status.VmRSS, peakMemory: status.VmHWM, cpu: time.Duration(stat.CPUTime() * float64(time.Second))}, err
}
