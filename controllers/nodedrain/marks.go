package nodedrain

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/drain"
)

// writeMarks makes the writes that were entered with nodes.Begin, and records how each ended. It reports whether
// all succeeded.
func (s *shared) writeMarks(ctx context.Context, owner string, marks []drain.Mark) bool {
	nodes, refusals := make([]*corev1.Node, len(marks)), make([]*drain.Refusal, len(marks))
	_ = inParallel(len(marks), func(i int) error {
		nodes[i], refusals[i] = s.writeMark(ctx, owner, marks[i])
		return nil
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	now, all := time.Now(), true
	for i, mark := range marks {
		s.nodes.End(mark, nodes[i], refusals[i], now)
		if refusals[i] != nil {
			all = false
			delete(s.latency.sent, mark.From.Name)
		}
	}
	return all
}

func (s *shared) writeMark(ctx context.Context, owner string, mark drain.Mark) (*corev1.Node, *drain.Refusal) {
	name := mark.From.Name
	var node *corev1.Node
	var err error
	if mark.To == nil {
		patch := claim.ProgressPatch(mark.From, mark.Progress, owner, metav1.Now())
		node, err = s.core.Nodes().Patch(ctx, name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	} else {
		if mark.Taints() {
			s.mu.Lock()
			s.latency.sent[name] = time.Now()
			s.mu.Unlock()
		}
		node, err = s.core.Nodes().Patch(ctx, name, types.MergePatchType, claim.NodePatch(mark.From, mark.To), metav1.PatchOptions{})
	}
	switch {
	case err == nil:
		cluster.Trim(node)
		return node, nil
	case apierrors.IsConflict(err):
		// Reading the node is quicker than waiting for a watch that has just proved to be behind.
		node, _ = s.readNode(ctx, name)
		return node, &drain.Refusal{RetryAt: time.Now().Add(20 * time.Millisecond)}
	case apierrors.IsNotFound(err):
		return nil, &drain.Refusal{RetryAt: time.Now().Add(retrySoon)}
	}
	log.FromContext(ctx).Error(err, "A node could not be written", "node", name)
	if denied(err) {
		return nil, &drain.Refusal{Err: err, Final: true, RetryAt: time.Now().Add(v1alpha1.DefaultRetryInterval)}
	}
	return nil, &drain.Refusal{Err: err, RetryAt: time.Now().Add(retrySoon)}
}

// inParallel calls do for each index, and returns the first error.
func inParallel(n int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(parallelism)
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}
