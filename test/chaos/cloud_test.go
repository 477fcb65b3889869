package chaos

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/clouds"
	"github.com/sluice-operator/sluice/test/sandbox"
)

const poolName = "chaos"

type laggingCloud interface {
	clouds.Cloud
	Lag(time.Duration)
}

// owners start what owns a pool's machines. With none, the provider is NodeObject.
var owners = []func() laggingCloud{
	nil, nil, nil, nil, nil,
	func() laggingCloud { return clouds.NewAWS() },
	func() laggingCloud { return clouds.NewAzure(clouds.Uniform) },
	func() laggingCloud { return clouds.NewGCE(true) },
}

// pool is the nodes that things happen to.
type pool struct {
	names []string
	nodes map[string]*corev1.Node
	// cloud may be nil.
	cloud laggingCloud
}

// newPool makes the machines, which last until the spec ends.
func newPool(owner func() laggingCloud, names ...string) *pool {
	p := &pool{names: names, nodes: map[string]*corev1.Node{}}
	if owner == nil {
		for _, name := range names {
			p.nodes[name] = sandbox.Node(name).Label("pool", poolName).Obj()
		}
		return p
	}
	p.cloud = owner()
	DeferCleanup(p.cloud.Close)
	for _, node := range must(p.cloud.Group(poolName, 0, names...)) {
		p.nodes[node.Name] = node
	}
	// A machine that lingers, and reads that do not show it leaving, are what tempt a manager to delete it twice.
	p.cloud.Lag(time.Second)
	running, stop := context.WithCancel(ctx)
	DeferCleanup(stop)
	go wait.UntilWithContext(running, func(context.Context) { _ = p.cloud.Advance() }, 1500*time.Millisecond) // It cannot fail.
	return p
}

// node is what a machine's kubelet registers.
func (p *pool) node(name string) *corev1.Node { return p.nodes[name].DeepCopy() }

func (p *pool) objects() []client.Object {
	var objects []client.Object
	for _, name := range p.names {
		objects = append(objects, p.node(name))
	}
	if p.cloud != nil {
		objects = append(objects, p.cloud.Secret(clouds.Owner))
	}
	return objects
}

func (p *pool) provider() v1alpha1.Provider {
	if p.cloud == nil {
		return v1alpha1.Provider{Type: v1alpha1.ProviderNodeObject}
	}
	return p.cloud.Provider()
}

func (p *pool) selector() v1alpha1.Selector {
	return v1alpha1.Selector{MatchLabels: map[string]v1alpha1.LabelValue{"pool": poolName}}
}

// drain is a drain whose deletions go to the pool's provider.
func (p *pool) drain(name string, action v1alpha1.Action, nodes ...string) *v1alpha1.NodeDrain {
	drain := sandbox.NodeDrain(name, action, nodes...)
	drain.Spec.Eviction.RetryInterval = "200ms"
	if drain.Spec.Deletion != nil {
		drain.Spec.Deletion.Provider = p.provider()
	}
	return drain
}

// census lets the cloud finish what it has accepted, and counts what is left. It is nil without a cloud.
func (p *pool) census() *Census {
	GinkgoHelper()
	if p == nil || p.cloud == nil {
		return nil
	}
	Expect(p.cloud.Advance()).To(Succeed())
	size, alive, err := p.cloud.Census(poolName)
	Expect(err).NotTo(HaveOccurred())
	return &Census{Machines: p.names, Size: size, Alive: alive}
}
