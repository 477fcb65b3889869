package sandbox

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

var errExited = errors.New("exited")

// process is a child whose output is appended to a log file.
type process struct {
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

func startProcess(log string, env []string, program string, args ...string) (*process, error) {
	output, err := os.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = env, output, output, tiedToParent()
	p := &process{cmd: cmd, log: log, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The parent-death signal follows the thread that forked, so that thread must outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.done)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // ProcessState holds the outcome.
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

func (p *process) running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Signal(syscall.SIGKILL) // It fails only if the process is gone.
	<-p.done
}

// await waits for check to pass, but not for a process that has died.
func (p *process) await(ctx context.Context, check func() error) error {
	err := Await(ctx, func() error {
		if !p.running() {
			return fmt.Errorf("%w: %s", errExited, p.cmd.ProcessState)
		}
		return check()
	})
	if err != nil {
		const tail = 4000
		log, _ := os.ReadFile(p.log)
		return fmt.Errorf("%s: %w\n%s", filepath.Base(p.cmd.Path), err, log[max(0, len(log)-tail):])
	}
	return nil
}

// FreePort returns a loopback port for a child to listen on. It is below the range that the kernel
// gives to outgoing connections, one of which could otherwise take it first.
func FreePort() (int, error) {
	var err error
	for range 100 {
		port := 12000 + rand.IntN(18000)
		var listener net.Listener
		if listener, err = net.Listen("tcp", loopback(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, err
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }
