package provider_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/provider"
	"github.com/sluice-operator/sluice/test/clouds"
	"github.com/sluice-operator/sluice/test/sandbox"
)

// elsewhere returns a machine whose provider ID has one part changed.
func elsewhere(machines []provider.Machine, old, replacement string) []provider.Machine {
	GinkgoHelper()
	Expect(machines[0].ProviderID).To(ContainSubstring(old))
	machines[0].ProviderID = strings.Replace(machines[0].ProviderID, old, replacement, 1)
	return machines
}

var _ = Describe("AWS", func() {
	var cloud *clouds.AWS
	var r *rig
	BeforeEach(func() {
		cloud = clouds.NewAWS()
		r = newRig(cloud)
		r.group("web", 0, "a", "b", "c")
	})

	It("does not take an unlisted instance for a terminated one", func() {
		cloud.Put("a", "Detached")
		Expect(r.inspect(r.doomed("a"))).To(ConsistOf(fails("no Auto Scaling group")))
		Expect(r.inspect(elsewhere(r.doomed("b"), "eu-west-1b", "us-west-2-lax-1a"))).To(ConsistOf(fails("in us-west-2 has")))
	})

	It("refuses an instance on standby, which the desired capacity does not count", func() {
		cloud.Put("a", "Standby")
		Expect(r.delete(false, "a")).To(MatchError(ContainSubstring("is Standby")))
		Expect(r.writes()).To(BeEmpty())
	})

	It("needs a region for a provider ID without a zone", func() {
		machines := elsewhere(r.queued("a"), "eu-west-1b", "")
		Expect(r.inspect(machines)).To(ConsistOf(fails("set AWS_REGION")))
		secret := r.Secret(clouds.Owner)
		secret.Data["AWS_REGION"] = []byte("eu-west-1")
		r.store(secret)
		Expect(r.inspect(machines)).To(ConsistOf(is(provider.Present)))
	})

	It("terminates once for two Nodes that name the same instance", func() {
		machines := r.doomed("a", "b")
		machines[1].ProviderID = machines[0].ProviderID
		Expect(r.provider().Delete(ctx, machines, false)).To(HaveEach(Succeed()))
		r.expect("web", 2, "b", "c")
	})

	It("sends 150 instances in two calls", func() {
		nodes := sandbox.Names("big", 150)
		r.group("big", 0, nodes...)
		Expect(r.delete(false, nodes...)).To(Succeed())
		Expect(r.writes()).To(HaveLen(2))
		r.expect("big", 0)
	})

	It("does not repeat a termination that reads cannot show yet, even after a restart", func() {
		cloud.Lag(time.Hour)
		r.restart(time.Hour)
		r.Intercept(sandbox.Nth(1, sandbox.Call.IsWrite, sandbox.Fault{LoseReply: true}))
		Expect(r.delete(false, "a")).To(MatchError(ContainSubstring("no reply")))
		Expect(r.inspect(r.doomed("a"))).To(ConsistOf(is(provider.Present)))
		Expect(r.delete(false, "a")).To(MatchError(ContainSubstring("no reply")))

		r.restart(time.Hour)
		Expect(r.delete(false, "a")).To(Succeed())
		Expect(r.writes()).To(HaveLen(1))
		r.expect("web", 2, "b", "c")
	})

	DescribeTable("lowers the capacity once, however long its reads lag", func(first sandbox.Fault) {
		cloud.Lag(time.Hour)
		r.Intercept(sandbox.Nth(1, sandbox.Call.IsWrite, first))
		for _, between := range []func(){
			func() {}, func() { r.began = time.Time{} /* another drain */ }, func() { r.restart(0) }, func() { r.restart(0) },
		} {
			_ = r.delete(false, "a") // A drain shows the error and tries again.
			between()
		}
		r.finish(false, "a")
		r.expect("web", 2, "b", "c")
	},
		Entry("after a reply that came", sandbox.Fault{}),
		Entry("after a reply that was lost", sandbox.Fault{LoseReply: true}),
		Entry("after a request that never arrived", sandbox.Fault{Status: http.StatusBadGateway}),
	)

	It("puts no instance on standby after a plain refusal", func() {
		r.Intercept(sandbox.Nth(1, sandbox.Call.IsWrite, sandbox.Fault{Status: http.StatusBadRequest}))
		r.finish(false, "a")
		Expect(r.writes()).To(And(HaveLen(2), HaveEach(HaveField("Resource", "TerminateInstanceInAutoScalingGroup"))))
	})

	It("resumes more instances than one standby call takes, down to the minimum", func() {
		nodes := sandbox.Names("big", 46)
		r.group("big", 1, nodes...)
		r.doomed()
		r.restart(0)
		r.finish(false, nodes[1:]...)
		r.expect("big", 1, nodes[0])
	})
})

