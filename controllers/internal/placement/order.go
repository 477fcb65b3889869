package placement

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// bytesPerMilliCPU compares memory with CPU at the ratio of a general-purpose machine, 4 GiB a core.
const bytesPerMilliCPU = 4 << 30 / 1000

// Tiers of pods, in the order in which they are placed.
const (
	needsDevice = iota
	fewPlaces
	anyPlace
	// followsOthers comes last, because the pods that it must be near have to land first.
	followsOthers
)

// HardestFirst sorts pods so that those with the fewest places to go come first, and among equals the largest. The
// small ones then fill the gaps.
func HardestFirst(pods []*corev1.Pod) { sortByHardness(pods, demands{}) }

// HardestFirst is the function of that name, but quicker, since the simulator knows what the pods request.
func (s *Simulator) HardestFirst(pods []*corev1.Pod) {
	s.load()
	sortByHardness(pods, s.demands)
}

type hardness struct {
	tier int
	// peak is the larger of a pod's CPU and memory, and sum both together.
	peak, sum int64
}

type ranked struct {
	hardness
	pod *corev1.Pod
}

func peakOf(d *demand) int64 { return max(d.CPU, d.Memory/bytesPerMilliCPU) }

func sortByHardness(pods []*corev1.Pod, known demands) []ranked {
	ranks := make([]ranked, len(pods))
	for i, pod := range pods {
		d := known.of(pod)
		ranks[i] = ranked{hardness{tierOf(pod, d), peakOf(d), d.CPU + d.Memory/bytesPerMilliCPU}, pod}
	}
	slices.SortFunc(ranks, func(a, b ranked) int {
		if order := cmp.Or(a.tier-b.tier, cmp.Compare(b.peak, a.peak), cmp.Compare(b.sum, a.sum)); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.pod.Name, b.pod.Name), cmp.Compare(a.pod.Namespace, b.pod.Namespace))
	})
	for i, r := range ranks {
		pods[i] = r.pod
	}
	return ranks
}

func tierOf(pod *corev1.Pod, d *demand) int {
	affinity := pod.Spec.Affinity
	if affinity == nil {
		affinity = &corev1.Affinity{}
	}
	selectors := len(pod.Spec.NodeSelector)
	if _, ok := pod.Spec.NodeSelector[corev1.LabelOSStable]; ok {
		selectors--
	}
	switch {
	case affinity.PodAffinity != nil && len(affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0:
		return followsOthers
	case slices.ContainsFunc(d.others, func(name corev1.ResourceName) bool { return name != corev1.ResourceEphemeralStorage }):
		return needsDevice
	case selectors > 0 || len(d.ports) > 0 || hasAntiAffinity(pod) || hasHardSpread(pod) || len(cluster.ClaimNames(pod)) > 0 ||
		affinity.NodeAffinity != nil && affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil:
		return fewPlaces
	}
	return anyPlace
}
