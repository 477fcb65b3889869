package nodedrain

import (
	"context"
	"maps"
	"slices"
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
	if len(plan.Reads) == 0 {
		return nil
	}
	var all, withNode []string
	for _, request := range plan.Reads {
		if all = append(all, request.Node); request.WithNode {
			withNode = append(withNode, request.Node)
		}
	}
	began := time.Now()
	pods, err := readFor(all, cluster.Count[*corev1.Pod](r.View), "spec.nodeName", func(options metav1.ListOptions) ([]corev1.Pod, error) {
		list, err := r.core.Pods("").List(ctx, options)
		return list.Items, err
	})
	if err != nil {
		return err
	}
	nodes, err := readFor(withNode, cluster.Count[*corev1.Node](r.View), "metadata.name", func(options metav1.ListOptions) ([]corev1.Node, error) {
		list, err := r.core.Nodes().List(ctx, options)
		return list.Items, err
	})
	if err != nil {
		return err
	}

	reads, ended := map[string]drain.Read{}, time.Now()
	for _, request := range plan.Reads {
		reads[request.Node] = drain.Read{Began: began, Ended: ended, Fresh: true, WithNode: request.WithNode, Versions: map[types.UID]string{}}
	}
	for i := range pods {
		if read, asked := reads[pods[i].Spec.NodeName]; asked {
			read.Versions[pods[i].UID] = pods[i].ResourceVersion
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, node := range nodes {
		if read, asked := reads[node.Name]; asked {
			cluster.Trim(&node)
			r.nodes.Saw(&node)
			read.NodeUID = node.UID
			reads[node.Name] = read
		}
	}
	maps.Copy(run.answers.Reads, reads)
	return nil
}

const (
	// objectsPerRequest is about how many objects a list can carry for the cost of one more request.
	objectsPerRequest = 10
	// maxWholeList bounds the memory that a list of untrimmed objects takes.
	maxWholeList = 2000
)

// readFor lists the objects whose field names one of the nodes. Where that is cheaper it lists all objects at once.
func readFor[T corev1.Pod | corev1.Node](nodes []string, inCluster int, field string, list func(metav1.ListOptions) ([]T, error)) ([]T, error) {
	if len(nodes) > 1 && inCluster <= min(len(nodes)*objectsPerRequest, maxWholeList) {
		return list(metav1.ListOptions{})
	}
	found := make([][]T, len(nodes))
	err := inParallel(len(nodes), func(i int) (err error) {
		found[i], err = list(metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(field, nodes[i]).String()})
		return err
	})
	return slices.Concat(found...), err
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

func (s *shared) readNode(ctx context.Context, name string) (*corev1.Node, error) {
	node, err := s.core.Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	cluster.Trim(node)
	return node, nil
}
