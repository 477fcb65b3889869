package cli

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/placement"
	"github.com/sluice-operator/sluice/controllers/internal/report"
	"github.com/sluice-operator/sluice/controllers/internal/surplus"
)

// outlook is a plan as plan prints it. Programs read its JSON, so its fields keep their names.
type outlook struct {
	RemovableCount int           `json:"removableCount"`
	MovedPods      int           `json:"movedPods"`
	ExcessNodes    float64       `json:"excessNodes"`
	Freed          capacity      `json:"freed"`
	Nodes          []nodeOutlook `json:"nodes"`
}

type capacity struct {
	CPUMillis   int64            `json:"cpuMillis"`
	MemoryBytes int64            `json:"memoryBytes"`
	Other       map[string]int64 `json:"other,omitempty"`
}

type nodeOutlook struct {
	Name     string `json:"name"`
	Goes     bool   `json:"goes"`
	NotReady bool   `json:"notReady,omitempty"`
	// Reason and Message say why the node stays, or why it does not go yet.
	Reason   v1alpha1.Reason       `json:"reason,omitempty"`
	Message  string                `json:"message,omitempty"`
	Blockers []blocker             `json:"blockers,omitempty"`
	Before   v1alpha1.Utilization  `json:"before"`
	After    *v1alpha1.Utilization `json:"after,omitempty"`
	Moves    []move                `json:"moves,omitempty"`

	allocatable placement.Resources
}

type blocker struct {
	Pod     string          `json:"pod,omitempty"`
	Reason  v1alpha1.Reason `json:"reason"`
	Message string          `json:"message"`
}

type move struct {
	Pod string `json:"pod"`
	To  string `json:"to"`
}

func outlookOf(view *cluster.View, plan *surplus.Plan) outlook {
	o := outlook{ExcessNodes: plan.Excess}
	var freed placement.Resources
	for _, n := range plan.Nodes {
		o.Nodes = append(o.Nodes, nodeOutlookOf(view, n))
		if n.Goes {
			o.RemovableCount++
			o.MovedPods += len(n.Moves)
			freed.Add(n.Allocatable)
		}
	}
	o.Freed = capacity{CPUMillis: freed.CPU, MemoryBytes: freed.Memory, Other: map[string]int64{}}
	for name, amount := range freed.Other {
		if amount > 0 {
			o.Freed.Other[string(name)] = amount
		}
	}
	return o
}

func nodeOutlookOf(view *cluster.View, n surplus.Node) nodeOutlook {
	o := nodeOutlook{Name: n.Name, Goes: n.Goes, Reason: n.Reason, Message: n.Message, Before: n.Before, allocatable: n.Allocatable}
	o.NotReady = cluster.Down(view.Node(n.Name))
	if !n.Goes {
		o.After = &n.After
	}
	for _, b := range n.Blockers {
		shown := blocker{Reason: b.Reason, Message: b.Message}
		if b.Pod != nil {
			shown.Pod = cluster.Name(b.Pod)
		}
		o.Blockers = append(o.Blockers, shown)
	}
	for _, m := range n.Moves {
		o.Moves = append(o.Moves, move{cluster.Name(m.Pod), m.To})
	}
	return o
}

// print ends with the totals, which then stay in view however many nodes there are.
func (o outlook) print(w io.Writer) {
	t := newTable("NODE", "NOW", "AFTER", "")
	for _, n := range o.Nodes {
		if n.NotReady {
			n.Name += " (not ready)"
		}
		if n.Goes {
			t.row(n.Name, gauge(n.Before.Percent), "", "goes, with "+report.Count(len(n.Moves), "pod")+" to move")
		} else {
			t.row(n.Name, gauge(n.Before.Percent), gauge(n.After.Percent), "stays: "+n.Reason)
		}
	}
	t.print(w)
	if o.RemovableCount < len(o.Nodes) {
		say(w, "")
		o.printCauses(w)
	}
	say(w, "")
	if o.RemovableCount == 0 {
		say(w, "No node can go, of %d.", len(o.Nodes))
		return
	}
	say(w, "%d of %s can go, by moving %s. That frees %s CPUs and %s GiB.", o.RemovableCount, report.Count(len(o.Nodes), "node"),
		report.Count(o.MovedPods, "pod"), tenths(float64(o.Freed.CPUMillis)/1000), tenths(float64(o.Freed.MemoryBytes)/(1<<30)))
	before, after := o.overall(func(n nodeOutlook) *v1alpha1.Utilization { return &n.Before }), o.overall(func(n nodeOutlook) *v1alpha1.Utilization { return n.After })
	say(w, "CPU requested     %s  ->  %s", gauge(before.CPU), gauge(after.CPU))
	say(w, "Memory requested  %s  ->  %s", gauge(before.Memory), gauge(after.Memory))
}

// printCauses says each cause once, with the nodes that it keeps.
func (o outlook) printCauses(w io.Writer) {
	var causes []string
	kept := map[string][]string{}
	for _, n := range o.Nodes {
		if !n.Goes {
			for _, cause := range n.causes() {
				if kept[cause] == nil {
					causes = append(causes, cause)
				}
				kept[cause] = append(kept[cause], n.Name)
			}
		}
	}
	for _, cause := range causes {
		say(w, "%s: %s", report.List(kept[cause]), cause)
	}
}

// causes returns everything that keeps the node. Its message is often that of its first blocker.
func (n nodeOutlook) causes() []string {
	var causes []string
	for _, b := range n.Blockers {
		if b.Pod == "" {
			causes = append(causes, report.Line(b.Message))
		} else {
			causes = append(causes, report.Line("pod "+b.Pod+": "+b.Message))
		}
	}
	if n.Message != "" && !slices.Contains(causes, n.Message) {
		causes = slices.Insert(causes, 0, n.Message)
	}
	return causes
}

// overall weighs the use of the nodes that have one by their size.
func (o outlook) overall(use func(nodeOutlook) *v1alpha1.Utilization) v1alpha1.Utilization {
	var cpu, memory, cpuTotal, memoryTotal float64
	for _, n := range o.Nodes {
		if u := use(n); u != nil {
			cpu, cpuTotal = cpu+float64(u.CPU)*float64(n.allocatable.CPU), cpuTotal+float64(n.allocatable.CPU)
			memory, memoryTotal = memory+float64(u.Memory)*float64(n.allocatable.Memory), memoryTotal+float64(n.allocatable.Memory)
		}
	}
	return v1alpha1.Utilization{CPU: int32(cpu/max(cpuTotal, 1) + 0.5), Memory: int32(memory/max(memoryTotal, 1) + 0.5)}
}

func gauge(percent int32) string { return fmt.Sprintf("%s %3d%%", bar(float64(percent)/100), percent) }

func tenths(x float64) string {
	return strconv.FormatFloat(float64(int64(x*10+0.5))/10, 'f', -1, 64)
}