var _ = Describe("Azure", func() {
	It("deletes single VMs, and refuses to replace one since nothing would make another", func() {
		r := newRig(clouds.NewAzure(clouds.Single))
		r.group("web", 0, "a", "b", "c")
		Expect(r.delete(true, "a")).To(MatchError(ContainSubstring("no scale set")))
		r.Intercept(sandbox.Nth(1, sandbox.Call.IsWrite, sandbox.Fault{LoseReply: true}))
		r.finish(false, "a", "b")
		Expect(r.writes()).To(HaveLen(2))
		r.expect("web", 1, "c")
	})

	DescribeTable("repairs a failed VM", func(layout clouds.Layout, operation string) {
		cloud := clouds.NewAzure(layout)
		r := newRig(cloud)
		r.group("web", 0, "a", "b")
		cloud.Break("a")
		Expect(r.inspect(r.queued("a", "b"))).To(HaveExactElements(is(provider.Failed), is(provider.Present)))
		Expect(r.provider().(provider.Repairer).Repair(ctx, r.queued("a")[0])).To(Succeed())
		Expect(r.writes()).To(ConsistOf(HaveField("Resource", HaveSuffix(operation))))
		Expect(r.inspect(r.queued("a"))).To(ConsistOf(is(provider.Changing)))
		r.expect("web", 2, "a", "b")
		Expect(r.inspect(r.queued("a"))).To(ConsistOf(is(provider.Present)))
	}, Entry("that is single", clouds.Single, "reapply"), Entry("of a flexible set", clouds.Flexible, "reapply"),
		Entry("of a uniform set", clouds.Uniform, "manualupgrade"))

	Describe("with a uniform scale set", func() {
		var cloud *clouds.Azure
		var r *rig
		nodes := sandbox.Names("vm", 40)
		BeforeEach(func() {
			cloud = clouds.NewAzure(clouds.Uniform)
			r = newRig(cloud)
			r.group("web", 3, nodes...)
		})

		It("neither upgrades an outdated instance nor deletes a protected one", func() {
			cloud.EditInstances(func(p *armcompute.VirtualMachineScaleSetVMProperties) {
				p.LatestModelApplied = new(false)
				p.ProtectionPolicy = &armcompute.VirtualMachineScaleSetVMProtectionPolicy{ProtectFromScaleSetActions: new(true)}
			})
			Expect(r.provider().(provider.Repairer).Repair(ctx, r.queued("vm-0")[0])).To(MatchError(ContainSubstring("latest model")))
			Expect(r.delete(false, "vm-0")).To(MatchError(ContainSubstring("is protected")))
			Expect(r.writes()).To(BeEmpty())
		})

		It("does not take a wrong subscription, resource group or scale set for a machine's end", func() {
			Expect(r.inspect(elsewhere(r.doomed("vm-0"), "11111111", "99999999"))).To(ConsistOf(fails("SubscriptionNotFound")))
			Expect(r.inspect(elsewhere(r.queued("vm-0"), "MC_Nodes", "typo"))).To(ConsistOf(fails("ResourceGroupNotFound")))
			Expect(r.inspect(elsewhere(r.queued("vm-0"), "/web/", "/typo/"))).To(ConsistOf(fails("ResourceNotFound")))
		})

		It("replaces more machines than one tag can list, and keeps the other tags", func() {
			r.finish(true, nodes[:35]...)
			r.expect("web", 40, nodes[35:]...)
			Expect(r.inspect(r.queued("vm-39"))).To(ConsistOf(HaveField("Spare", HaveValue(Equal(37)))))
		})

		It("waits as long as Retry-After says", func() {
			r.Intercept(sandbox.Nth(1, anyCall, sandbox.Fault{Status: http.StatusTooManyRequests, RetryAfter: 600}))
			Consistently(r.inspect).WithArguments(r.queued("vm-0")).WithTimeout(1500 * time.Millisecond).WithPolling(100 * time.Millisecond).
				Should(ConsistOf(fails("429")))
			Expect(r.Calls()).To(HaveLen(1))
		})
	})
})

