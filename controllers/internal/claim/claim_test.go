package claim

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// patched applies a merge patch as the API server would.
func patched[T corev1.Node | corev1.Pod](g Gomega, stored *T, patch []byte) *T {
	text, err := json.Marshal(stored)
	g.Expect(err).NotTo(HaveOccurred())
	text, err = jsonpatch.MergePatch(text, patch)
	g.Expect(err).NotTo(HaveOccurred())
	var after T
	g.Expect(json.Unmarshal(text, &after)).To(Succeed())
	return &after
}

func randomNode(random *rand.Rand) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name: "a", Labels: map[string]string{"pool": "x"}, Annotations: map[string]string{"example.com/unread": "kept"},
	}}
	node.Spec.Unschedulable = random.IntN(3) == 0
	if random.IntN(2) == 0 {
		node.Spec.Taints = []corev1.Taint{{Key: "theirs", Effect: corev1.TaintEffectNoSchedule}}
	}
	for key, in := range map[string]map[string]string{
		v1alpha1.ScaleDownDisabledAnnotation: node.Annotations, v1alpha1.DoNotDisruptAnnotation: node.Annotations,
		corev1.LabelNodeExcludeBalancers: node.Labels,
	} {
		if n := (random.IntN(4) + len(key)) % 4; n < 3 {
			in[key] = []string{"true", "false", ""}[n]
		}
	}
	return node
}

func TestAnyHistoryOfHoldersLeavesTheNodeAsItWas(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 1))
	uids := []types.UID{"x", "y", "z"}
	for range 300 {
		original := randomNode(random)
		stored := original
		write := func(change func(*corev1.Node) (*corev1.Node, error)) {
			cached := stored.DeepCopy()
			cluster.Trim(cached)
			if to, err := change(cached); err != nil {
				g.Expect(err).To(MatchError(ContainSubstring("is working on node a")))
			} else {
				stored = patched(g, stored, NodePatch(cached, to))
			}
			c, err := Read(stored)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(stored.Spec.Unschedulable).To(Equal(original.Spec.Unschedulable || c.any(func(h Holder) bool { return h.Stage.Cordoned() })))
			g.Expect(cluster.HasTaint(stored, v1alpha1.DrainingTaint)).To(Equal(c.Worker().Stage != ""))
		}
		for range 12 {
			uid := uids[random.IntN(3)]
			if random.IntN(4) == 0 {
				write(func(n *corev1.Node) (*corev1.Node, error) { return Release(n, false, uid) })
				continue
			}
			write(func(n *corev1.Node) (*corev1.Node, error) {
				return Hold(n, Holder{Kind: NodeDrain, Name: string(uid), UID: uid, Stage: []Stage{Queued, Tainted, Working, Resting}[random.IntN(4)],
					HoldAutoscalers: random.IntN(2) == 0, LeaveLoadBalancers: random.IntN(2) == 0})
			})
		}
		write(func(n *corev1.Node) (*corev1.Node, error) { return Release(n, false, uids...) })
		g.Expect(equality.Semantic.DeepEqual(stored, original)).To(BeTrue(), "%+v became %+v", original, stored)
	}
}

func TestAnUncordonIsNotFought(t *testing.T) {
	g := NewWithT(t)
	node, err := Hold(&corev1.Node{}, Holder{UID: "x", Stage: Working})
	g.Expect(err).NotTo(HaveOccurred())
	node.Spec.Unschedulable = false
	node, err = Hold(node, Holder{UID: "x", Stage: Resting})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(node.Spec.Unschedulable).To(BeFalse())

	node.Spec.Unschedulable = true
	g.Expect(Release(node, false, "x")).To(HaveField("Spec.Unschedulable", true), "the second cordon is not Sluice's")
}

func TestARestoredPodIsAsItWas(t *testing.T) {
	g := NewWithT(t)
	original := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Labels: map[string]string{"app": "web", "pod-template-hash": "abc"}, Annotations: map[string]string{"example.com/unread": "kept"},
		OwnerReferences: []metav1.OwnerReference{{Kind: "Other", UID: "o"}, {Kind: "ReplicaSet", UID: "rs", Controller: new(true)}},
	}}
	released := patched(g, original, PodPatch(original, ReleasePod(original, &metav1.ObjectMeta{Name: "d", UID: "x"})))
	g.Expect(released.Labels).To(Equal(map[string]string{"app": "web"}))
	g.Expect(metav1.GetControllerOf(released)).To(BeNil())
	g.Expect(cluster.Owner(released).UID).To(BeEquivalentTo("rs"))

	restored, err := RestorePod(released)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(patched(g, released, PodPatch(released, restored))).To(Equal(original))
}

func FuzzRead(f *testing.F) {
	f.Add(`{"version":1,"holders":[{"uid":"x","stage":"Working"}],"cordoned":true,"borrowed":{"karpenter.sh/do-not-disrupt":"false"}}`)
	f.Add(`{"version":1,"holders":[{}]}`)
	f.Add(`{"version":1,"hash":"abc"}`)
	f.Add(`null`)
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		meta := metav1.ObjectMeta{Name: "a", Annotations: map[string]string{v1alpha1.ClaimAnnotation: text, v1alpha1.ReleasedAnnotation: text}}
		if pod, err := RestorePod(&corev1.Pod{ObjectMeta: meta}); err == nil {
			g.Expect(cluster.Released(pod)).To(BeFalse())
		}
		node, err := Hold(&corev1.Node{ObjectMeta: meta}, Holder{UID: "new", Stage: Resting})
		if err != nil {
			g.Expect(err).To(MatchError(ContainSubstring("on node a cannot be read")))
			return
		}
		c, err := Read(node)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(c.Holder("new").Stage).To(Equal(Resting))
	})
}
