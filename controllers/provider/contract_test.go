package provider_test

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	. "github.com/onsi/gomega/gstruct"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/provider"
	"github.com/sluice-operator/sluice/test/clouds"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var _ = DescribeTableSubtree("The contract", func(start func() clouds.Cloud) {
	var r *rig
	BeforeEach(func() {
		r = newRig(start())
		r.group("web", 2, "a", "b", "c", "d", "e")
	})

	It("reports each machine's group and what it can spare, and changes nothing", func() {
		r.group("db", 1, "x")
		reports := r.inspect(r.queued("a", "x", "b"))
		Expect(reports).To(HaveEach(And(is(provider.Present), HaveField("Obstacle", BeEmpty()))))
		Expect(reports[0].Group).To(And(ContainSubstring("web"), Equal(reports[2].Group)))
		Expect(reports[1].Group).To(ContainSubstring("db"))
		Expect(reports[0].Spare).To(PointTo(Equal(3)))
		Expect(reports[1].Spare).To(PointTo(BeZero()))
		Expect(r.writes()).To(BeEmpty())
	})

	It("shrinks a group by exactly the machines asked for, however often it is asked", func() {
		Expect(r.delete(false, "a", "b")).To(Succeed())
		Expect(r.inspect(r.doomed("a", "b", "c"))).To(HaveExactElements(is(provider.Deleting), is(provider.Deleting), is(provider.Present)))
		writes := r.writes()
		r.restart(0)
		Expect(r.delete(false, "b", "a")).To(Succeed())
		r.expect("web", 3, "c", "d", "e")

		By("taking machines that are gone as done")
		Expect(r.inspect(r.doomed("a", "b"))).To(HaveEach(is(provider.Gone)))
		Expect(r.delete(false, "a", "b")).To(Succeed())
		Expect(r.writes()).To(Equal(writes))
		r.finish(false, "a", "c")
		r.expect("web", 2, "d", "e")
	})

	It("stops at the group's minimum", func() {
		errs := r.provider().Delete(ctx, r.doomed("a", "b", "c", "d"), false)
		Expect(errs).To(HaveExactElements(BeNil(), BeNil(), BeNil(), MatchError(ContainSubstring("minimum size"))))
		Expect(r.inspect(r.queued("d"))).To(ConsistOf(HaveField("Spare", PointTo(BeZero()))), "while the others are being deleted")
		Expect(r.delete(false, "d")).To(MatchError(ContainSubstring("minimum size")))
		r.expect("web", 2, "d", "e")
	})

	It("holds the minimum when drains with different Secrets delete at the same time", func() {
		owners := map[string]provider.Provider{}
		for _, node := range []string{"a", "b", "c", "d", "e"} {
			owners[node] = r.providerWith("secret-of-" + node)
		}
		errs := provider.Each(r.doomed("a", "b", "c", "d", "e"), func(m provider.Machine) error {
			return owners[m.NodeName].Delete(ctx, []provider.Machine{m}, false)[0]
		})
		Expect(slices.DeleteFunc(errs, func(err error) bool { return err == nil })).To(HaveLen(2))
		Expect(r.Advance()).To(Succeed())
		size, alive, err := r.Census("web")
		Expect([]int{size, len(alive)}, err).To(HaveEach(2))
	})

	It("replaces machines of a group at its minimum, and keeps its size", func() {
		r.group("db", 2, "x", "y")
		Expect(r.provider().Inspect(ctx, r.queued("x"), true)).To(ConsistOf(And(is(provider.Present), HaveField("Spare", BeNil()))))
		Expect(r.delete(true, "x")).To(Succeed())
		Expect(r.provider().Inspect(ctx, r.doomed("x"), true)).To(ConsistOf(is(provider.Deleting)))
		r.finish(true, "x")
		Expect(r.delete(true, "x")).To(Succeed())
		r.expect("db", 2, "y")
		Expect(r.provider().Inspect(ctx, r.doomed("x"), true)).To(ConsistOf(is(provider.Gone)))
	})

	DescribeTable("ends with the right size whichever call goes wrong", func(replace bool, fault sandbox.Fault) {
		for n := 1; ; n++ {
			name := fmt.Sprintf("pool%d", n)
			nodes := sandbox.Names(name, 4)
			r.group(name, 0, nodes...) // A minimum would hide a second decrement.
			r.began = time.Time{}
			before := len(r.Calls())
			r.Intercept(sandbox.Nth(n, anyCall, fault))
			_ = r.delete(replace, nodes[:2]...) // The SDK may have retried a read.
			hit := len(r.Calls())-before >= n
			r.Intercept(nil)
			r.restart(0)
			r.finish(replace, nodes[:2]...)
			r.expect(name, map[bool]int{false: 2, true: 4}[replace], nodes[2:]...)
			if !hit {
				Expect(n).To(BeNumerically(">", 2), "a deletion reads and then writes")
				return
			}
		}
	},
		Entry("a reply is lost while shrinking", false, sandbox.Fault{LoseReply: true}),
		Entry("a reply is lost while replacing", true, sandbox.Fault{LoseReply: true}),
		Entry("the server fails while shrinking", false, sandbox.Fault{Status: http.StatusInternalServerError}),
		Entry("the server fails while replacing", true, sandbox.Fault{Status: http.StatusInternalServerError}),
	)

	It("pauses when it is throttled, and then goes on", func() {
		r.Intercept(func(sandbox.Call) sandbox.Fault { return sandbox.Fault{Status: http.StatusTooManyRequests} })
		owner, machines := r.provider(), r.doomed("a")
		Expect(owner.Inspect(ctx, machines, false)).To(ConsistOf(fails("")))
		once := len(r.Calls())
		for range 20 {
			Expect(owner.Inspect(ctx, machines, false)).To(ConsistOf(fails("")))
		}
		Expect(len(r.Calls())).To(BeNumerically("<=", 3*once))
		r.Intercept(nil)
		r.finish(false, "a")
		r.expect("web", 4, "b", "c", "d", "e")
	})

	It("goes on with the rest of a batch when one machine is refused", func() {
		r.Refuse("b", true)
		errs := r.provider().Delete(ctx, r.doomed("a", "b", "c"), false)
		Expect([]error{errs[0], errs[2]}).To(HaveEach(Succeed()))
		r.expect("web", 3, "b", "d", "e")
		Expect(r.inspect(r.doomed("b"))[0].Leaving()).To(BeFalse())
		r.Refuse("b", false)
		r.finish(false, "a", "b", "c")
		r.expect("web", 2, "d", "e")
	})

	It("pages through 130 machines, and lowers the size for 100 of them in one call", func() {
		nodes := sandbox.Names("big", 130)
		r.group("big", 0, nodes...)
		Expect(r.inspect(r.queued(nodes...))).To(And(HaveLen(130), HaveEach(is(provider.Present))))
		Expect(r.delete(false, nodes[30:]...)).To(Succeed())
		// Cluster API has no batches: each Machine is an object of its own.
		Expect(slices.DeleteFunc(r.writes(), func(call sandbox.Call) bool { return call.Resource == "machines" })).To(HaveLen(1))
		r.expect("big", 30, nodes[:30]...)
		Expect(r.inspect(r.doomed(nodes[30:]...))).To(HaveEach(is(provider.Gone)))
	})

	DescribeTable("never reports a machine gone because the credentials cannot see it, and keeps them secret", func(account clouds.Account) {
		Expect(r.inspect(r.queued("a"))).To(ConsistOf(is(provider.Present)))
		r.store(r.Secret(account))
		Expect(r.inspect(append(r.queued("a"), r.doomed("b")...))).To(HaveEach(And(fails(""), Not(fails(clouds.Confidential)))))
		Expect(r.delete(false, "a")).To(And(HaveOccurred(), Not(MatchError(ContainSubstring(clouds.Confidential)))))
		r.expect("web", 5, "a", "b", "c", "d", "e")

		By("picking up the corrected Secret")
		r.store(r.Secret(clouds.Owner))
		Expect(r.inspect(r.queued("a"))).To(ConsistOf(is(provider.Present)))
	}, Entry(nil, clouds.Stranger), Entry(nil, clouds.Revoked))

	It("refuses a provider ID that is not its own, without stopping the other machines", func() {
		machines := append(r.queued("a", "b", "c"), r.doomed("d")...)
		machines[0].ProviderID, machines[1].ProviderID = "", "kind://docker/kind/b"
		machines[2].ProviderID += "/../\x1b[2J"
		Expect(r.inspect(machines)).To(HaveExactElements(
			fails("node a has no spec.providerID"), fails("node b"), And(fails("node c"), Not(fails("\x1b"))), is(provider.Present)))
		Expect(r.provider().Delete(ctx, machines, false)).To(HaveExactElements(HaveOccurred(), HaveOccurred(), HaveOccurred(), BeNil()))
		r.expect("web", 4, "a", "b", "c", "e")
	})

	It("names a Secret that is missing, and the keys that one lacks", func() {
		_, err := r.source(ctx, v1alpha1.Provider{Type: r.Provider().Type, SecretName: "absent"})
		Expect(err).To(MatchError(ContainSubstring("Secret sluice-system/absent")))
		empty := r.Secret(clouds.Owner)
		empty.Data = nil
		r.store(empty)
		_, err = r.source(ctx, r.Provider())
		Expect(err).To(MatchError(ContainSubstring("Secret sluice-system/cloud: it has no ")))
	})
},
	Entry("of AWS", func() clouds.Cloud { return clouds.NewAWS() }),
	Entry("of Azure's uniform scale sets", func() clouds.Cloud { return clouds.NewAzure(clouds.Uniform) }),
	Entry("of Azure's flexible scale sets", func() clouds.Cloud { return clouds.NewAzure(clouds.Flexible) }),
	Entry("of GCE's zonal groups", func() clouds.Cloud { return clouds.NewGCE(false) }),
	Entry("of GCE's regional groups", func() clouds.Cloud { return clouds.NewGCE(true) }),
	Entry("of Cluster API", func() clouds.Cloud { return newClusterAPI() }),
)
