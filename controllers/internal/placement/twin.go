package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// TwinConflict says why a pod's replacement cannot be started beside it while its node is closed, or returns "".
// Only the pod itself counts as a cause. Lack of room does not, nor do other pods: evicting first would not help.
// A host port is never a cause, since the twin goes to another node.
func (s *Simulator) TwinConflict(pod *corev1.Pod) string {
	if !hasAntiAffinity(pod) && !hasHardSpread(pod) {
		return ""
	}
	defer s.forgetCensuses()
	conflict := ""
	s.Try(func() bool {
		s.Close(pod.Spec.NodeName)
		m := s.member(pod)
		beside := s.ask(m)
		if m.atHome {
			s.setHome(m, false)
		}
		conflict = s.compare(beside, s.ask(m))
		return false
	})
	return conflict
}

// compare sets the nodes that would take a pod beside the old one against those that would take it afterwards.
func (s *Simulator) compare(beside, after *question) string {
	placeable, keptOut := false, admitted
	for _, n := range s.nodes {
		switch r := s.refuses(beside, n); {
		case r == admitted && skewed(after.ceilings, n):
			return "its topology spread could be broken once the old pod is gone"
		case r == admitted && len(after.ceilings) == 0:
			return ""
		case r == admitted:
			placeable = true
		case keptOut == admitted && s.refuses(after, n) == admitted:
			keptOut = r
		}
	}
	switch {
	case placeable || keptOut == admitted:
		return ""
	case keptOut == spreadViolated:
		return "its topology spread keeps a twin out"
	}
	return "its anti-affinity keeps a twin out"
}

// LeavesSkewed reports whether a twin's place satisfies its hard topology spread only while the old pod is counted.
func (s *Simulator) LeavesSkewed(old, twin *corev1.Pod) (broken bool) {
	if !hasHardSpread(twin) {
		return false
	}
	defer s.forgetCensuses()
	s.Try(func() bool {
		s.Remove(twin)
		m := s.member(twin)
		fine := func() bool { return !skewed(s.ask(m).ceilings, m.home) }
		if m.home != nil && fine() {
			s.Remove(old)
			broken = !fine()
		}
		return false
	})
	return broken
}

func hasAntiAffinity(pod *corev1.Pod) bool {
	a := pod.Spec.Affinity
	return a != nil && a.PodAntiAffinity != nil && len(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0
}

func hasHardSpread(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool {
		return c.WhenUnsatisfiable == corev1.DoNotSchedule
	})
}
