package health_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/health"
)

func TestHealth(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Health")
}

var now = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) metav1.Time { return metav1.NewTime(now.Add(-d)) }

// watching is the time of a manager that has always been there.
func watching(moment time.Time) health.Watch { return health.Watch{Now: moment} }

type edit func(*corev1.Node)

// node is a day old and has always been Ready.
func node(name string, edits ...edit) *corev1.Node {
	n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name: name, UID: types.UID(name + "-uid"), CreationTimestamp: ago(24 * time.Hour), Labels: map[string]string{"pool": "web"},
	}}
	for _, change := range append([]edit{ready(corev1.ConditionTrue, 24*time.Hour)}, edits...) {
		change(n)
	}
	return n
}

func ready(status corev1.ConditionStatus, since time.Duration) edit {
	return func(n *corev1.Node) {
		n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status, LastTransitionTime: ago(since)}}
	}
}

func down(since time.Duration) edit { return ready(corev1.ConditionUnknown, since) }
func aged(age time.Duration) edit   { return func(n *corev1.Node) { n.CreationTimestamp = ago(age) } }
func cordoned(n *corev1.Node)       { n.Spec.Unschedulable = true }
func controlPlane(n *corev1.Node)   { n.Labels["node-role.kubernetes.io/control-plane"] = "" }

func unreachable(added *metav1.Time) edit {
	return func(n *corev1.Node) {
		n.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnreachable, TimeAdded: added}}
	}
}

// heldBy names a drain, or with no name the node's own replacement.
func heldBy(drain string, stage claim.Stage) edit {
	return func(n *corev1.Node) {
		holder := claim.Holder{Kind: claim.NodeDrain, Name: drain, UID: "holder", Stage: stage}
		if drain == "" {
			holder.Name = health.DrainName(n)
		}
		held, err := claim.Hold(n, holder)
		Expect(err).NotTo(HaveOccurred())
		*n = *held
	}
}

func remedy(name string) v1alpha1.RemedyPolicy {
	return v1alpha1.RemedyPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name + "-uid"), Generation: 1},
		Spec: v1alpha1.RemedyPolicySpec{
			NodeSelector: v1alpha1.Selector{MatchLabels: map[string]v1alpha1.LabelValue{"pool": "web"}},
			Provider:     v1alpha1.Provider{Type: v1alpha1.ProviderAzure}, ReplaceAfter: "10m",
		},
	}
}

func policy() *health.Policy { return health.Compile([]v1alpha1.RemedyPolicy{remedy("web")})[0] }

