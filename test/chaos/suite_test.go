package chaos

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var (
	ctx     = context.Background()
	sb      *sandbox.Sandbox
	proxy   *sandbox.Proxy
	manager *sandbox.Manager
)

func TestChaos(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "Chaos")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

const fewEvents = `apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
- name: EventRateLimit
  configuration: {apiVersion: eventratelimit.admission.k8s.io/v1alpha1, kind: Configuration, limits: [{type: User, qps: 1, burst: 1}]}
`

var _ = BeforeSuite(func() {
	// The API server takes half of a history's CPU. Neither its queues nor stored Events bear on an invariant.
	admission := filepath.Join(GinkgoT().TempDir(), "admission.yaml")
	Expect(os.WriteFile(admission, []byte(fewEvents), 0o600)).To(Succeed())
	sb = must(sandbox.Start(ctx, sandbox.Options{Audit: true, APIServerArgs: []string{
		"--enable-priority-and-fairness=false", "--enable-admission-plugins=EventRateLimit", "--admission-control-config-file=" + admission,
	}}))
	DeferCleanup(sb.Stop)
	Expect(sb.Install(ctx)).To(Succeed())
	proxy = must(sb.StartProxy())
	manager = must(sb.StartManager(ctx, managerOptions("lone")))
})

func managerOptions(name string, args ...string) sandbox.ManagerOptions {
	return sandbox.ManagerOptions{Name: name, Proxy: proxy, Args: args, Env: []string{"POD_NAME=" + ManagerPod}}
}

// managerOn is the manager's own workload. A StatefulSet's pod keeps its name wherever it goes.
func managerOn(node string) client.Object {
	return sandbox.StatefulSet(managerWorkload).In(sandbox.ManagerNamespace).On(node).Spec(func(pod *corev1.PodSpec) {
		// Its namespace admits only restricted pods.
		pod.Containers[0].SecurityContext = &corev1.SecurityContext{
			RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		}
	}).Obj()
}

// recording is a history under way.
type recording struct {
	revision sandbox.Revision
	mark     sandbox.AuditMark
	// These two may be nil.
	pool       *pool
	standstill *Standstill
}

var current recording

// begin starts a history on a fresh cluster that runs the objects.
func begin(objects ...client.Object) {
	GinkgoHelper()
	proxy.Reset()
	Expect(sb.Reset(ctx)).To(Succeed())
	Expect(manager.Start(ctx)).To(Succeed())
	Expect(manager.ClearLog()).To(Succeed())
	current = recording{revision: must(sb.Revision(ctx)), mark: sb.Mark()}
	Expect(sb.Create(ctx, objects...)).To(Succeed())
	// Settle polls fast, which on a busy machine takes CPU from what it waits for.
	time.Sleep(time.Duration(len(objects)) * 40 * time.Millisecond)
	Expect(sb.Settle(ctx, objects...)).To(Succeed())
}

func record() Record {
	GinkgoHelper()
	return Record{
		Changes: must(sb.Changes(ctx, current.revision, RecordedKeys...)), Requests: must(sb.Requests(current.mark)),
		Census: current.pool.census(), Standstill: current.standstill,
	}
}

// signed marks a write as a person's.
func signed[T client.Object](object T) T {
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{outsideEdit: rand.String(8)}))
	return object
}

func drains() []v1alpha1.NodeDrain {
	GinkgoHelper()
	var list v1alpha1.NodeDrainList
	Expect(sb.Client.List(ctx, &list)).To(Succeed())
	return list.Items
}

func nodes() []corev1.Node {
	GinkgoHelper()
	var list corev1.NodeList
	Expect(sb.Client.List(ctx, &list)).To(Succeed())
	return list.Items
}

// unfinished describes the drains that have neither ended nor met something that only a person can end.
func unfinished() []string {
	var going []string
	for _, drain := range drains() {
		reasons := sets.New[v1alpha1.Reason]()
		for _, node := range drain.Status.Nodes {
			reasons.Insert(node.Reason)
		}
		ready := ptr.Deref(meta.FindStatusCondition(drain.Status.Conditions, v1alpha1.ConditionReady), metav1.Condition{})
		reasons.Insert(v1alpha1.Reason(ready.Reason))
		if drain.Name != blockedDrain && !drain.Status.Phase.Finished() && !reasons.HasAny(v1alpha1.ReasonNoMatchingNodes, v1alpha1.ReasonLocalVolume) {
			going = append(going, fmt.Sprintf("%s: %s", drain.Name, ready.Message))
		}
	}
	return going
}

// finish deletes every policy and drain, gives the manager time to clean up, and returns the record and what the
// checker finds in it.
func finish() (whole Record, found []Violation) {
	GinkgoHelper()
	Expect(sb.Client.DeleteAllOf(ctx, &v1alpha1.ScaleDownPolicy{})).To(Succeed())
	Expect(sb.Client.DeleteAllOf(ctx, &v1alpha1.RemedyPolicy{})).To(Succeed())
	Eventually(func() []v1alpha1.NodeDrain {
		left := drains()
		if slices.ContainsFunc(left, func(drain v1alpha1.NodeDrain) bool { return drain.DeletionTimestamp == nil }) {
			Expect(sb.Client.DeleteAllOf(ctx, &v1alpha1.NodeDrain{})).To(Succeed())
		}
		return left
	}).WithPolling(100*time.Millisecond).Should(BeEmpty(), "a deleted NodeDrain must let go")
	Expect(manager.Crashes()).To(BeEmpty())
	// The sweep may still be at work, so marks that are left are the one kind of violation that time can cure.
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(500 * time.Millisecond) {
		whole = record()
		if found = Check(whole); len(found) == 0 || found[0].Rule != NothingLeft {
			break
		}
	}
	return whole, found
}

func violations() []Violation {
	GinkgoHelper()
	_, found := finish()
	return found
}

var _ = JustAfterEach(func() {
	if !CurrentSpecReport().Failed() {
		return
	}
	GinkgoWriter.Println("--- what changed")
	for _, change := range record().Changes {
		if before, after := describe(change.Before), describe(change.After); before != after {
			GinkgoWriter.Printf("%d %s\n", change.Revision, cmp.Or(after, "gone: "+before))
		}
	}
	GinkgoWriter.Println("--- the manager's log, without its many starts")
	for line := range strings.Lines(manager.Log()) {
		if !strings.Contains(line, `"msg":"Starting`) {
			GinkgoWriter.Print(line)
		}
	}
})

// describe gives what the rules look at, in one line.
func describe(object client.Object) string {
	switch o := object.(type) {
	case *corev1.Node:
		return fmt.Sprintf("node %s marks=%v cordoned=%t dead=%t claim=%v", o.Name, sluiceMarks(o), o.Spec.Unschedulable,
			hasTaint(o, corev1.TaintNodeUnreachable), claimOf(o))
	case *corev1.Pod:
		return fmt.Sprintf("pod %s node=%s serving=%t released=%t evicted=%t terminating=%t", o.Name, o.Spec.NodeName,
			sandbox.Serving(o), isReleased(o), sandbox.Evicted(o), o.DeletionTimestamp != nil)
	case *v1alpha1.NodeDrain:
		var members []string
		for _, node := range o.Status.Nodes {
			members = append(members, fmt.Sprintf("%s=%s(%s)", node.Name, node.Phase, node.Reason))
		}
		return fmt.Sprintf("drain %s %s %s paused=%t cancelled=%t %s", o.Name, o.Spec.Action, o.Status.Phase, o.Spec.Paused,
			o.DeletionTimestamp != nil, strings.Join(members, " "))
	}
	return ""
}
