package e2e

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/clouds"
	"github.com/sluice-operator/sluice/test/sandbox"
)

// cloudPool makes a group of machines, with its Nodes and a Secret of its name, and returns the provider for it.
func cloudPool(in *sandbox.Sandbox, cloud clouds.Cloud, name string, minimum int, nodes ...string) v1alpha1.Provider {
	GinkgoHelper()
	DeferCleanup(cloud.Close)
	made, err := cloud.Group(name, minimum, nodes...)
	Expect(err).NotTo(HaveOccurred())
	secret := cloud.Secret(clouds.Owner)
	secret.Name = name
	objects := []client.Object{secret}
	for _, node := range made {
		objects = append(objects, node)
	}
	Expect(in.Create(ctx, objects...)).To(Succeed())
	return v1alpha1.Provider{Type: cloud.Provider().Type, SecretName: name}
}

// cloudRuns lets a cloud finish what it accepts, until the spec ends.
func cloudRuns(cloud clouds.Cloud) {
	running, stop := context.WithCancel(ctx)
	var done sync.WaitGroup
	// A round that fails is made good by the next.
	done.Go(func() {
		wait.UntilWithContext(running, func(context.Context) { _ = cloud.Advance() }, 500*time.Millisecond)
	})
	DeferCleanup(func() {
		stop()
		done.Wait()
	})
}

func expectCensus(cloud clouds.Cloud, group string, size int, alive ...string) {
	GinkgoHelper()
	Expect(cloud.Advance()).To(Succeed())
	gotSize, gotAlive, err := cloud.Census(group)
	Expect(err).NotTo(HaveOccurred())
	Expect(gotAlive).To(ConsistOf(alive), group)
	Expect(gotSize).To(Equal(size), group)
}

func cloudWrites(cloud clouds.Cloud) []sandbox.Call {
	return slices.DeleteFunc(cloud.Calls(), func(call sandbox.Call) bool { return !call.IsWrite() })
}

// latest returns a function that reads an object again, for Eventually.
func latest[T client.Object](from client.Reader, object T) func() (T, error) {
	return func() (T, error) {
		fresh := object.DeepCopyObject().(T)
		return fresh, from.Get(ctx, client.ObjectKeyFromObject(object), fresh)
	}
}

