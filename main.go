// Sluice takes nodes out of a Kubernetes cluster without taking workloads down.
package main

import (
	"os"

	// The image holds only this binary, and the clouds' APIs need root certificates.
	_ "golang.org/x/crypto/x509roots/fallback"

	"github.com/sluice-operator/sluice/controllers"
	"github.com/sluice-operator/sluice/controllers/cli"
)

func main() { os.Exit(cli.Main(controllers.Command())) }
