// Package health decides what a RemedyPolicy does: which nodes it has, what their records say, when a machine is
// repaired, and which nodes are replaced.
package health

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// Policy is a RemedyPolicy with its selector compiled.
type Policy struct {
	*v1alpha1.RemedyPolicy
	selector labels.Selector
	// Invalid says why the policy selects nothing.
	Invalid error
}

// Policies are the policies in force, oldest first.
type Policies []*Policy

// Compile leaves out the policies that are being deleted.
func Compile(all []v1alpha1.RemedyPolicy) Policies {
	var policies Policies
	for i := range all {
		if all[i].DeletionTimestamp == nil {
			p := &Policy{RemedyPolicy: &all[i]}
			p.selector, p.Invalid = p.Spec.NodeSelector.Compile()
			policies = append(policies, p)
		}
	}
	slices.SortFunc(policies, func(a, b *Policy) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return policies
}

// Of returns the policy that has a node, or nil.
func (ps Policies) Of(node *corev1.Node) *Policy {
	return ps.first(func(p *Policy) bool { return p.selects(node) })
}

// Named returns the policy with this name, or nil.
func (ps Policies) Named(name string) *Policy {
	return ps.first(func(p *Policy) bool { return p.Name == name })
}

func (ps Policies) first(match func(*Policy) bool) *Policy {
	if i := slices.IndexFunc(ps, match); i >= 0 {
		return ps[i]
	}
	return nil
}

func (p *Policy) selects(node *corev1.Node) bool {
	return p.Invalid == nil && p.selector.Matches(labels.Set(node.Labels))
}

// SyncPeriod is the longest time between two looks at anything.
func (p *Policy) SyncPeriod() time.Duration {
	return max(p.Spec.SyncPeriod.Or(v1alpha1.DefaultSyncPeriod), time.Second)
}

// startedBy returns when a node that has never been seen Ready stops counting as starting.
func (p *Policy) startedBy(node *corev1.Node) time.Time {
	return node.CreationTimestamp.Add(p.Spec.StartupGrace.Or(v1alpha1.DefaultStartupGrace))
}

func stamp(t time.Time) string { return string(v1alpha1.TimestampOf(t)) }
