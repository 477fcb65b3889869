// Command installer prints config/default as one file for `kubectl apply -f`. Run it in the project's root.
package main

import (
	"flag"
	"log"
	"os"

	"github.com/sluice-operator/sluice/hack/render"
)

func main() {
	image := flag.String("image", "", "the manager's image; empty keeps the one in config/manager")
	flag.Parse()
	objects, err := render.Install(".", *image)
	if err != nil {
		log.Fatal(err)
	}
	text, err := render.Write(objects...)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := os.Stdout.Write(text); err != nil {
		log.Fatal(err)
	}
}
