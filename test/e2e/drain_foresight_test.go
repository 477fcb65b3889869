package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var _ = Describe("Foresight", Label("drain"), func() {
	BeforeEach(func() { create(sandbox.Nodes("a", "b")...) })

	It("tells every pod's fate and every blocker in a dry run, touches nothing, and agrees with the real run", func() {
		bare := sandbox.Pod("bare").On("a").EmptyDir("scratch").Obj()
		huge := sandbox.Deployment("huge").On("a", "b").Requests("10", "1Gi").Obj()
		run(bare, huge, sandbox.Deployment("web").On("a", "b").Obj(), sandbox.Deployment("lone").On("a").Obj(),
			sandbox.StatefulSet("db").On("a").Obj(), sandbox.DaemonSet("agent").Obj())
		d := deleteNodes("a", func(s *drainSpec) { s.DryRun = true })
		d.says(v1alpha1.ReasonDryRun, "1 blocked")
		Expect(d.summary().Status).To(BeEquivalentTo("True"))
		Expect(d.results("bare")).To(ConsistOf(fated(v1alpha1.OutcomeBlocked, v1alpha1.ReasonBarePod, "barePods", "localStorage")))
		Expect(d.results("huge")).To(ConsistOf(fated(v1alpha1.OutcomeBlocked, v1alpha1.ReasonNoRoom, "cpu")))

		Expect(sb.Client.Delete(ctx, bare)).To(Succeed())
		Expect(sb.Client.Delete(ctx, huge)).To(Succeed())
		Eventually(d.results).WithArguments("").Should(HaveLen(4))
		d.says(v1alpha1.ReasonDryRun, "nothing blocks")
		Expect(managerRequests().Writes()).To(HaveEach(HaveField("Resource", "nodedrains/status")))
		foreseen := d.results("")

		d.change(func(s *drainSpec) { s.DryRun = false })
		d.succeeds()
		Expect(d.results("")).To(ConsistOf(foreseen))
	})

	It("starts a node with placement Require only once its pods fit, and warns with Warn", func() {
		run(sandbox.Deployment("huge").On("a", "b").Requests("10", "1Gi").Obj())
		d := drainNodes("a", func(s *drainSpec) { s.Placement = v1alpha1.PlacementRequire })
		d.says(v1alpha1.ReasonNoRoom, "default/huge")
		Expect(marksOn("a")).To(BeEmpty())
		create(sandbox.Node("c").Obj())
		d.succeeds()

		warned := drainNodes("b")
		warned.succeeds()
		Expect(warned.member("b").Warning).To(naming("default/huge", "pending"))
	})

	It("shows the next window, and starts once one is open", func() {
		zone, err := time.LoadLocation("Asia/Kolkata")
		Expect(err).NotTo(HaveOccurred())
		now := time.Now().In(zone).Truncate(time.Minute)
		window := func(from, to time.Duration) func(*drainSpec) {
			return func(s *drainSpec) {
				s.Windows = []v1alpha1.Window{{TimeZone: zone.String(),
					Start: v1alpha1.TimeOfDay(now.Add(from).Format("15:04")), End: v1alpha1.TimeOfDay(now.Add(to).Format("15:04"))}}
			}
		}
		d := drainNodes("a", window(2*time.Hour, 23*time.Hour))
		d.says(v1alpha1.ReasonOutsideWindow)
		Expect(d.object().Status.NextWindow.Time).To(BeTemporally("==", now.Add(2*time.Hour)))
		Expect(marksOn("a")).To(BeEmpty())
		d.change(window(-time.Hour, time.Hour))
		d.succeeds()
	})
})
