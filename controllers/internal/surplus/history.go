package surplus

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/report"
	"github.com/sluice-operator/sluice/controllers/internal/timing"
)

const (
	resultsKeptFor = time.Hour
	maxBackoff     = 24 * time.Hour
	// failuresKeptFor outlasts the longest backoff, so that a node that goes on failing does not start afresh.
	failuresKeptFor = 2 * maxBackoff
	podsPerFailure  = 3
)

func drainName(policy *v1alpha1.ScaleDownPolicy, round int32) string {
	return fmt.Sprintf("%s-%d", policy.Name, round)
}

func roundOf(drain *v1alpha1.NodeDrain) int32 {
	round, _ := strconv.ParseInt(drain.Name[strings.LastIndex(drain.Name, "-")+1:], 10, 32)
	return int32(round)
}

// drainsOf returns a policy's drains, the oldest first.
func drainsOf(view *cluster.View, policy *v1alpha1.ScaleDownPolicy) []*v1alpha1.NodeDrain {
	drains := slices.DeleteFunc(cluster.All[*v1alpha1.NodeDrain](view), func(d *v1alpha1.NodeDrain) bool { return !metav1.IsControlledBy(d, policy) })
	slices.SortFunc(drains, func(a, b *v1alpha1.NodeDrain) int { return cmp.Compare(roundOf(a), roundOf(b)) })
	return drains
}

func (p *planner) running() *v1alpha1.NodeDrain {
	for _, drain := range p.drains {
		if !drain.Status.Phase.Finished() {
			return drain
		}
	}
	return nil
}

// readHistory copies into the status what it must remember after the drains are pruned. Reading a drain again
// changes nothing, so it does not matter when the manager last died.
func (p *planner) readHistory() {
	results := p.status.NodeDeleteResults
	for _, drain := range p.drains {
		for i := range drain.Status.Nodes {
			if result := p.readMember(drain, &drain.Status.Nodes[i]); result != nil {
				results = append(results, *result)
			}
		}
	}
	var open []int32
	for _, drain := range p.drains {
		if drain.DeletionTimestamp == nil && (!drain.Status.Phase.Finished() || p.holds(drain)) {
			open = append(open, roundOf(drain))
		}
	}
	for _, round := range p.status.OpenRounds {
		// Someone has taken the nodes back. Taking them again at once would be fighting.
		if drain := cluster.Get[*v1alpha1.NodeDrain](p.view, "", drainName(p.policy, round)); drain == nil || drain.DeletionTimestamp != nil {
			advance(&p.status.LastScaleDown, p.now)
		}
	}
	p.status.OpenRounds = head(open, v1alpha1.MaxOpenRounds)
	p.keepResults(results)
}

// tidyBackoffs forgets the nodes that are gone or have long behaved, and keeps the list within its bound.
func (p *planner) tidyBackoffs() {
	p.status.Backoffs = slices.DeleteFunc(p.status.Backoffs, func(b v1alpha1.NodeBackoff) bool {
		node := p.view.Node(b.Name)
		return node == nil || node.UID != b.UID || p.now.Sub(b.Time.Time) > failuresKeptFor
	})
	slices.SortFunc(p.status.Backoffs, func(a, b v1alpha1.NodeBackoff) int {
		return cmp.Or(b.Time.Compare(a.Time.Time), cmp.Compare(a.Name, b.Name))
	})
	p.status.Backoffs = head(p.status.Backoffs, v1alpha1.MaxBackoffs)
}

