package main

import (
	"time"

	"github.com/prometheus/procfs"
)

// usage is what a process has used so far. Memory is resident bytes.
type usage struct {
	memory, peakMemory uint64
	// anonymous leaves out the pages of the program file, which the kernel can drop.
	anonymous uint64
	cpu       time.Duration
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
	return usage{memory: status.VmRSS, peakMemory: status.VmHWM, anonymous: status.RssAnon, cpu: time.Duration(stat.CPUTime() * float64(time.Second))}, err
}
