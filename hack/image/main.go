// Command image wraps a static sluice binary in an image that `docker load`, `podman load` and `kind load
// image-archive` take. It needs no container engine and no base image, and gives the same bytes for the same binary.
package main

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// These agree with the Dockerfile.
const (
	entrypoint = "/sluice"
	user       = "65532:65532"
)

var architectures = map[elf.Machine]string{
	elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64", elf.EM_PPC64: "ppc64le", elf.EM_S390: "s390x",
}

func main() {
	binary := flag.String("binary", "", "a sluice binary built for Linux with CGO_ENABLED=0")
	tag := flag.String("tag", "", "the image's name and tag")
	output := flag.String("output", "", "the archive to write")
	flag.Parse()
	program, err := os.ReadFile(*binary)
	if err != nil {
		log.Fatal(err)
	}
	architecture, err := staticArchitecture(program)
	if err != nil {
		log.Fatalf("%s: %v", *binary, err)
	}
	if err := writeImage(*output, *tag, architecture, program); err != nil {
		log.Fatal(err)
	}
}

// staticArchitecture returns the architecture of a program that can run with no other file beside it.
func staticArchitecture(program []byte) (string, error) {
	file, err := elf.NewFile(bytes.NewReader(program))
	if err != nil {
		return "", fmt.Errorf("not a Linux program; build it with GOOS=linux: %w", err)
	}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			return "", errors.New("needs a C library, which the image lacks; build it with CGO_ENABLED=0")
		}
	}
	architecture, ok := architectures[file.Machine]
	if !ok {
		return "", fmt.Errorf("is for %s; build it for amd64, arm64, ppc64le or s390x", file.Machine)
	}
	return architecture, nil
}

func writeImage(path, tag, architecture string, program []byte) error {
	reference, err := name.NewTag(tag)
	if err != nil {
		return err
	}
	layer, err := layerOf(program)
	if err != nil {
		return err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: []string{entrypoint}, User: user},
	})
	if err != nil {
		return err
	}
	if image, err = mutate.AppendLayers(image, layer); err != nil {
		return err
	}
	return tarball.WriteToFile(path, reference, image)
}

func layerOf(program []byte) (v1.Layer, error) {
	var files bytes.Buffer
	archive := tar.NewWriter(&files)
	if err := archive.WriteHeader(&tar.Header{Name: entrypoint[1:], Mode: 0o555, Size: int64(len(program))}); err != nil {
		return nil, err
	}
	if _, err := archive.Write(program); err != nil {
		return nil, err
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
}