var _ = Describe("A record", func() {
	well := func() v1alpha1.MachineRecordSpec {
		return health.Mirror(node("a"), policy(), v1alpha1.MachineRecordSpec{}, watching(now))
	}
	countsFrom := func(age time.Duration) OmegaMatcher { return HaveField("Outage.CountsFrom", ago(age)) }

	DescribeTable("says since when its node is down", func(n *corev1.Node, since time.Duration) {
		spec := health.Mirror(n, policy(), well(), watching(now))
		Expect(spec).To(And(HaveField("NotReadyOrUnreachable", true), countsFrom(since)))
		Expect(health.Mirror(n, policy(), spec, watching(now.Add(time.Hour)))).To(Equal(spec), "time alone changes nothing")
	},
		Entry("by a False condition", node("a", ready(corev1.ConditionFalse, time.Minute)), time.Minute),
		Entry("by an Unknown one", node("a", down(time.Hour)), time.Hour),
		Entry("by its creation, if it has none", node("a", func(n *corev1.Node) { n.Status.Conditions = nil }), 24*time.Hour),
		Entry("by the unreachable taint", node("a", unreachable(new(ago(time.Minute)))), time.Minute),
		Entry("by first sight, if the taint has no time", node("a", unreachable(nil)), time.Duration(0)),
	)

	DescribeTable("of a node that went Unknown an hour ago", func(change edit, watched, since time.Duration) {
		first := health.Mirror(node("a", down(time.Hour)), policy(), well(), watching(now))
		second := health.Mirror(node("a", change), policy(), first, health.Watch{Since: ago(watched).Time, Now: now})
		Expect(second).To(countsFrom(since))
		Expect(health.Mirror(node("a", change), policy(), second, health.Watch{Since: now, Now: now})).To(Equal(second), "a restart changes nothing")
		Expect(health.Project(node("a", change), policy())).NotTo(Equal(health.Project(node("a", down(time.Hour)), policy())))
	},
		Entry("keeps counting when that turns False", ready(corev1.ConditionFalse, time.Minute), 2*time.Minute, time.Hour),
		Entry("starts again if nobody watched it turn, since it may have been Ready", ready(corev1.ConditionFalse, time.Minute), time.Second, time.Minute),
		Entry("starts again if it has turned Unknown anew", down(time.Minute), 2*time.Minute, time.Minute),
	)

	It("starts the clock again when maintenance ends, and when the record that knew of that is lost", func() {
		booting := node("a", down(time.Hour))
		during := health.Mirror(node("a", down(time.Hour), cordoned), policy(), well(), watching(now))
		Expect(during.InMaintenance).To(BeTrue())
		after := health.Mirror(booting, policy(), during, watching(now))
		Expect(health.Mirror(booting, policy(), after, watching(now.Add(time.Minute)))).To(countsFrom(0))
		Expect(health.Mirror(booting, policy(), v1alpha1.MachineRecordSpec{}, watching(now))).To(countsFrom(0))
	})

	It("starts the clock again when its node passes to another policy", func() {
		dead, other := node("a", down(time.Hour)), policy()
		spec := health.Mirror(dead, policy(), well(), watching(now))
		other.UID = "other"
		Expect(health.Mirror(dead, other, spec, watching(now))).To(countsFrom(0))
	})

	It("remembers that its node was Ready, but not for a new node with that name", func() {
		spec := health.Mirror(node("a"), policy(), v1alpha1.MachineRecordSpec{}, watching(now))
		Expect(health.Mirror(node("a", down(0)), policy(), spec, watching(now)).SeenReady).To(BeTrue())
		Expect(health.Mirror(node("a", down(0), func(n *corev1.Node) { n.UID = "new" }), policy(), spec, watching(now)).SeenReady).To(BeFalse())
	})

	It("does not hear of heartbeats, other labels, or its own drain", func() {
		busy := node("a", heldBy("", claim.Working), func(n *corev1.Node) {
			n.Status.Conditions[0].LastHeartbeatTime, n.Labels["team"] = ago(0), "shop"
		})
		Expect(health.Project(busy, policy())).To(Equal(health.Project(node("a"), policy())))
	})

	It("has valid, distinct names for the longest node names", func() {
		long := strings.Repeat("a.", 126)
		a, b := node(long+"a"), node(long+"b")
		Expect(health.DrainName(a)).NotTo(Equal(health.DrainName(b)))
		Expect(validation.IsValidLabelValue(health.Fit(a.Name, 63))).To(BeEmpty())
		a.UID = "0123abcd-0000"
		Expect(validation.IsDNS1123Subdomain(health.DrainName(a))).To(BeEmpty())
	})
})

