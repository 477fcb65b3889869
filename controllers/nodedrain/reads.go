package nodedrain

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/drain"
)

// read answers the plan's questions to the API server, past the cache.
func (r *reconciler) read(ctx context.Context, run *run, plan *drain.Plan) error {
	if plan.Select {
		return r.selectNodes(ctx, run, plan)
	}
	reads := make([]drain.Read, len(plan.Reads))
	err := inParallel(len(reads), func(i int) (err error) {
		reads[i], err = r.readPods(ctx, plan.Reads[i])
		return err
	})
	now := time.Now()
	for i, read := range reads {
		if read.Versions != nil {
			read.Ended, read.Fresh = now, true
			run.answers.Reads[plan.Reads[i].Node] = read
		}
	}
	return err
}

func (r *reconciler) selectNodes(ctx context.Context, run *run, plan *drain.Plan) error {
	selector, err := run.drain.Spec.NodeSelector.Compile()
	if err != nil {
		return err
	}
	var nodes metav1.PartialObjectMetadataList
	nodes.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("NodeList"))
	if err := r.live.List(ctx, &nodes, client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return err
	}
	if plan.Next = time.Now(); run.answers.Selected != nil {
		plan.Next = plan.Next.Add(retrySoon) // The watch is behind.
	}
	run.answers.Selected = sets.New[types.UID]()
	for _, node := range nodes.Items {
		run.answers.Selected.Insert(node.UID)
	}
	return nil
}

func (r *reconciler) readPods(ctx context.Context, request drain.ReadRequest) (drain.Read, error) {
	read := drain.Read{Began: time.Now()}
	var pods metav1.PartialObjectMetadataList
	pods.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
	if err := r.live.List(ctx, &pods, client.MatchingFieldsSelector{Selector: fields.OneTermEqualSelector("spec.nodeName", request.Node)}); err != nil {
		return read, err
	}
	if request.WithNode {
		node, err := r.readNode(ctx, request.Node)
		if err != nil {
			return read, err
		}
		r.mu.Lock()
		read.NodeUID = node.UID
		r.nodes.Saw(node)
		r.mu.Unlock()
	}
	read.Versions = make(map[types.UID]string, len(pods.Items))
	for _, pod := range pods.Items {
		read.Versions[pod.UID] = pod.ResourceVersion
	}
	return read, nil
}

func (s *shared) readNode(ctx context.Context, name string) (*corev1.Node, error) {
	node, err := s.core.Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	cluster.Trim(node)
	return node, nil
}
