package chaos

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"
)

// figure is something that the summary counts.
type figure string

const (
	kills             figure = "manager kills"
	killsAtWrites     figure = "  at a write"
	killsAtCloud      figure = "  at a write to a cloud"
	leaderChanges     figure = "leader changes"
	apiServerRestarts figure = "API server restarts"
	failedCalls       figure = "failed calls"
	lostReplies       figure = "lost replies"
	laggedSteps       figure = "steps with lagging watches"
	evictions         figure = "evictions"
	managerEvictions  figure = "  of the manager's pod"
	nodesDeleted      figure = "nodes deleted"
	machinesDeleted   figure = "machines deleted at a cloud"
	replacements      figure = "replacements by a RemedyPolicy"
	budgetsReopened   figure = "budgets reopened"
)

var figures = []figure{
	kills, killsAtWrites, killsAtCloud, leaderChanges, apiServerRestarts, failedCalls, lostReplies, laggedSteps,
	evictions, managerEvictions, nodesDeleted, machinesDeleted, replacements, budgetsReopened,
}

// tally is what happened in one history. It travels in the spec's report, since histories run in several processes.
type tally struct {
	Seed   uint64
	Counts map[figure]int

	mutex sync.Mutex
}

const tallyEntry = "tally"

// startTally returns a tally that is reported when the spec ends, whether or not it passes.
func startTally(seed uint64) *tally {
	t := &tally{Seed: seed, Counts: map[figure]int{}}
	DeferCleanup(func() {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		AddReportEntry(tallyEntry, string(must(json.Marshal(t))), ReportEntryVisibilityNever)
	})
	return t
}

func (t *tally) add(what figure, n int) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.Counts[what] += n
}

var _ = ReportAfterSuite("Summary", func(report Report) {
	ran, totals, failing := 0, map[figure]int{}, []uint64{}
	for _, spec := range report.SpecReports {
		i := slices.IndexFunc(spec.ReportEntries, func(entry types.ReportEntry) bool { return entry.Name == tallyEntry })
		if i < 0 {
			continue
		}
		var t tally
		Expect(json.Unmarshal([]byte(spec.ReportEntries[i].StringRepresentation()), &t)).To(Succeed())
		ran++
		for what, n := range t.Counts {
			totals[what] += n
		}
		if spec.Failed() {
			failing = append(failing, t.Seed)
		}
	}
	if ran == 0 {
		return
	}
	slices.Sort(failing)
	fmt.Printf("\n%-32s%d, in %s\n", "histories", ran, report.RunTime.Round(time.Second))
	for _, what := range figures {
		fmt.Printf("%-32s%d\n", what, totals[what])
	}
	fmt.Printf("%-32s%d %v\n", "failing seeds", len(failing), failing)
})
