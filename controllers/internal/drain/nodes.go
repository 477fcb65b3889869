package drain

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// Nodes lays the manager's own writes over a view until its watch shows them, so that no drain decides on a node
// that it or another has just changed. A restart does not miss it. It is not safe for concurrent use.
type Nodes struct {
	view    *cluster.View
	entries map[string]*entry
}

type entry struct {
	// latest is the node as last written or read live, and writing as it will be if the write in flight succeeds.
	latest, writing *corev1.Node
	tainted         time.Time
	refusal         *Refusal

	claimText string
	claim     claim.Claim
}

// Refusal is a write to a node that failed.
type Refusal struct {
	Err error
	// Final says that the API server will go on refusing until someone steps in.
	Final   bool
	RetryAt time.Time

	by         types.UID
	conditions bool
}

// NewNodes returns an empty layer over a view.
func NewNodes(view *cluster.View) *Nodes { return &Nodes{view: view, entries: map[string]*entry{}} }

func (n *Nodes) entry(name string) *entry {
	if n.entries[name] == nil {
		n.entries[name] = &entry{}
	}
	return n.entries[name]
}

// Get returns the newest that is known of a node, or nil if it is gone.
func (n *Nodes) Get(name string) *corev1.Node {
	node, e := n.view.Node(name), n.entries[name]
	switch {
	case node == nil || e == nil:
	case e.writing != nil && e.writing.UID == node.UID:
		return e.writing
	case e.latest != nil && e.latest.UID == node.UID && Newer(e.latest.ResourceVersion, node.ResourceVersion):
		return e.latest
	}
	return node
}

// Newer reports whether one resourceVersion of an object is later than another.
func Newer(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err == nil && order > 0
}

// Claim is claim.Read, remembered for as long as the annotation stays the same. Do not change the result.
func (n *Nodes) Claim(node *corev1.Node) (claim.Claim, error) {
	text := node.Annotations[v1alpha1.ClaimAnnotation]
	if e := n.entries[node.Name]; e != nil && text != "" && e.claimText == text {
		return e.claim, nil
	}
	c, err := claim.Read(node)
	if err == nil && text != "" {
		e := n.entry(node.Name)
		e.claimText, e.claim = text, c
	}
	return c, err
}

// Taken returns the claims of the nodes that a drain has taken out of service, by node.
func (n *Nodes) Taken() map[string]claim.Claim {
	names := slices.Collect(maps.Keys(n.entries))
	for _, node := range n.view.ClaimedNodes() {
		names = append(names, node.Name)
	}
	taken := map[string]claim.Claim{}
	for _, name := range names {
		if node := n.Get(name); node != nil {
			if c, err := n.Claim(node); err == nil && c.Taker().Stage != "" {
				taken[name] = c
			}
		}
	}
	return taken
}

// Busy reports whether a write to the node is in flight.
func (n *Nodes) Busy(name string) bool {
	e := n.entries[name]
	return e != nil && e.writing != nil
}

// Taints reports whether the write adds the draining taint.
func (m Mark) Taints() bool {
	return m.To != nil && cluster.HasTaint(m.To, v1alpha1.DrainingTaint) && !cluster.HasTaint(m.From, v1alpha1.DrainingTaint)
}

// Begin records a write as in flight.
func (n *Nodes) Begin(mark Mark) {
	e := n.entry(mark.From.Name)
	if e.writing = mark.To; mark.To == nil {
		e.writing = mark.From
	}
}

// End records how a write ended: with the node as stored, with a refusal, or with neither if it was not made.
func (n *Nodes) End(mark Mark, stored *corev1.Node, refusal *Refusal, now time.Time) {
	e := n.entry(mark.From.Name)
	e.writing, e.refusal = nil, refusal
	if refusal != nil {
		refusal.by, refusal.conditions = mark.By, mark.To == nil
	}
	if stored != nil {
		n.Saw(stored)
		if refusal == nil && mark.Taints() {
			e.tainted = now
		}
	}
	if n.view.Node(mark.From.Name) == nil {
		n.Forget(mark.From.Name) // Its deletion was seen while the write was in flight.
	}
}

// Saw records a node that came from the API server.
func (n *Nodes) Saw(node *corev1.Node) {
	if n.view.Node(node.Name) == nil {
		return
	}
	if e := n.entry(node.Name); e.latest == nil || Newer(node.ResourceVersion, e.latest.ResourceVersion) {
		e.latest = node
	}
}

// Forget drops what is kept of a node, if it is gone or the view has caught up with its release.
func (n *Nodes) Forget(name string) {
	node := n.view.Node(name)
	if !n.Busy(name) && (node == nil || node == n.Get(name) && node.Annotations[v1alpha1.ClaimAnnotation] == "") {
		delete(n.entries, name)
	}
}

func (n *Nodes) refusal(name string) *Refusal {
	if e := n.entries[name]; e != nil {
		return e.refusal
	}
	return nil
}

// taintedAt returns when this process tainted the node, or the zero time.
func (n *Nodes) taintedAt(name string) time.Time {
	if e := n.entries[name]; e != nil {
		return e.tainted
	}
	return time.Time{}
}
