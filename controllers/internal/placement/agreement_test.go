package placement_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/placement"
	"github.com/sluice-operator/sluice/test/fleet"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var (
	seed       = flag.Uint64("seed", 1, "seed of the random clusters")
	placements = flag.Int("placements", 2000, "pods that the benchmark places")
)

const podsPerCluster = 80

// agreement compares the simulator's verdicts with kube-scheduler's.
type agreement struct {
	placements, bound, sameNode int
	falseFits, falseRefusals    []string
}

var _ = Describe("The simulator beside kube-scheduler", func() {
	It("reaches the same verdicts on random clusters", func(ctx context.Context) {
		a, err := compare(ctx, *seed, 3*podsPerCluster)
		Expect(err).NotTo(HaveOccurred())
		Expect(a.falseFits).To(BeEmpty())
		Expect(a.falseRefusals).To(BeEmpty())
		Expect(a.bound).To(BeNumerically("~", a.placements/2, a.placements*4/10), "both verdicts must be common")
		// The scheduler breaks ties at random, and its scores differ a little from one release to the next.
		Expect(a.sameNode).To(BeNumerically(">", a.bound*2/3))
	})
})

func BenchmarkAgreement(b *testing.B) {
	var a agreement
	for b.Loop() {
		var err error
		if a, err = compare(b.Context(), *seed, *placements); err != nil {
			b.Fatal(err)
		}
	}
	for _, wrong := range slices.Concat(a.falseFits, a.falseRefusals) {
		b.Log(wrong)
	}
	for unit, value := range map[string]int{
		"placements": a.placements, "bound": a.bound, "same-node": a.sameNode, "false-fits": len(a.falseFits), "false-refusals": len(a.falseRefusals),
	} {
		b.ReportMetric(float64(value), unit)
	}
}

func compare(ctx context.Context, seed uint64, placements int) (a agreement, err error) {
	sb, err := sandbox.Start(ctx, sandbox.Options{})
	if err != nil {
		return a, err
	}
	defer sb.Stop()
	for round := uint64(0); a.placements < placements && err == nil; round++ {
		d := dice{rand.New(rand.NewPCG(seed, round))}
		err = errors.Join(a.fill(ctx, sb, d, fmt.Sprint("r", round, "-"), min(podsPerCluster, placements-a.placements)), sb.Reset(ctx))
	}
	return a, err
}

// fill makes a cluster, and then asks first the simulator and then the scheduler about each pod.
func (a *agreement) fill(ctx context.Context, sb *sandbox.Sandbox, d dice, prefix string, pods int) error {
	setUp, claims := d.cluster(prefix)
	if err := sb.Run(ctx, setUp...); err != nil {
		return err
	}
	view := cluster.Of(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "other"}})
	for _, object := range setUp {
		view.Put(object)
	}
	events, err := sb.Client.Watch(ctx, &corev1.PodList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	if err != nil {
		return err
	}
	defer events.Stop()
	for i := range pods {
		pod := d.pod(fmt.Sprint(prefix, i), claims)
		if err := sb.Create(ctx, pod); err != nil {
			return err
		}
		cluster.Trim(pod)
		predicted := placement.New(view).Place(pod)
		judged, err := verdictOn(events, pod.Name)
		if err != nil {
			return err
		}
		if a.record(predicted, judged); judged.Spec.NodeName != "" {
			view.Put(judged)
		} else if err := sb.Client.Delete(ctx, pod, client.GracePeriodSeconds(0)); err != nil { // or a later pod might let it in
			return err
		}
	}
	return nil
}

func verdictOn(events watch.Interface, name string) (*corev1.Pod, error) {
	for event := range events.ResultChan() {
		if pod, ok := event.Object.(*corev1.Pod); ok && pod.Name == name && (pod.Spec.NodeName != "" || cluster.Unschedulable(pod)) {
			return pod, nil
		}
	}
	return nil, errors.New("the watch of pods ended")
}

func (a *agreement) record(predicted placement.Result, pod *corev1.Pod) {
	a.placements++
	fits, bound := predicted.Verdict == placement.Fits, pod.Spec.NodeName != ""
	story := fmt.Sprintf("%s: simulated %+v, scheduled %q %s", pod.Name, predicted, pod.Spec.NodeName, cluster.PodCondition(pod, corev1.PodScheduled).Message)
	if bound {
		a.bound++
	}
	switch {
	case fits && !bound:
		a.falseFits = append(a.falseFits, story)
	case bound && !fits:
		a.falseRefusals = append(a.falseRefusals, story)
	case bound && predicted.Node == pod.Spec.NodeName:
		a.sameNode++
	}
}

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) zone() string { return pick(d, "z1", "z2", "z3") }

