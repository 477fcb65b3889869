package provider_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/provider"
	"github.com/sluice-operator/sluice/controllers/provider/source"
	"github.com/sluice-operator/sluice/test/clouds"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var (
	ctx = context.Background()
	sb  *sandbox.Sandbox
	// options are those of the manager, under its shipped RBAC.
	options source.Options
)

func TestProviders(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "Providers")
}

var _ = BeforeSuite(func() {
	sb = must(sandbox.Start(ctx, sandbox.Options{APIServerOnly: true}))
	DeferCleanup(sb.Stop)
	Expect(sb.Install(ctx)).To(Succeed())
	config := must(sb.ServiceAccountConfig(ctx, sandbox.ManagerNamespace, "sluice-manager"))
	manager := must(client.New(config, client.Options{}))
	options = source.Options{Config: config, Writer: manager, Secrets: manager, Namespace: sandbox.ManagerNamespace}
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// rig is a provider in front of a stand-in.
type rig struct {
	clouds.Cloud
	view   *cluster.View
	source provider.Source
	// began is when the deletions of this spec passed their point of no return.
	began time.Time
	// restarted says that there has been a restart since then.
	restarted bool
}

func newRig(cloud clouds.Cloud) *rig {
	DeferCleanup(cloud.Close)
	r := &rig{Cloud: cloud, view: cluster.Of()}
	r.store(cloud.Secret(clouds.Owner))
	r.restart(0)
	return r
}

func newClusterAPI() *clouds.ClusterAPI {
	DeferCleanup(func() { Expect(sb.Reset(ctx)).To(Succeed()) })
	return must(clouds.NewClusterAPI(ctx, sb))
}

// restart forgets all that the provider holds in memory.
func (r *rig) restart(settle time.Duration) {
	fresh := options
	fresh.View, fresh.Settle = r.view, settle
	r.source, r.restarted = source.New(fresh), true
}

func (r *rig) store(secret *corev1.Secret) {
	GinkgoHelper()
	Expect(client.IgnoreNotFound(sb.Client.Delete(ctx, secret))).To(Succeed())
	Expect(sb.Client.Create(ctx, secret)).To(Succeed())
}

func (r *rig) provider() provider.Provider {
	GinkgoHelper()
	return must(r.source(ctx, r.Provider()))
}

// providerWith returns the provider of another Secret with the same credentials.
func (r *rig) providerWith(secretName string) provider.Provider {
	GinkgoHelper()
	secret := r.Secret(clouds.Owner)
	secret.Name = secretName
	r.store(secret)
	return must(r.source(ctx, v1alpha1.Provider{Type: r.Provider().Type, SecretName: secretName}))
}

func (r *rig) group(name string, minimum int, nodes ...string) {
	GinkgoHelper()
	for _, node := range must(r.Group(name, minimum, nodes...)) {
		node.UID = uuid.NewUUID()
		r.view.Put(node)
	}
}

// queued returns machines as a drain names them before its point of no return, and doomed as it does after.
func (r *rig) queued(nodes ...string) []provider.Machine {
	machines := make([]provider.Machine, len(nodes))
	for i, name := range nodes {
		node := r.view.Node(name)
		machines[i] = provider.Machine{NodeName: name, NodeUID: node.UID, ProviderID: node.Spec.ProviderID}
	}
	return machines
}

func (r *rig) doomed(nodes ...string) []provider.Machine {
	if r.began.IsZero() {
		r.began, r.restarted = time.Now(), false
	}
	machines := r.queued(nodes...)
	for i := range machines {
		machines[i].DeletingSince, machines[i].Untried = r.began, !r.restarted
	}
	return machines
}

func (r *rig) inspect(machines []provider.Machine) []provider.Report {
	GinkgoHelper()
	return r.provider().Inspect(ctx, machines, false)
}

func (r *rig) delete(replace bool, nodes ...string) error {
	GinkgoHelper()
	return errors.Join(r.provider().Delete(ctx, r.doomed(nodes...), replace)...)
}

// finish does what a drain does, until the machines are gone.
func (r *rig) finish(replace bool, nodes ...string) {
	GinkgoHelper()
	Eventually(func() []provider.Report {
		_ = r.delete(replace, nodes...) // A drain shows the error and tries again.
		Expect(r.Advance()).To(Succeed())
		return r.provider().Inspect(ctx, r.doomed(nodes...), replace)
	}).Should(HaveEach(is(provider.Gone)))
}

// expect checks a group once the cloud has acted on its size.
func (r *rig) expect(group string, size int, alive ...string) {
	GinkgoHelper()
	Expect(r.Advance()).To(Succeed())
	gotSize, gotAlive, err := r.Census(group)
	Expect(err).NotTo(HaveOccurred())
	Expect(gotAlive).To(ConsistOf(alive))
	Expect(gotSize).To(Equal(size))
}

func (r *rig) writes() []sandbox.Call {
	return slices.DeleteFunc(r.Calls(), func(call sandbox.Call) bool { return !call.IsWrite() })
}

func is(state provider.State) OmegaMatcher {
	return And(HaveField("Err", BeNil()), HaveField("State", state))
}

// fails matches a report that is an error and nothing else.
func fails(text string) OmegaMatcher {
	return And(HaveField("Err", MatchError(ContainSubstring(text))), HaveField("State", BeEmpty()))
}

func anyCall(sandbox.Call) bool { return true }
