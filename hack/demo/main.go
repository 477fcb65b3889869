// Demo shows a NodeDrain emptying and deleting nodes of a real control plane, and ends by itself.
package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/hack/shop"
	"github.com/sluice-operator/sluice/test/sandbox"
)

//go:embed nodedrain.yaml
var manifest string

func main() { shop.Main(demo) }

func demo(ctx context.Context, sb *sandbox.Sandbox) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	show := func(ctx context.Context, command, input string) error {
		fmt.Printf("\n$ kubectl %s\n%s", command, input)
		cmd := sb.Command(ctx, sb.KubectlPath(), strings.Fields(command)...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), os.Stdout, os.Stderr
		return cmd.Run()
	}
	const listPods = "get pods --sort-by=.spec.nodeName -o custom-columns=POD:.metadata.name,NODE:.spec.nodeName"

	watcher, err := sb.Watch(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(show(ctx, listPods, ""), show(ctx, "get pdb", ""), show(ctx, "apply -f -", manifest)); err != nil {
		return err
	}

	watching, stopWatching := context.WithCancel(ctx)
	finished := make(chan error, 1)
	go func() {
		defer stopWatching()
		_, err := sb.Kubectl(ctx, "wait", "nd/retire", "--for=condition=Ready", "--timeout=-1s")
		finished <- err
		time.Sleep(time.Second) // The other kubectl prints its last line.
	}()
	_ = show(watching, "get nd --watch", "") // It ends by being killed.
	if err := <-finished; err != nil {
		return err
	}

	if err := errors.Join(show(ctx, "get nodes", ""), show(ctx, listPods, "")); err != nil {
		return err
	}
	seen, err := watcher.Report(ctx)
	fmt.Printf("\nPods moved: %d. Workloads that were ever without a ready pod: %d.\n", len(seen.Moves), len(seen.Dark))
	return err
}
