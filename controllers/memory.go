package controllers

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	garbageAllowance = 12 << 20
	leastGCPercent   = 12
	mostGCPercent    = 100
)

// limitGarbage collects more often as the cache grows, unless GOGC is set. Go's default lets the heap reach twice
// what is live, and nearly all that is live here is a cache that makes little garbage. A fixed low percentage would
// instead keep the collector busy in a small cluster.
func limitGarbage() {
	if os.Getenv("GOGC") == "" {
		retune(struct{}{})
	}
}

// retune runs again after each collection, which frees the object that it leaves behind.
func retune(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := 100 * garbageAllowance / max(live[0].Value.Uint64(), 1)
	debug.SetGCPercent(int(min(max(percent, leastGCPercent), mostGCPercent)))
	runtime.AddCleanup(new(*byte), retune, struct{}{})
}

// stopHeapProfile saves the tables of a profile that nobody could fetch.
func stopHeapProfile() { runtime.MemProfileRate = 0 }