var _ = Describe("GCE", func() {
	var cloud *clouds.GCE
	var r *rig
	BeforeEach(func() {
		cloud = clouds.NewGCE(false)
		r = newRig(cloud)
		r.group("web", 0, "a", "b")
	})

	It("does not take a wrong project for a machine's end", func() {
		Expect(r.inspect(elsewhere(r.doomed("a"), "shop-prod", "shop-test"))).To(ConsistOf(fails("404")))
	})

	It("recreates once, although the new instance has the old one's creation time and no read fell between them", func() {
		r.Intercept(sandbox.Nth(1, sandbox.Call.IsWrite, sandbox.Fault{LoseReply: true}))
		Expect(r.delete(true, "a")).NotTo(Succeed())
		Expect(r.Advance()).To(Succeed())
		r.restart(0)
		Expect(r.provider().Inspect(ctx, r.doomed("a", "b"), true)).To(HaveExactElements(is(provider.Gone), is(provider.Present)))
		Expect(r.delete(true, "a")).To(Succeed())
		Expect(r.writes()).To(HaveLen(1))

		By("not taking that for the end of a later replacement")
		r.began = r.began.Add(time.Minute)
		Expect(r.provider().Inspect(ctx, r.doomed("a"), true)).To(ConsistOf(is(provider.Present)))
	})

	It("does not take an instance for recreated while reads still show the old one at rest", func() {
		cloud.Lag(time.Hour)
		Expect(r.delete(true, "a")).To(Succeed())
		Expect(r.provider().Inspect(ctx, r.doomed("a"), true)).To(ConsistOf(is(provider.Deleting)))
		r.finish(true, "a")
		Expect(r.writes()).To(HaveLen(1))
	})

	It("takes no failed operation for a recreation, and tries again", func() {
		r.Refuse("a", true)
		Expect(r.delete(true, "a")).To(MatchError(ContainSubstring("INVALID_USAGE")))
		Expect(r.provider().Inspect(ctx, r.doomed("a"), true)).To(ConsistOf(is(provider.Present)))
		r.Refuse("a", false)
		r.finish(true, "a")
		r.expect("web", 2, "b")
	})

	It("takes only a service account's key from a Secret, and does not quote it", func() {
		secret := r.Secret(clouds.Owner)
		secret.Data["credentials.json"] = []byte(`{"type": "` + clouds.Confidential + `"}`)
		r.store(secret)
		_, err := r.source(ctx, r.Provider())
		Expect(err).To(MatchError(HaveSuffix("credentials.json is not the JSON key of a service account")))
	})
})

var _ = DescribeTable("The workload's identity", func(start func() clouds.Cloud, fileVariable, fileKey string) {
	r := newRig(start())
	r.group("web", 0, "a")
	secret, folder := r.Secret(clouds.Owner), GinkgoT().TempDir()
	for key, value := range map[string]string{
		"HOME": folder, "AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": "", fileVariable: filepath.Join(folder, "identity"),
	} {
		GinkgoT().Setenv(key, value)
	}
	Expect(os.WriteFile(os.Getenv(fileVariable), secret.Data[fileKey], 0o600)).To(Succeed())
	delete(secret.Data, fileKey)
	for key, value := range secret.Data {
		GinkgoT().Setenv(key, strings.TrimSpace(string(value)))
	}
	owner := must(r.source(ctx, v1alpha1.Provider{Type: r.Provider().Type}))
	Expect(owner.Inspect(ctx, r.queued("a"), false)).To(ConsistOf(is(provider.Present)))
},
	Entry("on AWS comes from the environment", func() clouds.Cloud { return clouds.NewAWS() }, "AWS_CONFIG_FILE", ""),
	Entry("on Azure is a federated token", func() clouds.Cloud { return clouds.NewAzure(clouds.Uniform) }, "AZURE_FEDERATED_TOKEN_FILE", "AZURE_CLIENT_SECRET"),
	Entry("on GCE is the default credential", func() clouds.Cloud { return clouds.NewGCE(false) }, "GOOGLE_APPLICATION_CREDENTIALS", "credentials.json"),
)

var _ = DescribeTable("An instance that slips between two pages is not gone", func(start func() clouds.Cloud, listing string) {
	r, nodes := newRig(start()), sandbox.Names("vm", 40)
	r.group("web", 0, nodes...)
	Expect(r.delete(false, "vm-0")).To(Succeed())
	r.Intercept(sandbox.Nth(2, func(call sandbox.Call) bool { return strings.HasSuffix(call.Resource, listing) },
		sandbox.Fault{Before: func() { _ = r.Advance() }}))
	Expect(r.inspect(r.doomed(nodes...))[1:]).To(HaveEach(is(provider.Present)))
},
	Entry("on Azure", func() clouds.Cloud { return clouds.NewAzure(clouds.Uniform) }, "/virtualMachines"),
	Entry("on GCE", func() clouds.Cloud { return clouds.NewGCE(false) }, "/instances"),
)

// lagging is a cloud whose reads can fall behind.
type lagging interface {
	clouds.Cloud
	Lag(time.Duration)
}

var _ = DescribeTable("A group's minimum holds for another Secret while reads lag", func(start func() lagging) {
	cloud := start()
	cloud.Lag(time.Hour)
	r := newRig(cloud)
	r.group("web", 2, "a", "b", "c", "d")
	Expect(r.delete(false, "a")).To(Succeed())
	Expect(r.providerWith("other").Delete(ctx, r.doomed("b", "c"), false)).To(HaveExactElements(BeNil(), MatchError(ContainSubstring("minimum size"))))
	r.expect("web", 2, "c", "d")
},
	Entry("on a uniform scale set", func() lagging { return clouds.NewAzure(clouds.Uniform) }),
	Entry("on a flexible scale set", func() lagging { return clouds.NewAzure(clouds.Flexible) }),
	Entry("on GCE", func() lagging { return clouds.NewGCE(true) }),
)
