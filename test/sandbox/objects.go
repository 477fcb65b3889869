package sandbox

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// InParallel calls do for each item, sixteen at a time, and returns the first error.
func InParallel[T any](items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(16)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

// Create stores objects in order, and their namespaces where those are missing.
func (s *Sandbox) Create(ctx context.Context, objects ...client.Object) error {
	for len(objects) > 0 {
		// Nodes do not depend on each other, and come by the thousand.
		batch := max(1, countLeadingNodes(objects))
		if err := InParallel(objects[:batch], func(object client.Object) error { return s.create(ctx, object) }); err != nil {
			return err
		}
		objects = objects[batch:]
	}
	return nil
}

func countLeadingNodes(objects []client.Object) int {
	for i, object := range objects {
		if _, ok := object.(*corev1.Node); !ok {
			return i
		}
	}
	return len(objects)
}

func (s *Sandbox) create(ctx context.Context, object client.Object) error {
	err := s.Client.Create(ctx, object)
	if apierrors.IsNotFound(err) && object.GetNamespace() != "" {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: object.GetNamespace()}}
		if err = client.IgnoreAlreadyExists(s.Client.Create(ctx, namespace)); err == nil {
			err = s.Client.Create(ctx, object)
		}
	}
	if attachment, ok := object.(*storagev1.VolumeAttachment); ok && err == nil {
		attachment.Status.Attached = true
		err = s.Client.Status().Update(ctx, attachment)
	}
	return err
}

// Run creates objects and waits until they have settled.
func (s *Sandbox) Run(ctx context.Context, objects ...client.Object) error {
	if err := s.Create(ctx, objects...); err != nil {
		return err
	}
	return s.Settle(ctx, objects...)
}

// Settle waits until the workloads among the objects have all their pods ready (or running, if NeverReady),
// the claims are bound, and the budgets have counted their pods. It reads those objects back.
func (s *Sandbox) Settle(ctx context.Context, objects ...client.Object) error {
	// A budget's count is final only once the workloads are.
	var budgets, others []client.Object
	for _, object := range objects {
		switch object.(type) {
		case *policyv1.PodDisruptionBudget:
			budgets = append(budgets, object)
		case *appsv1.Deployment, *appsv1.StatefulSet, *appsv1.DaemonSet, *batchv1.Job, *corev1.Pod, *corev1.PersistentVolumeClaim:
			others = append(others, object)
		}
	}
	for _, object := range slices.Concat(others, budgets) {
		err := Await(ctx, func() error {
			if err := s.Client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
				return err
			}
			settled, err := s.settled(ctx, object)
			if err == nil && !settled {
				err = fmt.Errorf("%T %s has not settled", object, client.ObjectKeyFromObject(object))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Sandbox) settled(ctx context.Context, object client.Object) (bool, error) {
	up := func(template corev1.PodTemplateSpec, want, have, ready int32) (bool, error) {
		return have == want && (ready == want || template.Annotations[StartDelayAnnotation] == Never), nil
	}
	switch o := object.(type) {
	case *appsv1.Deployment:
		if o.Status.ObservedGeneration == o.Generation {
			return up(o.Spec.Template, *o.Spec.Replicas, o.Status.Replicas, o.Status.ReadyReplicas)
		}
	case *appsv1.StatefulSet:
		if o.Status.ObservedGeneration == o.Generation {
			return up(o.Spec.Template, *o.Spec.Replicas, o.Status.Replicas, o.Status.ReadyReplicas)
		}
	case *appsv1.DaemonSet:
		if o.Status.DesiredNumberScheduled > 0 {
			return up(o.Spec.Template, o.Status.DesiredNumberScheduled, o.Status.CurrentNumberScheduled, o.Status.NumberReady)
		}
	case *batchv1.Job:
		return up(o.Spec.Template, *o.Spec.Parallelism, o.Status.Active, ptr.Deref(o.Status.Ready, 0))
	case *corev1.Pod:
		return o.Status.Phase != corev1.PodPending, nil
	case *corev1.PersistentVolumeClaim:
		return o.Status.Phase == corev1.ClaimBound, nil
	case *policyv1.PodDisruptionBudget:
		return s.counted(ctx, o)
	}
	return false, nil
}

func (s *Sandbox) counted(ctx context.Context, budget *policyv1.PodDisruptionBudget) (bool, error) {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil || budget.Status.ObservedGeneration != budget.Generation {
		return false, err
	}
	pods, err := s.Pods(ctx, client.InNamespace(budget.Namespace), client.MatchingLabelsSelector{Selector: selector})
	serving := slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !Serving(pod) })
	// The controller does not count the healthy pods of a budget that expects none, as over bare pods.
	uncounted := budget.Status.ExpectedPods == 0 && !slices.ContainsFunc(serving, func(pod *corev1.Pod) bool { return len(pod.OwnerReferences) > 0 })
	return uncounted || int(budget.Status.CurrentHealthy) == len(serving), err
}

// Pods lists the pods of all namespaces, or those that the options choose.
func (s *Sandbox) Pods(ctx context.Context, options ...client.ListOption) ([]*corev1.Pod, error) {
	var list corev1.PodList
	err := s.Client.List(ctx, &list, options...)
	pods := make([]*corev1.Pod, len(list.Items))
	for i := range pods {
		pods[i] = &list.Items[i]
	}
	return pods, err
}

// OfApp chooses the pods of a workload.
func OfApp(app string) client.ListOption { return client.MatchingLabels{AppLabel: app} }

// OnNode chooses the pods bound to a node.
func OnNode(node string) client.ListOption { return client.MatchingFields{"spec.nodeName": node} }