var _ = Describe("Repair", func() {
	failed := health.Finding{State: v1alpha1.MachineFailed, Repairable: true}
	var record *v1alpha1.MachineRecord
	var p *health.Policy
	check := func(n *corev1.Node, found health.Finding, at time.Time) (repair bool) {
		record.Spec = health.Mirror(n, p, record.Spec, watching(at))
		record.Status, repair = health.Checked(record, n, p, found, at)
		return repair
	}
	BeforeEach(func() { record, p = &v1alpha1.MachineRecord{}, policy() })

	It("doubles its wait, gives up after five attempts, and starts afresh after a success", func() {
		var attempts []time.Duration
		for at := now; at.Before(now.Add(24 * time.Hour)); at = health.CheckAt(record, p) {
			if check(node("a"), failed, at) {
				attempts = append(attempts, at.Sub(now)/time.Minute)
			}
		}
		Expect(attempts).To(HaveExactElements(BeEquivalentTo(0), BeEquivalentTo(1), BeEquivalentTo(3), BeEquivalentTo(7), BeEquivalentTo(15)))
		Expect(health.GivenUp(record, p)).To(BeTrue())
		Expect(record.Status.Message).To(ContainSubstring("after 5 repairs"))

		check(node("a"), health.Finding{State: v1alpha1.MachinePresent}, now.Add(25*time.Hour))
		Expect(record.Status.FailedOperations).To(BeEmpty())
		Expect(check(node("a"), failed, now.Add(26*time.Hour))).To(BeTrue())
	})

	It("keeps its bound and its backoff however often and oddly it is asked", func() {
		findings := []health.Finding{failed, failed, {State: v1alpha1.MachineChanging}, {Err: errors.New("throttled")}}
		for seed := range uint64(50) {
			random, at, earliest, attempts := rand.New(rand.NewPCG(seed, 0)), now, now, 0
			record = &v1alpha1.MachineRecord{}
			for range 300 {
				at = at.Add(time.Duration(random.IntN(40)) * time.Second)
				if check(node("a"), findings[random.IntN(len(findings))], at) {
					Expect(at).To(BeTemporally(">=", earliest), "seed %d", seed)
					earliest, attempts = at.Add(time.Minute<<attempts), attempts+1
				}
				Expect(health.CheckAt(record, p)).To(BeTemporally(">", at), "seed %d", seed)
			}
			Expect(attempts).To(Equal(5), "seed %d", seed)
		}
	})

	DescribeTable("leaves alone", func(n func() *corev1.Node, message string) {
		Expect(check(n(), failed, now)).To(BeFalse())
		Expect(record.Status.Message).To(ContainSubstring(message))
	},
		Entry("the control plane", func() *corev1.Node { return node("a", controlPlane) }, "control-plane"),
		Entry("a node in maintenance", func() *corev1.Node { return node("a", heldBy("kernel", claim.Resting)) }, "NodeDrain kernel"),
		Entry("a node that is starting", func() *corev1.Node { return node("a", aged(time.Minute), down(time.Minute)) }, "until 2027-01-02T12:19:00Z"),
		Entry("a node that is being replaced", func() *corev1.Node { return node("a", heldBy("", claim.Working)) }, "being replaced"),
	)

	It("uses no attempt while the provider is throttling, and waits as long as it asks", func() {
		moment := now
		for attempts := range 5 {
			for range 3 {
				before := record.Status
				Expect(check(node("a"), failed, moment)).To(BeTrue())
				health.RepairThrottled(&record.Status, before, p, errors.New("429"), 10*time.Minute, moment)
				Expect(record.Status.FailedOperations).To(ConsistOf(before.FailedOperations))
				Expect(health.CheckAt(record, p)).To(Equal(moment.Add(10 * time.Minute)))
				moment = health.CheckAt(record, p)
			}
			Expect(check(node("a"), failed, moment)).To(BeTrue())
			Expect(record.Status.FailedOperations).To(ConsistOf(HaveField("Attempts", int32(attempts+1))))
			moment = health.CheckAt(record, p)
		}
	})

	It("is off with maxAttempts 0", func() {
		p.Spec.Repair.MaxAttempts = new(int32(0))
		Expect(check(node("a"), failed, now)).To(BeFalse())
	})

	It("backs off from a provider's errors, up to syncPeriod, and shows them as text", func() {
		at := now
		for range 100 {
			check(node("a"), health.Finding{Err: errors.New("no\x1b[2Jreply")}, at)
			at = health.CheckAt(record, p)
		}
		Expect(record.Status.State).To(Equal(v1alpha1.MachineUnknown))
		Expect(at.Sub(record.Status.CheckedAt.Time)).To(Equal(4 * time.Hour))
		Expect(record.Status.FailedOperations).To(ConsistOf(And(HaveField("Attempts", int32(100)), HaveField("Error", "no [2Jreply"))))
	})
})
