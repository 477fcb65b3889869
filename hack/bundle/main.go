// Command bundle rewrites bundle/, the OLM bundle and its catalog, from config/. Run it in the project's root.
package main

import (
	"flag"
	"log"
	"os"
	"path/filepath"
)

func main() {
	var r release
	flag.StringVar(&r.version, "version", "", "the release's semantic version")
	flag.StringVar(&r.image, "image", "", "the manager's image")
	flag.StringVar(&r.bundleImage, "bundle-image", "", "the image that bundle/Dockerfile will be pushed as")
	flag.Parse()
	files, err := r.files(".")
	if err != nil {
		log.Fatal(err)
	}
	if err := os.RemoveAll("bundle"); err != nil {
		log.Fatal(err)
	}
	for name, text := range files {
		path := filepath.Join("bundle", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			log.Fatal(err)
		}
		if err := os.WriteFile(path, text, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