func (d dice) cluster(prefix string) (all objects, claims []string) {
	nodes := sandbox.Names(prefix+"node", 5+d.IntN(6))
	for _, name := range nodes {
		n := sandbox.Node(name).Size(pick(d, "2", "4", "8"), pick(d, "4Gi", "8Gi", "16Gi")).Resource(corev1.ResourcePods, pick(d, "4", "12", "110")).
			Label("disk", pick(d, "ssd", "hdd"))
		if !d.oneIn(8) {
			n.Zone(d.zone())
		}
		if d.oneIn(4) {
			n.Taint("special", pick(d, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule))
		}
		if d.oneIn(3) {
			n.Resource(fleet.GPU, "2")
		}
		if d.oneIn(10) {
			n.Cordoned()
		}
		all = append(all, n.Obj(), attachLimit(name, pick[int32](d, 1, 2)))
	}
	claims = sandbox.Names(prefix+"volume", 12)
	for _, name := range claims {
		volume := sandbox.Volume(name).Access(pick(d, corev1.ReadWriteMany, corev1.ReadWriteOncePod))
		if d.oneIn(2) {
			volume.Zone(d.zone())
		} else if d.oneIn(3) {
			volume.LocalTo(pick(d, nodes...))
		}
		all = append(all, with(volume)...)
	}
	return append(all, sandbox.Service("red")), claims
}

func (d dice) app() string { return pick(d, "red", "green", "blue", "grey") }

func (d dice) pod(name string, claims []string) *corev1.Pod {
	w := sandbox.Pod(name).Label(sandbox.AppLabel, d.app()).Label("track", pick(d, "stable", "canary")).
		Requests(pick(d, "0", "100m", "250m", "500m", "1"), pick(d, "0", "256Mi", "1Gi", "2Gi"))
	if d.oneIn(5) {
		w.In("other")
	} else if d.oneIn(4) {
		w.Claim(pick(d, claims...))
	}
	if d.oneIn(3) {
		w.Tolerate(pick(d, "special", corev1.TaintNodeUnschedulable, ""))
	}
	if d.oneIn(8) {
		w.NodeSelector("disk", "ssd")
	}
	if d.oneIn(10) {
		w.Limit(fleet.GPU, "1")
	}
	return w.Spec(d.containers).Spec(d.affinity).Spec(d.spread).Obj()
}

func (d dice) containers(s *corev1.PodSpec) {
	if d.oneIn(6) {
		s.Containers[0].Ports = []corev1.ContainerPort{{
			ContainerPort: 80, HostPort: 80, Protocol: pick(d, corev1.ProtocolTCP, corev1.ProtocolUDP), HostIP: pick(d, "", "192.0.2.1", "192.0.2.2"),
		}}
	}
	for i := range pick(d, 0, 0, 0, 1, 2) {
		init := corev1.Container{Name: fmt.Sprint("init-", i), Image: "app", Resources: requests(pick(d, "200m", "1500m"))}
		if d.oneIn(2) {
			init.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		s.InitContainers = append(s.InitContainers, init)
	}
	if len(s.InitContainers) == 0 && d.oneIn(12) {
		s.Resources = &corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1200m")}}
	}
}

func (d dice) terms() (terms []corev1.PodAffinityTerm) {
	for range pick(d, 1, 1, 1, 2) {
		t := term(d.app(), pick(d, host, zone))
		switch d.IntN(8) {
		case 0:
			t.NamespaceSelector = &metav1.LabelSelector{}
		case 1:
			t.Namespaces = []string{"other"}
		case 2:
			t.MatchLabelKeys = []string{"track"}
		case 3:
			t.LabelSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{
				Key: sandbox.AppLabel, Operator: pick(d, metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn), Values: []string{"red", "green", "blue"},
			}}}
		}
		terms = append(terms, t)
	}
	return terms
}

func (d dice) affinity(s *corev1.PodSpec) {
	preferred := []corev1.WeightedPodAffinityTerm{{Weight: 1 + d.Int32N(100), PodAffinityTerm: d.terms()[0]}}
	switch d.IntN(12) {
	case 0:
		near(d.terms()...)(s)
	case 1, 2:
		awayFrom(d.terms()...)(s)
	case 3:
		s.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: preferred}}
	case 4:
		s.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: preferred}}
	default:
		s.Affinity = &corev1.Affinity{}
	}
	zones := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{
		Key: zone, Operator: pick(d, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn), Values: []string{d.zone()},
	}}}
	switch d.IntN(10) {
	case 0:
		s.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{zones}}}
	case 1:
		s.Affinity.NodeAffinity = &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 10, Preference: zones}}}
	}
}

func (d dice) spread(s *corev1.PodSpec) {
	policy := func() *corev1.NodeInclusionPolicy {
		return pick(d, nil, new(corev1.NodeInclusionPolicyHonor), new(corev1.NodeInclusionPolicyIgnore))
	}
	for _, key := range []string{host, zone} {
		if !d.oneIn(4) {
			continue
		}
		c := corev1.TopologySpreadConstraint{
			TopologyKey: key, MaxSkew: pick[int32](d, 1, 1, 2), LabelSelector: term(d.app(), key).LabelSelector,
			WhenUnsatisfiable: corev1.DoNotSchedule, NodeAffinityPolicy: policy(), NodeTaintsPolicy: policy(),
		}
		switch d.IntN(6) {
		case 0:
			c.MinDomains = new(int32(4))
		case 1:
			c.MatchLabelKeys = []string{"track"}
		case 2:
			c.WhenUnsatisfiable = corev1.ScheduleAnyway
		}
		s.TopologySpreadConstraints = append(s.TopologySpreadConstraints, c)
	}
}
