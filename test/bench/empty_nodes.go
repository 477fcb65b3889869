package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

func init() {
	register(scenario{name: "empty-nodes", about: "empty nodes deleted with the NodeObject provider", run: runEmptyNodes})
}

func runEmptyNodes(ctx context.Context, b *bench) error {
	nodes := sandbox.Names("node", b.scaled(200))
	b.note("Empty nodes to delete: %d.", len(nodes))
	contenders := []drainer{{floor, false, deleteAtFloor}, {sluiceDefaults, true, deleteWithResource}, {sluiceCLI, true, deleteWithCLI}}
	results, err := b.race(contenders, func(contender drainer) (drainResult, error) {
		sb, err := b.prepare(ctx, contender, sandbox.Nodes(append([]string{"spare"}, nodes...)...))
		if err != nil {
			return drainResult{}, err
		}
		mark := sb.Mark()
		elapsed, err := timeDeletion(ctx, sb, contender, nodes)
		if err != nil {
			return drainResult{}, err
		}
		requests, err := requestsSince(sb, mark)
		return drainResult{finished: true, elapsed: elapsed, requests: len(requests)}, err
	})
	forEach(results, safeSluice, func(name string, result drainResult) {
		if best, ran := results[floor]; ran {
			b.atMost(name+": time over the floor's", result.elapsed.Seconds()/best.elapsed.Seconds(), 2, "x")
		}
	})
	return err
}

func deleteWithCLI(ctx context.Context, sb *sandbox.Sandbox, nodes []string) error {
	return drainWithCLI(ctx, sb, append([]string{"--action=Delete", "--provider=NodeObject"}, nodes...))
}

func deleteWithResource(ctx context.Context, sb *sandbox.Sandbox, nodes []string) error {
	drain := sandbox.NodeDrain("bench", v1alpha1.ActionDelete, nodes...)
	drain.Spec.MaxConcurrent = new(intstr.FromString("100%"))
	_, err := runDrains(ctx, sb, drain)
	return err
}

// timeDeletion times a contender from its request until the last node is gone.
func timeDeletion(ctx context.Context, sb *sandbox.Sandbox, contender drainer, nodes []string) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	list, err := sb.Clientset.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return 0, err
	}
	events, err := sb.Clientset.CoreV1().Nodes().Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	if err != nil {
		return 0, err
	}
	defer events.Stop()
	start := time.Now()
	group.Go(func() error { return contender.drain(ctx, sb, nodes) })
	left := len(nodes)
	for event := range events.ResultChan() {
		if event.Type == watch.Deleted {
			if left--; left == 0 {
				elapsed := time.Since(start)
				return elapsed, group.Wait()
			}
		}
	}
	return 0, errors.Join(fmt.Errorf("%d nodes were left when the watch ended", left), group.Wait())
}
