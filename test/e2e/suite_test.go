// Package e2e tests Sluice's behaviour on a real control plane, with the manager under its shipped RBAC.
// Each Ginkgo process has a sandbox and a manager of its own, and every spec starts on an empty cluster.
package e2e

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/test/sandbox"
)

var (
	ctx = context.Background()
	sb  *sandbox.Sandbox
	// manager is running at the start of every spec, and reaches the API server through proxy.
	manager *sandbox.Manager
	proxy   *sandbox.Proxy

	specStart sandbox.AuditMark
)

func TestE2E(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	SetDefaultConsistentlyDuration(time.Second)
	SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, "Sluice")
}

var _ = BeforeSuite(func() {
	var err error
	sb, err = sandbox.Start(ctx, sandbox.Options{Audit: true})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(sb.Stop)
	Expect(sb.Install(ctx)).To(Succeed())
	proxy, err = sb.StartProxy()
	Expect(err).NotTo(HaveOccurred())
	manager, err = sb.StartManager(ctx, sandbox.ManagerOptions{Proxy: proxy})
	Expect(err).NotTo(HaveOccurred())
})

var _ = BeforeEach(func() {
	Expect(manager.Start(ctx)).To(Succeed())
	Expect(manager.ClearLog()).To(Succeed())
	specStart = sb.Mark()
	// Registered first, so it runs after the spec's own clean-ups.
	DeferCleanup(func() {
		proxy.Reset()
		Expect(sb.Reset(ctx)).To(Succeed())
	})
})

var _ = JustAfterEach(func() {
	crashes := manager.Crashes()
	if !CurrentSpecReport().Failed() && len(crashes) == 0 {
		return
	}
	for _, args := range [][]string{{"get", "nodes,pods,pdb", "-A", "-o", "wide"}, {"get", "nodedrains", "-o", "yaml"}} {
		output, err := sb.Kubectl(ctx, args...)
		GinkgoWriter.Printf("--- kubectl %q (%v)\n%s", args, err, output)
	}
	GinkgoWriter.Printf("--- the manager's log\n%s", manager.Log())
	Expect(crashes).To(BeEmpty())
})

// create stores objects without waiting for anything.
func create(objects ...client.Object) {
	GinkgoHelper()
	Expect(sb.Create(ctx, objects...)).To(Succeed())
}

// run stores objects, and waits until their pods are ready and their budgets have counted them.
func run(objects ...client.Object) {
	GinkgoHelper()
	Expect(sb.Run(ctx, objects...)).To(Succeed())
}

// pods lists pods, such as pods(sandbox.OfApp("web"), sandbox.OnNode("a")).
func pods(options ...client.ListOption) []*corev1.Pod {
	GinkgoHelper()
	found, err := sb.Pods(ctx, options...)
	Expect(err).NotTo(HaveOccurred())
	return found
}

// watch returns a function that reports what has gone dark or moved since.
func watch() func() sandbox.Observations {
	GinkgoHelper()
	watcher, err := sb.Watch(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(watcher.Stop)
	return func() sandbox.Observations {
		GinkgoHelper()
		report, err := watcher.Report(ctx)
		Expect(err).NotTo(HaveOccurred())
		return report
	}
}

// managerRequests returns the manager's calls during this spec.
func managerRequests() sandbox.Requests {
	GinkgoHelper()
	requests, err := sb.Requests(specStart)
	Expect(err).NotTo(HaveOccurred())
	return requests.By(sandbox.ManagerUser)
}
