package podrules

import (
	"math/rand/v2"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/test/sandbox"
)

func TestALonePod(t *testing.T) {
	web := func() *sandbox.Workload[*appsv1.Deployment] { return sandbox.Deployment("web").On("a") }
	hashed := sandbox.Service("web")
	shared := sandbox.Volume("data").Access(corev1.ReadWriteMany)
	surges, interrupted := is(Release, v1alpha1.ReasonSurging), is(Evict, v1alpha1.ReasonServiceInterrupted)
	policy := rules{LonePods: v1alpha1.Block, ClosedBudgets: v1alpha1.Block}
	for name, c := range map[string]struct {
		rules   rules
		objects []client.Object
		want    OmegaMatcher
	}{
		"with a shared volume": {rules{}, []client.Object{web().Claim("data").Obj(), shared.PV(), shared.PVC()}, surges},
		"with maxSurge 0": {rules{}, []client.Object{web().Edit(func(d *appsv1.Deployment) {
			d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(0))}
		}).Obj()}, interrupted},
		"behind a Service for its hash":       {rules{}, []client.Object{web().Obj(), hashed}, interrupted},
		"that keeps its twin out of its zone": {rules{}, []client.Object{web().AntiAffinity("site").Obj()}, interrupted},
		"that keeps its twin off its node":    {rules{}, []client.Object{web().AntiAffinity(corev1.LabelHostname).Obj()}, surges},
		"whose budget covers others": {rules{}, []client.Object{web().Label("team", "x").Obj(), sandbox.Deployment("api").On("b").Label("team", "x").Obj(),
			sandbox.Budget("team").Selects("team", "x").MaxUnavailable(1).Obj()}, interrupted},
		"whose budget needs two more":   {rules{}, []client.Object{web().Obj(), sandbox.Budget("web").MinAvailable(2).Obj()}, is(Wait, v1alpha1.ReasonBudgetClosed)},
		"in a scale-down":               {policy, []client.Object{web().Obj()}, surges},
		"in a scale-down, closed":       {policy, []client.Object{web().Obj(), sandbox.Budget("web").MinAvailable(1).Obj()}, is(Block, v1alpha1.ReasonBudgetClosed)},
		"in a scale-down, with no twin": {policy, []client.Object{web().Annotate(v1alpha1.SurgeAnnotation, "false").Obj()}, is(Block, v1alpha1.ReasonLonePod)},
		"in a scale-down, consenting": {policy, []client.Object{
			web().Annotate(v1alpha1.SurgeAnnotation, "false").Annotate(v1alpha1.SafeToEvictAnnotation, "true").Obj()}, interrupted},
	} {
		t.Run(name, func(t *testing.T) {
			g, view := NewWithT(t), world(c.objects...)
			view.Node("a").Labels["site"], view.Node("b").Labels["site"] = "x", "x"
			pod := view.PodsOn("a")[0]
			hashed.Spec.Selector = pod.Labels
			g.Expect(judge(g, view, spec{Eviction: c.rules}).Turn(pod)).To(c.want)
		})
	}
}

// act does what a drain does with a verdict, and has the call accepted.
func act(j *Judge, pod *corev1.Pod) Verdict {
	v := j.Turn(pod)
	if v.Action == Evict || v.Action == Release {
		call := &Call{Action: v.Action, Pod: pod}
		j.Begin(call)
		j.Ledger.End(call, Answer{Effect: Accepted}, now)
	}
	return v
}

// Each verdict comes from a judge of its own, as from another drain, and the view never catches up.
func TestAStaleViewNeverCostsTheLastPodOrOverspendsABudget(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 1))
	for range 200 {
		replicas, spare := 2+random.IntN(6), 1+random.IntN(8)
		view := world(sandbox.Deployment("web").On("a", "b").Replicas(replicas).Obj(), sandbox.Budget("web").MaxUnavailable(spare).Obj())
		pods, ledger, evicted := cluster.Sorted(cluster.All[*corev1.Pod](view)), NewLedger(), 0
		for _, i := range append(random.Perm(replicas), random.Perm(replicas)...) {
			j := judge(g, view, spec{})
			j.Ledger = ledger
			if ledger.Prune(view, now); act(j, pods[i]).Action == Evict {
				evicted++
			}
		}
		g.Expect(evicted).To(Equal(min(spare, replicas-1)), "%d replicas, maxUnavailable %d", replicas, spare)
	}
}

func TestABudgetIsNotChargedTwice(t *testing.T) {
	g := NewWithT(t)
	view := world(sandbox.Deployment("web").On("a", "a", "b", "b").Obj(), sandbox.Budget("web").MaxUnavailable(2).Obj())
	j, pods, budget := judge(g, view, spec{}), view.PodsOn("a"), cluster.All[*policyv1.PodDisruptionBudget](view)[0]
	g.Expect(act(j, pods[0]).Action).To(Equal(Evict))
	budget.Status.DisruptionsAllowed, budget.Status.DisruptedPods = 1, map[string]metav1.Time{pods[0].Name: {}}
	j.Ledger.SawBudget(budget)
	g.Expect(j.Turn(pods[1]).Action).To(Equal(Evict))
}

func TestSurgesStayWithinMaxSurge(t *testing.T) {
	g := NewWithT(t)
	view := world(sandbox.Deployment("web").On("a").Replicas(8).Obj(), sandbox.Budget("web").MinAvailable(8).Obj())
	j, counts := judge(g, view, spec{}), map[v1alpha1.Reason]int{}
	for _, pod := range view.PodsOn("a") {
		counts[act(j, pod).Reason]++
	}
	g.Expect(counts).To(Equal(map[v1alpha1.Reason]int{v1alpha1.ReasonSurging: 2, v1alpha1.ReasonMaxSurge: 6}))
}

