package drain

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

func (p *pass) leftLoadBalancers(m *member) bool {
	if !p.deletes() || m.dead {
		return true
	}
	delay := p.spec.Deletion.LoadBalancerDelay.Or(0)
	if p.elapsed(m.holder.Since.Time, delay) {
		return true
	}
	m.say(v1alpha1.ReasonLoadBalancerDelay, "excluded from load balancers; waiting %s for them to stop sending traffic", delay)
	return false
}

// exit takes a drained member through what must come before its machine goes: volumes, hooks, and its agents.
func (p *pass) exit(m *member) {
	if m.daemonsDue = p.volumesDone(m) && p.hooksDone(m); !m.daemonsDue || m.remaining(podrules.AfterAllWaves) {
		m.DeletableAt = nil
		return
	}
	if m.deletable = true; m.DeletableAt == nil {
		m.DeletableAt = p.stamp()
	}
}

func (p *pass) volumesDone(m *member) bool {
	if !p.detached(m) {
		timeout := p.spec.Deletion.VolumeDetachTimeout.Or(v1alpha1.DefaultVolumeDetachTimeout)
		switch volumes := report.List(p.attached(m)); {
		case !p.elapsed(m.Entered[v1alpha1.NodePhaseDrained].Time, timeout):
			return false
		case p.spec.Deletion.AttachedVolumes != v1alpha1.AttachedVolumesProceed:
			p.fail(m, v1alpha1.ResultFailedToDelete, v1alpha1.ReasonVolumeAttached,
				"volume %s was still attached after %s; mend its CSI driver, or set deletion.attachedVolumes: Proceed", volumes, timeout)
			return false
		default:
			m.Reason, m.Message = "", ""
			m.warn("went ahead with volume %s still attached after %s", volumes, timeout)
		}
	}
	if m.DetachedAt == nil {
		m.DetachedAt = p.stamp()
	}
	return true
}

// detached reports whether the volumes of the pods that left are off the node. A dead node cannot let them go.
func (p *pass) detached(m *member) bool {
	volumes := p.attached(m)
	if len(volumes) == 0 || m.dead {
		return true
	}
	m.say(v1alpha1.ReasonVolumeAttached, "waiting for the CSI driver to detach volume %s", report.List(volumes))
	return false
}

func (p *pass) attached(m *member) []string {
	return p.strayAttachments(m, func(r *resident) bool { return !cluster.Finished(r.pod) })
}

// strayAttachments names the volumes attached to a member that none of the given pods on it uses.
func (p *pass) strayAttachments(m *member, uses func(*resident) bool) []string {
	stray := sets.New[string]()
	for _, a := range p.View.AttachmentsOn(m.Name) {
		stray.Insert(ptr.Deref(a.Spec.Source.PersistentVolumeName, a.Name))
	}
	for _, r := range m.pods {
		for _, name := range cluster.ClaimNames(r.pod) {
			if pvc := cluster.Get[*corev1.PersistentVolumeClaim](p.View, r.pod.Namespace, name); pvc != nil && uses(r) {
				stray.Delete(pvc.Spec.VolumeName)
			}
		}
	}
	return sets.List(stray)
}

func (p *pass) hooksDone(m *member) bool {
	hooks := slices.DeleteFunc(slices.Sorted(maps.Keys(m.node.Annotations)), func(key string) bool {
		return !strings.HasPrefix(key, v1alpha1.DelayDeletionPrefix)
	})
	timeout := p.spec.Deletion.HookTimeout.Or(v1alpha1.DefaultHookTimeout)
	switch {
	case len(hooks) == 0:
	case p.elapsed(m.DetachedAt.Time, timeout):
		m.warn("went ahead after %s without the owner of annotation %s", timeout, report.List(hooks))
	default:
		m.say(v1alpha1.ReasonDeletionHook, "waiting up to %s for the owner of annotation %s to remove it", timeout, report.List(hooks))
		return false
	}
	return true
}
