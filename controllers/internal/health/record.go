package health

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// maxProviderID is the bound of the record's field. No provider owns a longer ID.
const maxProviderID = 1024

// Projection is all that a remedy reads of a node. A change to a node that leaves it equal needs no reconcile.
type Projection struct {
	UID, Policy                                 types.UID
	Hostname, ProviderID                        string
	Down, Deleting, InMaintenance, ControlPlane bool
	// Ready and Transition, in Unix seconds, are set while the node is down.
	Ready      corev1.ConditionStatus
	Transition int64
}

// Project returns the projection of a node that this policy has. That of a node without a policy never changes.
func Project(node *corev1.Node, policy *Policy) Projection {
	if policy == nil {
		return Projection{}
	}
	p := Projection{
		UID: node.UID, Policy: policy.UID, Hostname: node.Labels[corev1.LabelHostname], ProviderID: node.Spec.ProviderID,
		Down: cluster.Down(node), Deleting: node.DeletionTimestamp != nil,
		InMaintenance: maintenance(node) != "", ControlPlane: cluster.ControlPlane(node),
	}
	if p.Down {
		p.Ready, p.Transition = cluster.NodeCondition(node, corev1.NodeReady).Status, wentDown(node).Unix()
	}
	return p
}

// Watch is the time through which every change of a node has reached its record.
type Watch struct{ Since, Now time.Time }

// Mirror returns the spec of a node's record. The previous spec, which may be empty, holds what the Node forgets.
func Mirror(node *corev1.Node, policy *Policy, previous v1alpha1.MachineRecordSpec, watch Watch) v1alpha1.MachineRecordSpec {
	if previous.NodeUID != node.UID {
		previous = v1alpha1.MachineRecordSpec{}
	}
	p := Project(node, policy)
	spec := v1alpha1.MachineRecordSpec{
		NodeName: v1alpha1.NodeName(node.Name), NodeUID: p.UID, PolicyUID: p.Policy, Hostname: p.Hostname,
		ProviderID:            strings.ToValidUTF8(p.ProviderID[:min(len(p.ProviderID), maxProviderID)], ""),
		NotReadyOrUnreachable: p.Down, InMaintenance: p.InMaintenance, ControlPlane: p.ControlPlane, NodeDeleting: p.Deleting,
		SeenReady: previous.SeenReady || cluster.NodeCondition(node, corev1.NodeReady).Status == corev1.ConditionTrue,
	}
	if p.Down {
		spec.Outage = &v1alpha1.Outage{Ready: p.Ready, LastTransitionTime: report.Stamp(wentDown(node))}
		spec.Outage.CountsFrom = report.Stamp(countsFrom(spec, previous, watch))
	}
	return spec
}

// countsFrom returns when replaceAfter begins for a node that is down. In doubt it takes the later time.
func countsFrom(spec, previous v1alpha1.MachineRecordSpec, watch Watch) time.Time {
	last, transition := previous.Outage, spec.Outage.LastTransitionTime.Time
	switch {
	case previous.NodeUID == "", previous.PolicyUID != spec.PolicyUID, previous.InMaintenance && !spec.InMaintenance:
		// A node that is handed back from maintenance may still be booting, and a new record cannot know that it was not.
		// A new policy gives the full time too.
		return watch.Now
	case last == nil && transition.IsZero():
		return watch.Now
	case last == nil:
		return transition
	case !transition.After(last.LastTransitionTime.Time), transition.Before(last.CountsFrom.Time):
		return last.CountsFrom.Time
	case spec.Outage.Ready != last.Ready && !transition.Before(watch.Since):
		// It went straight from one way of being down to another. A time of being Ready would have ended the outage.
		return last.CountsFrom.Time
	}
	return transition
}

// wentDown returns when a node that is down last changed, or the zero time if it does not say.
func wentDown(node *corev1.Node) time.Time {
	switch ready := cluster.NodeCondition(node, corev1.NodeReady); ready.Status {
	case "":
		return node.CreationTimestamp.Time
	case corev1.ConditionTrue:
		for _, taint := range node.Spec.Taints {
			if taint.Key == corev1.TaintNodeUnreachable && taint.TimeAdded != nil {
				return taint.TimeAdded.Time
			}
		}
		return time.Time{}
	default:
		return ready.LastTransitionTime.Time
	}
}

// maintenance says who has taken a node out of service, unless that is its own replacement.
func maintenance(node *corev1.Node) string {
	held, err := claim.Read(node)
	if err != nil {
		return err.Error()
	}
	for _, holder := range held.Holders {
		if holder.Stage != claim.Queued && holder.Name != DrainName(node) {
			return fmt.Sprintf("%s %s holds the node; it is left alone until it is given back", holder.Kind, holder.Name)
		}
	}
	if node.Spec.Unschedulable && !held.Cordoned {
		return "someone has cordoned the node; it is left alone until it is uncordoned"
	}
	return ""
}

// exemption says why a node is neither repaired nor replaced, and does not count as unhealthy.
func exemption(node *corev1.Node, record v1alpha1.MachineRecordSpec, policy *Policy, now time.Time) (v1alpha1.Reason, string) {
	switch {
	case record.ControlPlane:
		return v1alpha1.ReasonControlPlane, "control-plane nodes are left alone"
	case record.NodeDeleting:
		return v1alpha1.ReasonNodeDeleting, "the Node is being deleted"
	case record.InMaintenance:
		return v1alpha1.ReasonInMaintenance, maintenance(node)
	case !record.SeenReady && now.Before(policy.startedBy(node)):
		return v1alpha1.ReasonStillStarting, "the node has not been Ready yet; it is left alone until " + stamp(policy.startedBy(node))
	}
	return "", ""
}

// DrainName returns the name of the NodeDrain that replaces a node. Being fixed, it allows only one at a time.
func DrainName(node *corev1.Node) string {
	return fmt.Sprintf("remedy-%s-%.8s", Fit(node.Name, 47), node.UID)
}

// Fit returns a name as it is, or if it is longer than limit, its start and a hash of the whole.
func Fit(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", strings.TrimRight(name[:limit-9], ".-"), sum[:4])
}
