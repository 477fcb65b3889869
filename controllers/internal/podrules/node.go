package podrules

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// Forecast is what a drain would do on a node if it began now.
type Forecast struct {
	// Pods are sorted by name. Their actions are Evict, Wait, Skip, Block and Abandon.
	Pods []PodForecast
	// Obstacles block the node whatever becomes of its pods.
	Obstacles []Blocker
}

// PodForecast is what a drain would do with one pod.
type PodForecast struct {
	Verdict
	Pod *corev1.Pod
	// Surges says that the replacement would start first.
	Surges bool
	// Moves says that a replacement will need room on another node.
	Moves bool
}

// Blocker is one thing that keeps a node from starting.
type Blocker struct {
	// Pod is nil where the node itself is the cause.
	Pod     *corev1.Pod
	Reason  v1alpha1.Reason
	Message string
}

// String puts the pod's name before the message.
func (b Blocker) String() string {
	if b.Pod == nil {
		return b.Message
	}
	return "pod " + cluster.Name(b.Pod) + ": " + b.Message
}

// Node returns the forecast for a node. A pod that Waits holds up a cordoned node but does not keep it from
// starting: its reason tells a budget from a protection or a running Job.
func (j *Judge) Node(node *corev1.Node) Forecast {
	var f Forecast
	if j.action == v1alpha1.ActionCordon {
		return f
	}
	var evictions int32
	for _, pod := range cluster.Sorted(j.view.PodsOn(node.Name)) {
		p := PodForecast{Pod: pod, Verdict: j.Classify(pod)}
		p.Moves = Moves(pod, p.Verdict)
		if p.Action == Evict {
			evictions++
			p.Verdict = j.Turn(pod)
		}
		if p.Surges = p.Action == Release; p.Surges || p.Action == Restore {
			p.Action = Evict
		}
		f.Pods = append(f.Pods, p)
	}
	f.Obstacles = j.Obstacles(node)
	if limit := j.rules.MaxPodsPerNode; limit != nil && evictions > *limit {
		f.Obstacles = append(f.Obstacles, Blocker{Reason: v1alpha1.ReasonTooManyPods, Message: fmt.Sprintf(
			"it needs %s; raise eviction.maxPodsPerNode from %d to allow that", report.Count(evictions, "eviction"), *limit)})
	}
	return f
}

// Moves reports, from what Classify said of a pod, whether its replacement has yet to find room on another node.
func Moves(pod *corev1.Pod, class Verdict) bool {
	leaves := class.Action == Evict || class.Action == Block || class.Reason == v1alpha1.ReasonProtected
	return leaves && cluster.Owner(pod) != nil && !cluster.Daemon(pod) && !cluster.Released(pod)
}

// Obstacles returns what forbids deleting a node's machine.
func (j *Judge) Obstacles(node *corev1.Node) []Blocker {
	if j.deletion == nil {
		return nil
	}
	var found []Blocker
	if cluster.ControlPlane(node) && !j.deletion.AllowControlPlane {
		found = append(found, Blocker{Reason: v1alpha1.ReasonControlPlane,
			Message: "it runs the control plane; set deletion.allowControlPlane to delete it"})
	}
	if volumes := j.view.LocalVolumes(node); len(volumes) > 0 && j.deletion.LocalVolumes != v1alpha1.LocalVolumesDestroy {
		names := make([]string, len(volumes))
		for i, pv := range volumes {
			names[i] = fmt.Sprintf("%s (claim %s/%s)", pv.Name, pv.Spec.ClaimRef.Namespace, pv.Spec.ClaimRef.Name)
		}
		found = append(found, Blocker{Reason: v1alpha1.ReasonLocalVolume, Message: fmt.Sprintf(
			"the data of PersistentVolume %s is on this machine; move it and delete the claim, or set deletion.localVolumes: Destroy", report.List(names))})
	}
	if j.deletion.Provider.Type == v1alpha1.ProviderNodeObject && cluster.Down(node) && !cluster.HasTaint(node, corev1.TaintNodeOutOfService) {
		pods := cluster.Sorted(j.view.PodsOn(node.Name))
		if i := slices.IndexFunc(pods, mustRunOnce); i >= 0 {
			found = append(found, Blocker{Reason: v1alpha1.ReasonMachineMayRun, Message: fmt.Sprintf(
				"the node is down but its machine may still run pod %s, which would then run twice; power it off and add the taint %s",
				cluster.Name(pods[i]), corev1.TaintNodeOutOfService)})
		}
	}
	return found
}

func mustRunOnce(pod *corev1.Pod) bool {
	owner := cluster.Owner(pod)
	return !cluster.Finished(pod) && (owner != nil && owner.Kind == "StatefulSet" || len(cluster.ClaimNames(pod)) > 0)
}

// Moving returns the pods whose replacements will need room on other nodes.
func (f Forecast) Moving() []*corev1.Pod {
	var pods []*corev1.Pod
	for _, p := range f.Pods {
		if p.Moves {
			pods = append(pods, p.Pod)
		}
	}
	return pods
}

// Blockers returns everything that keeps the node from starting.
func (f Forecast) Blockers() []Blocker {
	blockers := slices.Clone(f.Obstacles)
	for _, p := range f.Pods {
		if p.Action == Block {
			blockers = append(blockers, Blocker{Pod: p.Pod, Reason: p.Reason, Message: p.Message})
		}
	}
	return blockers
}
