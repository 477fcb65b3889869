package drain

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
	"github.com/sluice-operator/sluice/controllers/provider"
	"github.com/sluice-operator/sluice/test/fleet"
	"github.com/sluice-operator/sluice/test/sandbox"
)

func decide(d *v1alpha1.NodeDrain, view *cluster.View) Plan {
	return Decide(Seen{Drain: d, View: view, Ledger: podrules.NewLedger(), Nodes: NewNodes(view), Answers: NewAnswers()}, time.Unix(1e9, 0))
}

func TestTheLargestBlockedDrainStaysSmallAndStill(t *testing.T) {
	g, view := NewWithT(t), cluster.Of()
	names := sandbox.Names(strings.Repeat("n", 58), v1alpha1.MaxNodesPerDrain)
	for _, name := range names {
		view.Put(fleet.Identify(sandbox.Node(name).Obj()))
		for _, pod := range sandbox.Names(name+strings.Repeat("p", 150), 3) {
			view.Put(fleet.Identify(sandbox.Pod(pod).On(name).EmptyDir("scratch").Obj()))
		}
	}
	d := sandbox.NodeDrain("d", v1alpha1.ActionDrain, names...)
	plan := decide(d, view)
	g.Expect(plan.Marks).To(BeEmpty())
	text, err := json.Marshal(plan.Status)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(len(text)).To(BeNumerically("<", 750_000), "etcd takes 1.5 MiB")
	var listed, unlisted int
	for _, node := range plan.Status.Nodes {
		g.Expect(node.Reason).To(Equal(v1alpha1.ReasonBarePod))
		listed, unlisted = listed+len(node.PodEvictionResults), unlisted+int(node.UnlistedPods)
	}
	g.Expect([]int{listed, unlisted}).To(Equal([]int{500, 2500}))

	d.Status = plan.Status
	g.Expect(decide(d, view).Status).To(Equal(d.Status))
}

func TestASelectorOfTooManyNodesIsRefused(t *testing.T) {
	g, view := NewWithT(t), cluster.Of(sandbox.Node("spare").Obj())
	for _, name := range sandbox.Names("n", v1alpha1.MaxNodesPerDrain+1) {
		view.Put(fleet.Identify(sandbox.Node(name).Label("pool", "old").Obj()))
	}
	d := sandbox.NodeDrain("d", v1alpha1.ActionDrain)
	d.Spec.NodeSelector = &v1alpha1.Selector{MatchLabels: map[string]v1alpha1.LabelValue{"pool": "old"}}
	plan := decide(d, view)
	g.Expect(plan.Status.Nodes).To(BeEmpty())
	g.Expect(meta.FindStatusCondition(plan.Status.Conditions, v1alpha1.ConditionStalled)).To(
		And(HaveField("Reason", string(v1alpha1.ReasonTooManyNodes)), HaveField("Message", ContainSubstring("1001 nodes"))))
}

func TestABlockedDeleteStaysStillWhileItsProviderIsAskedAgain(t *testing.T) {
	for name, report := range map[string]provider.Report{
		"with no room":        {State: provider.Present},
		"with no credentials": {Err: errors.New("no credentials")},
	} {
		t.Run(name, func(t *testing.T) {
			g, view := NewWithT(t), world(sandbox.Deployment("web").On("a", "b").Obj())
			seen := Seen{Drain: sandbox.NodeDrain("d", v1alpha1.ActionDelete, "a", "b"), View: view,
				Ledger: podrules.NewLedger(), Nodes: NewNodes(view), Answers: NewAnswers()}
			for pass := range 10 {
				now := time.Unix(1e9, 0).Add(time.Duration(pass/5) * time.Minute)
				plan := Decide(seen, now)
				if pass >= 5 {
					g.Expect(plan.Status).To(Equal(seen.Drain.Status))
					g.Expect(meta.IsStatusConditionTrue(plan.Status.Conditions, v1alpha1.ConditionStalled)).To(BeTrue())
				}
				seen.Drain.Status = plan.Status
				seen.Answers.Age(now)
				for _, machine := range plan.Inspect {
					seen.Answers.Machines[machine.NodeName] = Sighting{Report: report, At: now, Fresh: true}
				}
			}
		})
	}
}