func (p *planner) readMember(drain *v1alpha1.NodeDrain, m *v1alpha1.NodeStatus) *v1alpha1.ScaleDownNodeResult {
	at := m.Entered[m.Phase]
	switch {
	case m.Phase == v1alpha1.NodePhaseReleased && m.Reason != v1alpha1.ReasonEarlierFailure:
		advance(&p.status.LastScaleDown, at.Time)
		return nil
	case m.DeleteResult == nil || m.Phase == v1alpha1.NodePhaseReleased:
		return nil
	case m.Phase == v1alpha1.NodePhaseFailed:
		advance(&p.status.LastFailure, at.Time)
		p.backOff(m, roundOf(drain), at)
	case drain.Spec.Action == v1alpha1.ActionDrain:
		// The autoscaler may remove the node much later, and that is no new round.
		at = cmp.Or(m.Entered[v1alpha1.NodePhaseDrained], at)
		fallthrough
	default:
		advance(&p.status.LastScaleDown, at.Time)
	}
	result := &v1alpha1.ScaleDownNodeResult{Name: m.Name, Drain: drain.Name, Time: at, NodeDeleteResult: *m.DeleteResult}
	for _, pod := range m.PodEvictionResults {
		problem := pod.Outcome == v1alpha1.OutcomeFailed || pod.Outcome == v1alpha1.OutcomeBlocked
		if problem && m.Phase == v1alpha1.NodePhaseFailed && len(result.PodEvictionResults) < podsPerFailure {
			result.PodEvictionResults = append(result.PodEvictionResults, pod)
		}
	}
	return result
}

func advance(field **metav1.Time, to time.Time) {
	if !to.IsZero() && (*field == nil || to.After((*field).Time)) {
		*field = new(report.Stamp(to))
	}
}

func head[T any](items []T, most int) []T {
	if len(items) == 0 {
		return nil
	}
	return items[:min(len(items), most)]
}

func (p *planner) keepResults(results []v1alpha1.ScaleDownNodeResult) {
	type key struct{ drain, node string }
	newest := map[key]v1alpha1.ScaleDownNodeResult{}
	for _, r := range results {
		if p.now.Before(r.Time.Add(resultsKeptFor)) {
			newest[key{r.Drain, r.Name}] = r
		}
	}
	results = nil
	for _, r := range newest {
		results = append(results, r)
	}
	rank := func(r v1alpha1.ScaleDownNodeResult) int { return map[bool]int{true: 1}[r.Type == v1alpha1.ResultOk] }
	slices.SortFunc(results, func(a, b v1alpha1.ScaleDownNodeResult) int {
		return cmp.Or(rank(a)-rank(b), b.Time.Compare(a.Time.Time), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Drain, b.Drain))
	})
	results = head(results, v1alpha1.MaxNodeDeleteResults)
	for _, r := range results {
		p.alarm.Set(r.Time.Add(resultsKeptFor))
	}
	if !equality.Semantic.DeepEqual(results, p.policy.Status.NodeDeleteResults) {
		p.status.NodeDeleteResultsAsOf = new(report.Stamp(p.now))
	}
	p.status.NodeDeleteResults = results
}

func (p *planner) backOff(m *v1alpha1.NodeStatus, round int32, at metav1.Time) {
	i := slices.IndexFunc(p.status.Backoffs, func(b v1alpha1.NodeBackoff) bool { return b.UID == m.UID })
	if i < 0 {
		i = len(p.status.Backoffs)
		p.status.Backoffs = append(p.status.Backoffs, v1alpha1.NodeBackoff{Name: m.Name, UID: m.UID})
	}
	if b := &p.status.Backoffs[i]; round > b.Round {
		b.Failures, b.Round, b.Time = b.Failures+1, round, at
	}
}

// minBackoff keeps a node that fails at once from being retried in a tight loop when afterFailure is zero.
const minBackoff = 5 * time.Second

func (p *planner) backoffOf(node *corev1.Node) (until time.Time, failures int32) {
	for _, b := range p.status.Backoffs {
		if b.UID == node.UID {
			pause := max(p.spec.Cooldown.AfterFailure.Or(v1alpha1.DefaultAfterFailure), minBackoff)
			return b.Time.Add(timing.Backoff(2*pause, maxBackoff, b.Failures)), b.Failures
		}
	}
	return time.Time{}, 0
}

// moves is what is known of the pods that one round moved: when their replacements were made, and of which
// workloads. Where the drain could not list every pod, workloads is nil and stands for all.
type moves struct {
	drain     string
	from, to  time.Time
	workloads map[string]bool
}

