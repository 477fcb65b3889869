package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
)

// Root returns the top of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

type programs struct{ etcd, kubernetesDir string }

func (p programs) kubernetes(name string) string { return filepath.Join(p.kubernetesDir, name) }

// findPrograms takes the Kubernetes that SLUICE_KUBERNETES names, or else the oldest that make has fetched.
func findPrograms() (programs, error) {
	tools := filepath.Join(Root(), "bin", "tools")
	version := os.Getenv("SLUICE_KUBERNETES")
	if version == "" {
		version = "*"
	}
	pattern := filepath.Join(tools, "kubernetes-"+version, "bin", "kube-apiserver")
	found, err := filepath.Glob(pattern)
	if err != nil {
		return programs{}, err
	}
	if len(found) == 0 {
		return programs{}, fmt.Errorf("there is no %s: run `make sandbox-tools`", pattern)
	}
	return programs{etcd: filepath.Join(tools, "etcd"), kubernetesDir: filepath.Dir(found[0])}, nil
}

// Binary builds sluice from the working tree, once in a process, and returns its path.
func Binary() (string, error) { return buildOnce() }

var buildOnce = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(Root(), "bin", "sandbox")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// Parallel test processes take turns, so that the first links and the others find it done.
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	binary := filepath.Join(dir, "sluice")
	if output, err := exec.Command("go", "build", "-C", Root(), "-buildvcs=false", "-o", binary, ".").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building sluice: %w\n%s", err, output)
	}
	return binary, nil
})

// Command prepares a program to run against the sandbox as an administrator. It dies with this process.
func (s *Sandbox) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(s.environment(), "KUBECONFIG="+s.Kubeconfig)
	cmd.SysProcAttr = tiedToParent()
	return cmd
}

// environment inherits nothing from the user's, so that no child finds a real cluster or a cloud's credentials.
func (s *Sandbox) environment() []string {
	return []string{"HOME=" + s.Dir, "PATH=" + s.programs.kubernetesDir, "AWS_EC2_METADATA_DISABLED=true"}
}

// KubectlPath is the kubectl of the sandbox's version.
func (s *Sandbox) KubectlPath() string { return s.programs.kubernetes("kubectl") }

// Kubectl runs the real kubectl and returns its standard output. The error holds its standard error.
func (s *Sandbox) Kubectl(ctx context.Context, args ...string) (string, error) {
	output, err := s.Command(ctx, s.KubectlPath(), args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("kubectl %q: %w: %s", args, err, exit.Stderr)
	}
	return string(output), err
}
