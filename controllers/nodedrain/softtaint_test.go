package nodedrain

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/drain"
)

func TestSoftTaintsAreWrittenTenAPassWithRemovalsFirst(t *testing.T) {
	g := NewWithT(t)
	policy := &v1alpha1.ScaleDownPolicy{ObjectMeta: metav1.ObjectMeta{Name: "pool", UID: "pool"}}
	needed, err := claim.Hold(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "needed"}},
		claim.Holder{Kind: claim.ScaleDownPolicy, Name: policy.Name, UID: policy.UID, Stage: claim.Queued})
	g.Expect(err).NotTo(HaveOccurred())
	view := cluster.Of(policy, needed)
	for i := range 24 {
		name := fmt.Sprint("node-", i)
		view.Put(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}})
		policy.Status.UnneededNodes = append(policy.Status.UnneededNodes, v1alpha1.UnneededNode{Name: name})
	}
	tainter := softTainter{&shared{Options: Options{View: view}, nodes: drain.NewNodes(view)}}

	var written []string
	for _, want := range []int{10, 10, 5, 0} {
		marks, more := tainter.begin(tainter.wanted())
		g.Expect(marks).To(HaveLen(want))
		g.Expect(more).To(Equal(want == 10))
		for _, mark := range marks {
			g.Expect(written).NotTo(ContainElement(mark.To.Name))
			g.Expect(cluster.HasTaint(mark.To, v1alpha1.UnneededTaint)).To(Equal(mark.To.Name != needed.Name))
			written = append(written, mark.To.Name)
		}
	}
	g.Expect(written[0]).To(Equal(needed.Name))
}
