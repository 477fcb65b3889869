package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// report prints Markdown as the figures come in, so that a run that is cut short still leaves what it had.
type report struct {
	targets [][]string
	misses  int
}

func (r *report) begin(scenario string) { fmt.Printf("\n## %s\n", scenario) }

// note prints a paragraph.
func (r *report) note(format string, args ...any) { fmt.Printf("\n"+format+"\n", args...) }

// table starts a table, which row continues.
func (r *report) table(columns ...string) {
	fmt.Println()
	r.row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func (r *report) row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

// target records a figure beside its target, for the table that ends the scenario.
func (r *report) target(what, want, measured string, met bool) {
	verdict := "yes"
	if !met {
		verdict = "**no**"
		r.misses++
	}
	r.targets = append(r.targets, []string{what, want, measured, verdict})
}

// atMost records an upper bound. The unit follows the number, as in "x" or " s".
func (r *report) atMost(what string, measured, limit float64, unit string) {
	r.target(what, "at most "+figure(limit)+unit, figure(measured)+unit, measured <= limit)
}

// atLeast records a lower bound.
func (r *report) atLeast(what string, measured, limit float64, unit string) {
	r.target(what, "at least "+figure(limit)+unit, figure(measured)+unit, measured >= limit)
}

func (r *report) printTargets() {
	if len(r.targets) > 0 {
		r.table("Measure", "Target", "Measured", "Met")
	}
	for _, cells := range r.targets {
		r.row(cells...)
	}
	r.targets = nil
}

func (r *report) missed() error {
	if r.misses > 0 {
		return fmt.Errorf("targets missed: %d", r.misses)
	}
	return nil
}

// figure writes a number with at most two decimals.
func figure[N int | int64 | uint64 | float64](n N) string {
	return strconv.FormatFloat(math.Round(float64(n)*100)/100, 'f', -1, 64)
}

func seconds(d time.Duration) string { return figure(d.Seconds()) }

func mebibytes[N int | int64 | uint64 | float64](bytes N) string {
	return figure(float64(bytes) / (1 << 20))
}
