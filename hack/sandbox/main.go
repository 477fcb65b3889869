// Sandbox keeps a small cluster with a manager running until it is interrupted.
package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/sluice-operator/sluice/hack/shop"
	"github.com/sluice-operator/sluice/test/sandbox"
)

const instructions = `
In another terminal:

  export KUBECONFIG=%q
  export PATH=%q:%q:"$PATH"
  kubectl get pods -o wide
  sluice drain old-1

Logs are in %s. Ctrl-C stops everything and removes them.
`

func main() {
	shop.Main(func(ctx context.Context, sb *sandbox.Sandbox) error {
		binary, err := sandbox.Binary()
		if err != nil {
			return err
		}
		fmt.Printf(instructions, sb.Kubeconfig, filepath.Dir(binary), filepath.Dir(sb.KubectlPath()), sb.Dir)
		<-ctx.Done()
		return nil
	})
}
