package main

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/test/sandbox"
)

// The floor keeps no record and checks nothing. It shows how fast this control plane lets a job be done.

func cordon(ctx context.Context, api client.Client, nodes []string) error {
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"unschedulable":true}}`))
	return sandbox.InParallel(nodes, func(name string) error {
		return api.Patch(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, patch)
	})
}

func evict(ctx context.Context, api client.Client, pod *corev1.Pod) error {
	return api.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{})
}

// drainAtFloor cordons, and then evicts each pod the moment that a watch shows its budget open.
func drainAtFloor(ctx context.Context, sb *sandbox.Sandbox, nodes []string) error {
	api, err := contenderClient(sb)
	if err != nil {
		return err
	}
	var pods corev1.PodList
	var budgets policyv1.PodDisruptionBudgetList
	if err := errors.Join(cordon(ctx, api, nodes), api.List(ctx, &pods), api.List(ctx, &budgets)); err != nil {
		return err
	}
	// A scenario's budget has the name of its workload.
	guarded := map[string][]*corev1.Pod{}
	for _, budget := range budgets.Items {
		guarded[budget.Name] = nil
	}
	var free []*corev1.Pod
	for _, pod := range pods.Items {
		app := pod.Labels[sandbox.AppLabel]
		switch _, hasBudget := guarded[app]; {
		case !slices.Contains(nodes, pod.Spec.NodeName):
		case hasBudget:
			guarded[app] = append(guarded[app], &pod)
		default:
			free = append(free, &pod)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return sandbox.InParallel(free, func(pod *corev1.Pod) error { return evict(ctx, api, pod) })
	})
	for budget, pods := range guarded {
		group.Go(func() error { return evictAsBudgetOpens(ctx, api, budget, pods) })
	}
	return group.Wait()
}

func evictAsBudgetOpens(ctx context.Context, api client.WithWatch, name string, pods []*corev1.Pod) error {
	// A watch from version 0 starts from the API server's cache at once, with the budget as it stands.
	events, err := api.Watch(ctx, &policyv1.PodDisruptionBudgetList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}},
		client.MatchingFields{"metadata.name": name})
	if err != nil {
		return err
	}
	defer events.Stop()
	for len(pods) > 0 {
		budget, ok := (<-events.ResultChan()).Object.(*policyv1.PodDisruptionBudget)
		if !ok {
			return errors.New("the watch of budgets ended")
		}
		if budget.Status.DisruptionsAllowed == 0 {
			continue
		}
		if err := evict(ctx, api, pods[0]); err == nil {
			pods = pods[1:]
		} else if !apierrors.IsTooManyRequests(err) {
			return err
		}
	}
	return nil
}

// deleteAtFloor cordons empty nodes and deletes them.
func deleteAtFloor(ctx context.Context, sb *sandbox.Sandbox, nodes []string) error {
	api, err := contenderClient(sb)
	if err != nil {
		return err
	}
	if err := cordon(ctx, api, nodes); err != nil {
		return err
	}
	return sandbox.InParallel(nodes, func(name string) error {
		return api.Delete(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}})
	})
}