func TestAnUnansweredReleaseIsTriedAgain(t *testing.T) {
	g, view := NewWithT(t), world(sandbox.Deployment("web").On("a").Obj())
	first, pod := judge(g, view, spec{}), view.PodsOn("a")[0]
	call := &Call{Action: Release, Pod: pod}
	first.Begin(call)
	first.Ledger.End(call, Answer{Effect: Unknown, RetryAt: now}, now)
	second := judge(g, view, spec{})
	second.Ledger = first.Ledger
	g.Expect(second.Turn(pod).Action).To(Equal(Release))
}

func TestAPodThatItsReplicaSetIsAboutToDeleteIsNoStandIn(t *testing.T) {
	g, view := NewWithT(t), world(sandbox.Deployment("web").On("a", "b").Obj())
	cluster.All[*cluster.ReplicaSet](view)[0].Spec.Replicas = new(int32(1))
	cluster.All[*cluster.Deployment](view)[0].Spec.Replicas = new(int32(1))
	g.Expect(judge(g, view, spec{}).Turn(view.PodsOn("a")[0]).Action).To(Equal(Wait))
}

func TestAReleasedPodWaitsForMinReadySeconds(t *testing.T) {
	g, view := NewWithT(t), world(sandbox.Deployment("web").On("a", "b").Obj())
	deployment := cluster.All[*cluster.Deployment](view)[0]
	deployment.Spec.Replicas, deployment.Spec.MinReadySeconds = new(int32(1)), 30
	released := claim.ReleasePod(view.PodsOn("a")[0], &metav1.ObjectMeta{})
	view.Put(released)
	view.PodsOn("b")[0].Status.Conditions[0].LastTransitionTime = metav1.NewTime(now)
	g.Expect(judge(g, view, spec{}).Turn(released)).To(And(is(Wait, v1alpha1.ReasonSurging), HaveField("Until.Second()", 30)))
	deployment.Spec.MinReadySeconds = 0
	g.Expect(judge(g, view, spec{}).Turn(released).Action).To(Equal(Evict))
}

// surged returns a view in which the pod on node a has been released, from a Deployment that has its replacement.
func surged(objects ...client.Object) (*cluster.View, *corev1.Pod) {
	view := world(objects...)
	*cluster.All[*cluster.Deployment](view)[0].Spec.Replicas--
	released := claim.ReleasePod(view.PodsOn("a")[0], &metav1.ObjectMeta{})
	view.Put(released)
	return view, released
}

func TestASurgeIsUndoneIfTheOldPodsLeavingBreaksTheSpread(t *testing.T) {
	web := func(nodes ...string) client.Object {
		return sandbox.Deployment("web").On(nodes...).Spread(corev1.LabelHostname).Obj()
	}
	for name, c := range map[string]struct {
		objects []client.Object
		want    Action
	}{
		"with the twin beside a sibling":  {[]client.Object{web("a", "b", "b")}, Restore},
		"with the twin on a node its own": {[]client.Object{sandbox.Node("c").Obj(), web("a", "b", "c")}, Evict},
		"never for a lone pod":            {[]client.Object{web("a", "b"), sandbox.Pod("other").On("b").Label(sandbox.AppLabel, "web").Obj()}, Evict},
	} {
		g := NewWithT(t)
		view, released := surged(c.objects...)
		g.Expect(judge(g, view, spec{}).Turn(released).Action).To(Equal(c.want), name)
	}
}

func TestASurgedPodIsStillSelectedByItsHash(t *testing.T) {
	g, budget := NewWithT(t), sandbox.Budget("web").MaxUnavailable(0).Obj()
	view, released := surged(sandbox.Deployment("web").On("a", "b").Obj(), budget)
	const key = appsv1.DefaultDeploymentUniqueLabelKey
	hash := view.PodsOn("b")[0].Labels[key]
	budget.Spec.Selector.MatchLabels = map[string]string{key: hash}
	j := judge(g, view, spec{Eviction: rules{PodSelector: &v1alpha1.Selector{MatchLabels: map[string]v1alpha1.LabelValue{key: v1alpha1.LabelValue(hash)}}}})
	g.Expect(j.Classify(released).Action).To(Equal(Evict))
	g.Expect(j.Turn(released).Action).To(Equal(Restore))
}

func TestAnUnreadyBarePodUnderTheBudgetDoesNotUndoASurge(t *testing.T) {
	g, debug, budget := NewWithT(t), sandbox.Pod("debug").On("b").Label(sandbox.AppLabel, "web").Obj(), sandbox.Budget("web").MaxUnavailable(1).Obj()
	view, released := surged(sandbox.Deployment("web").On("a", "b").Obj(), budget, debug)
	cluster.Get[*corev1.Pod](view, debug.Namespace, debug.Name).Status.Conditions = nil
	budget.Status.ExpectedPods, budget.Status.DesiredHealthy, budget.Status.CurrentHealthy, budget.Status.DisruptionsAllowed = 1, 0, 2, 2
	g.Expect(judge(g, view, spec{}).Turn(released).Action).To(Equal(Evict))
}

func TestASurgeIsUndoneForANewServiceOnTheHashUnlessItsTwinServes(t *testing.T) {
	g, service := NewWithT(t), sandbox.Service("web")
	view, released := surged(sandbox.Deployment("web").On("a", "b").Obj(), service)
	service.Spec.Selector = view.PodsOn("b")[0].Labels
	g.Expect(judge(g, view, spec{}).Turn(released).Action).To(Equal(Evict))
	view.PodsOn("b")[0].Status.Conditions = nil
	g.Expect(judge(g, view, spec{}).Turn(released)).To(And(HaveField("Action", Restore), HaveField("Message", ContainSubstring("Service web"))))
}
