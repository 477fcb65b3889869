// Sluice takes nodes out of a Kubernetes cluster without taking workloads down.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/sluice-operator/sluice/controllers"
)

func main() {
	root := &cobra.Command{Use: "sluice", SilenceUsage: true}
	root.AddCommand(controllers.Command())
	if root.Execute() != nil {
		os.Exit(1)
	}
}
