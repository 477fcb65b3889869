package main

import (
	"context"
	"encoding/json"
	"fmt"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

// stored counts bytes of NodeDrains as the API server keeps them: a write of any size stores the whole object again.
type stored struct{ total, largest int64 }

// runDrains creates drains as the contender, and follows them until all have succeeded.
func runDrains(ctx context.Context, sb *sandbox.Sandbox, drains ...*v1alpha1.NodeDrain) (stored, error) {
	api, err := contenderClient(sb)
	if err != nil {
		return stored{}, err
	}
	group, ctx := errgroup.WithContext(ctx)
	stream, err := sb.Clientset.CoreV1().RESTClient().Get().SetHeader("Accept", "application/json").
		AbsPath("apis", v1alpha1.GroupVersion.String(), "nodedrains").Param("watch", "true").Stream(ctx)
	if err != nil {
		return stored{}, err
	}
	defer stream.Close()
	group.Go(func() error {
		return sandbox.InParallel(drains, func(drain *v1alpha1.NodeDrain) error { return api.Create(ctx, drain) })
	})
	var size stored
	group.Go(func() (err error) {
		size, err = awaitSuccess(json.NewDecoder(stream), len(drains))
		return err
	})
	err = group.Wait()
	return size, err
}

func awaitSuccess(events *json.Decoder, drains int) (stored, error) {
	var size stored
	for succeeded := sets.New[string](); succeeded.Len() < drains; {
		// Only these fields are decoded, to leave the CPU to what is being measured.
		var event struct {
			Object struct {
				Metadata struct{ Name string }
				Status   struct {
					Phase      v1alpha1.DrainPhase
					Conditions []metav1.Condition
				}
			}
		}
		if err := events.Decode(&event); err != nil {
			return size, fmt.Errorf("watching NodeDrains, of which %d of %d have succeeded: %w", succeeded.Len(), drains, err)
		}
		size = stored{total: events.InputOffset(), largest: max(size.largest, events.InputOffset()-size.total)}
		switch name, status := event.Object.Metadata.Name, event.Object.Status; status.Phase {
		case v1alpha1.DrainSucceeded:
			succeeded.Insert(name)
		case v1alpha1.DrainFailed:
			return size, fmt.Errorf("NodeDrain %s failed: %v", name, meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady))
		}
	}
	return size, nil
}