// recentMoves covers every policy, since a pod does not care which one moves it.
func (p *planner) recentMoves() []moves {
	var all []moves
	for _, drain := range cluster.Sorted(cluster.All[*v1alpha1.NodeDrain](p.view)) {
		if drain.Labels[v1alpha1.ScaleDownPolicyLabel] == "" || drain.Status.EvictedPods == 0 {
			continue
		}
		m := moves{drain: drain.Name, from: drain.CreationTimestamp.Time, workloads: map[string]bool{}}
		var listed int32
		for _, member := range drain.Status.Nodes {
			end := cmp.Or(member.Entered[v1alpha1.NodePhaseDrained], member.Entered[member.Phase])
			m.to = latest(m.to, end.Add(replacementLag))
			for _, pod := range member.PodEvictionResults {
				if pod.Outcome == v1alpha1.OutcomeEvicted {
					m.workloads[stem(pod.Namespace, pod.Name)] = true
					listed++
				}
			}
		}
		if listed < drain.Status.EvictedPods {
			m.workloads = nil
		}
		all = append(all, m)
	}
	return all
}

// replacementLag is how long after a pod is gone its controller may take to replace it.
const replacementLag = 5 * time.Second

// stem is what the names of one controller's pods have in common.
func stem(namespace, name string) string {
	return namespace + "/" + name[:strings.LastIndex(name, "-")+1]
}

func (p *planner) restingAfterMove(n *node, rounds []moves) {
	rest := p.spec.Cooldown.AfterPodMoved.Or(v1alpha1.DefaultAfterPodMoved)
	for _, m := range rounds {
		if rest == 0 || n.down || !p.now.Before(m.to.Add(rest)) {
			continue
		}
		for _, pod := range n.moving {
			made := pod.CreationTimestamp.Time
			// Times are in whole seconds. A node that was tainted by then is unlikely to have been sent a pod.
			began := made.After(m.from) || made.Equal(m.from) && n.since.IsZero()
			if began && !made.After(m.to) && (m.workloads == nil || m.workloads[stem(pod.Namespace, pod.Name)]) && p.before(m.to.Add(rest)) {
				n.stay(v1alpha1.ReasonRecentlyMoved, "NodeDrain %s moved pod %s here; cooldown.afterPodMoved lasts until %s",
					m.drain, cluster.Name(pod), v1alpha1.TimestampOf(m.to.Add(rest)))
				return
			}
		}
	}
}

// holds reports whether a drain still has a stake in any node.
func (p *planner) holds(drain *v1alpha1.NodeDrain) bool {
	return slices.ContainsFunc(drain.Status.Nodes, func(m v1alpha1.NodeStatus) bool {
		node := p.view.Node(m.Name)
		if node == nil {
			return false
		}
		c, err := claim.Read(node)
		// The view may show the drain's end before the node's claim.
		return err != nil || c.Holder(drain.UID).Stage != "" || m.Phase == v1alpha1.NodePhaseDrained && node.UID == m.UID
	})
}

// stranded returns a node that stays cordoned because its deletion began and failed, and the drain that holds it.
func (p *planner) stranded() (node, drain string) {
	for _, d := range p.drains {
		for _, m := range d.Status.Nodes {
			if _, began := m.Entered[v1alpha1.NodePhaseDeleting]; began && m.Phase == v1alpha1.NodePhaseFailed && p.takers[m.Name].own {
				return m.Name, d.Name
			}
		}
	}
	return "", ""
}

// prunable returns the oldest finished drains beyond the history's limit. One that holds a node is never among them.
func (p *planner) prunable() []*v1alpha1.NodeDrain {
	done := slices.DeleteFunc(slices.Clone(p.drains), func(d *v1alpha1.NodeDrain) bool {
		return !d.Status.Phase.Finished() || d.DeletionTimestamp != nil || p.holds(d)
	})
	return done[:max(len(done)-int(ptr.Deref(p.spec.HistoryLimit, v1alpha1.DefaultHistoryLimit)), 0)]
}
