package main

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/gomega"

	"github.com/sluice-operator/sluice/test/sandbox"
)

// The image gets the binary that the other tests use, since a static one would mean compiling everything again.
func TestTheBinaryRunsOutOfTheImage(t *testing.T) {
	g := NewWithT(t)
	path, err := sandbox.Binary()
	g.Expect(err).NotTo(HaveOccurred())
	program, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	dir := t.TempDir()
	archive := filepath.Join(dir, "image.tar")
	g.Expect(writeImage(archive, "sluice:test", runtime.GOARCH, program)).To(Succeed())

	tag, err := name.NewTag("sluice:test")
	g.Expect(err).NotTo(HaveOccurred())
	image, err := tarball.ImageFromPath(archive, &tag)
	g.Expect(err).NotTo(HaveOccurred())
	config, err := image.ConfigFile()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(config.Platform().String()).To(Equal("linux/" + runtime.GOARCH))

	dockerfile, err := os.ReadFile("../../Dockerfile")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(dockerfile)).To(HaveSuffix("USER %s\nENTRYPOINT %q\n", config.Config.User, config.Config.Entrypoint))
	g.Expect(config.Config.User).To(MatchRegexp(`^[1-9][0-9]*:`), "runAsNonRoot needs a number")

	filesystem := mutate.Extract(image)
	defer filesystem.Close()
	files := tar.NewReader(filesystem)
	header, err := files.Next()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(header.Mode&0o005).To(BeEquivalentTo(0o005), "the image's user does not own the file")
	content, err := io.ReadAll(files)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(filepath.Join(dir, header.Name), content, header.FileInfo().Mode())).To(Succeed())

	run := exec.Command(filepath.Join(dir, config.Config.Entrypoint[0]), "manager", "--help")
	run.Env = []string{}
	g.Expect(run.CombinedOutput()).To(ContainSubstring("--leader-elect"))
}

func TestOnlyAStaticLinuxProgramIsTaken(t *testing.T) {
	g := NewWithT(t)
	program := func(machine elf.Machine, segment elf.ProgType) []byte {
		header := elf.Header64{Machine: uint16(machine), Version: 1, Phoff: 64, Phentsize: 56, Phnum: 1}
		copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
		var text bytes.Buffer
		g.Expect(binary.Write(&text, binary.LittleEndian, header)).To(Succeed())
		g.Expect(binary.Write(&text, binary.LittleEndian, elf.Prog64{Type: uint32(segment)})).To(Succeed())
		return text.Bytes()
	}
	g.Expect(staticArchitecture(program(elf.EM_AARCH64, elf.PT_LOAD))).To(Equal("arm64"))
	g.Expect(staticArchitecture(program(elf.EM_X86_64, elf.PT_INTERP))).Error().To(MatchError(ContainSubstring("CGO_ENABLED=0")))
	g.Expect(staticArchitecture(program(elf.EM_MIPS, elf.PT_LOAD))).Error().To(MatchError(ContainSubstring("EM_MIPS")))
	g.Expect(staticArchitecture([]byte("#!/bin/sh\necho not a program\n"))).Error().To(MatchError(ContainSubstring("GOOS=linux")))
}

func TestTheDockerfileBuildsAsMakeDoes(t *testing.T) {
	g := NewWithT(t)
	dockerfile, err := os.ReadFile("../../Dockerfile")
	g.Expect(err).NotTo(HaveOccurred())
	recipe, err := exec.CommandContext(t.Context(), "make", "-C", "../..", "--dry-run", "image-binary").Output()
	g.Expect(err).NotTo(HaveOccurred())
	build := regexp.MustCompile(`go build .* -o `).Find(recipe)
	g.Expect(build).NotTo(BeEmpty())
	g.Expect(string(dockerfile)).To(ContainSubstring(string(build)))
}
