package claim

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// Each byte of a script is one holder's next step. Once all have left, the node must be as they found it.
func FuzzHoldAndRelease(f *testing.F) {
	f.Add([]byte{0b0110_1000, 0b0010_1101, 0b0001_0000}, "false", false)
	f.Add([]byte{0b0110_1110}, "true", true)
	f.Fuzz(func(t *testing.T, script []byte, theirs string, cordoned bool) {
		g := NewWithT(t)
		// The API server stores only valid text.
		theirs = string([]rune(theirs))
		found := &corev1.Node{Spec: corev1.NodeSpec{Unschedulable: cordoned, Taints: []corev1.Taint{{Key: "other"}}}}
		if theirs != "" {
			found.Annotations = map[string]string{v1alpha1.DoNotDisruptAnnotation: theirs}
			found.Labels = map[string]string{corev1.LabelNodeExcludeBalancers: theirs}
		}
		node, uids := found, []types.UID{"a", "b", "c", "d"}
		for _, step := range script {
			holder := Holder{UID: uids[step&3], Stage: []Stage{Queued, Tainted, Working, Resting}[step>>2&3],
				HoldAutoscalers: step&32 != 0, LeaveLoadBalancers: step&64 != 0}
			next, err := Hold(node, holder)
			if step&16 != 0 {
				next, err = Release(node, false, holder.UID)
				holder = Holder{}
			}
			if err != nil {
				g.Expect(err).To(MatchError(ContainSubstring("is working on node")))
				continue
			}
			node = next
			c, err := Read(node)
			g.Expect(c.Holder(uids[step&3]), err).To(Equal(holder))
			g.Expect(node.Spec.Unschedulable).To(Equal(cordoned || c.any(func(h Holder) bool { return h.Stage.Cordoned() })))
		}
		node, err := Release(node, false, uids...)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(equality.Semantic.DeepEqual(node, found)).To(BeTrue(), "%v", node)
	})
}

// Whatever a record says, the release of all its holders must remove it, and change no key that is not Sluice's to set.
func FuzzForeignClaim(f *testing.F) {
	f.Add(`{"version":1,"holders":[{"uid":"x","stage":"Working"}],"borrowed":{"team":null,"karpenter.sh/do-not-disrupt":"false"}}`)
	f.Add(`{"version":1,"holders":[{"uid":"x","stage":"Resting","since":"2027-01-02T15:04:05Z"}],"cordoned":true}`)
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a", Annotations: map[string]string{v1alpha1.ClaimAnnotation: text, "team": "true"}},
			Spec: corev1.NodeSpec{Unschedulable: true}}
		c, err := Read(node)
		if err != nil {
			g.Expect(Release(node, false)).Error().To(MatchError(ContainSubstring("on node a cannot be read")))
			return
		}
		var uids []types.UID
		for _, holder := range c.Holders {
			uids = append(uids, holder.UID)
		}
		node, err = Release(node, false, uids...)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(node.Annotations).To(Equal(map[string]string{"team": "true"}))
		g.Expect(node.Spec.Unschedulable).To(Equal(!c.Cordoned))
	})
}

func FuzzReleaseAndRestorePod(f *testing.F) {
	f.Add("drain", "7d9f", "uid")
	f.Add(`"}`, "<", "\u2028")
	f.Fuzz(func(t *testing.T, drain, hash, owner string) {
		g := NewWithT(t)
		drain, hash, owner = string([]rune(drain)), "h"+string([]rune(hash)), string([]rune(owner))
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Labels:          map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: hash, "app": "web"},
			OwnerReferences: []metav1.OwnerReference{{UID: types.UID("not " + owner)}, {UID: types.UID(owner), Controller: new(true)}},
		}}
		released := ReleasePod(pod, &metav1.ObjectMeta{Name: drain})
		g.Expect(ReadSurge(released)).To(HaveField("Drain", drain))
		g.Expect(metav1.GetControllerOf(released)).To(BeNil())
		restored, err := RestorePod(released)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(equality.Semantic.DeepEqual(restored, pod)).To(BeTrue(), "%v", restored)
	})
}