var _ = Describe("Deleting machines at a provider", func() {
	deletion := func(name string, provider v1alpha1.Provider, nodes ...string) *v1alpha1.NodeDrain {
		drain := sandbox.NodeDrain(name, v1alpha1.ActionDelete, nodes...)
		drain.Spec.Deletion.Provider, drain.Spec.MaxConcurrent = provider, new(intstr.FromString("100%"))
		return drain
	}

	// killAroundCalls kills the manager at each kind of read, before and after the first write, and on both sides
	// of each kind of write.
	killAroundCalls := func() sandbox.Rule {
		var mutex sync.Mutex
		seen, written := map[string]int{}, false
		return func(call sandbox.Call) sandbox.Fault {
			mutex.Lock()
			defer mutex.Unlock()
			kind := fmt.Sprint(call.Method, call.Resource, written && !call.IsWrite())
			seen[kind]++
			switch {
			case seen[kind] == 1:
				return sandbox.Fault{Before: manager.Kill, Status: http.StatusServiceUnavailable}
			case seen[kind] == 2 && call.IsWrite():
				written = true
				return sandbox.Fault{After: manager.Kill, LoseReply: true}
			}
			return sandbox.Fault{}
		}
	}

	It("shrinks each group by exactly the drained nodes, although the manager is killed around every call", func() {
		management, err := clouds.NewClusterAPI(ctx, sb)
		Expect(err).NotTo(HaveOccurred())
		// The clouds share one manager, and so the pause that follows each of its starts.
		owners := map[string]clouds.Cloud{"aws": clouds.NewAWS(), "azure": clouds.NewAzure(clouds.Uniform), "gce": clouds.NewGCE(true), "capi": management}
		var drains []client.Object
		for name, cloud := range owners {
			nodes := sandbox.Names(name, 5)
			drains = append(drains, deletion(name, cloudPool(sb, cloud, name, 0, nodes...), nodes[:2]...))
			cloud.Intercept(killAroundCalls())
			cloudRuns(cloud)
		}
		create(drains...)

		for _, drain := range drains {
			Eventually(func() (client.Object, error) {
				Expect(manager.Launch()).To(Succeed())
				return latest(sb.Client, drain)()
			}).WithTimeout(5 * time.Minute).Should(HaveField("Status.Phase", v1alpha1.DrainSucceeded))
		}
		left, err := sb.Kubectl(ctx, "get", "nodes", "-o", "jsonpath={.items[*].metadata.name}")
		Expect(strings.Fields(left), err).To(And(HaveLen(12), HaveEach(MatchRegexp(`-[234]$`))))
		for name, cloud := range owners {
			expectCensus(cloud, name, 3, sandbox.Names(name, 5)[2:]...)
			Expect(len(cloudWrites(cloud))).To(BeNumerically(">=", 2), "%s had a write cut short on each side", name)
		}
		Expect(manager.Log()).NotTo(ContainSubstring(clouds.Confidential))
	})

	It("takes at most two calls for 100 empty nodes of one group", func() {
		cloud, nodes := clouds.NewAWS(), sandbox.Names("web", 101)
		drain := deletion("shrink", cloudPool(sb, cloud, "web", 1, nodes...), nodes[1:]...)
		drain.Spec.Deletion.BatchInterval = "2m"
		cloudRuns(cloud)
		create(drain)
		Eventually(latest(sb.Client, drain)).WithTimeout(4 * time.Minute).Should(HaveField("Status.Phase", v1alpha1.DrainSucceeded))
		Expect(len(cloudWrites(cloud))).To(BeNumerically("<=", 2))
		expectCensus(cloud, "web", 1, "web-0")
	})

	It("moves no pod until the credentials work, keeps them secret, and stops at the group's minimum", func() {
		cloud := clouds.NewAWS()
		drain := deletion("shrink", cloudPool(sb, cloud, "web", 2, "a", "b", "c"), "a", "b")
		run(sandbox.Deployment("shop").On("a", "b", "c").Obj())
		store := func(account clouds.Account) {
			secret := cloud.Secret(account)
			secret.Name = "web"
			Expect(sb.Client.Update(ctx, secret)).To(Succeed())
		}
		store(clouds.Revoked)
		create(drain)
		Eventually(latest(sb.Client, drain)).Should(HaveField("Status.Nodes", ContainElement(
			And(HaveField("Reason", v1alpha1.ReasonProviderError), HaveField("Message", ContainSubstring("credentials were refused"))))))
		Expect(managerRequests().To("pods/eviction")).To(BeEmpty())
		Expect(sb.Kubectl(ctx, "get", "nodedrains,events,nodes", "-A", "-o", "yaml")).NotTo(ContainSubstring(clouds.Confidential))
		Expect(manager.Log()).NotTo(ContainSubstring(clouds.Confidential))

		store(clouds.Owner)
		Eventually(latest(sb.Client, drain)).Should(HaveField("Status.Nodes", HaveExactElements(
			HaveField("Phase", v1alpha1.NodePhaseDeleting),
			And(HaveField("Phase", v1alpha1.NodePhasePending), HaveField("Reason", v1alpha1.ReasonGroupAtMinimum)))))

		By("keeping the Node until the machine is gone")
		Eventually(cloudWrites).WithArguments(cloud).Should(HaveLen(1))
		Consistently(latest(sb.Client, sandbox.Node("a").Obj())).Should(HaveField("DeletionTimestamp", BeNil()))
		expectCensus(cloud, "web", 2, "b", "c")
		Eventually(latest(sb.Client, drain)).Should(HaveField("Status.Nodes", ContainElement(HaveField("Phase", v1alpha1.NodePhaseDeleted))))
		Expect(latest(sb.Client, sandbox.Node("b").Obj())()).To(HaveField("Spec.Unschedulable", false))
	})
})
