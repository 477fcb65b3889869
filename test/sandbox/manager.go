package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"sync"
	"syscall"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// ManagerNamespace is where the shipped manifests put the manager.
const ManagerNamespace = "sluice-system"

const managerAccount = "sluice-manager"

// ManagerOptions add to how the manager is run.
type ManagerOptions struct {
	// Name is the manager's POD_NAME, by default sluice-manager. Managers that run together need different ones.
	Name string
	// Binary is by default built from the working tree.
	Binary string
	// Args come last, so they override the sandbox's flags.
	Args []string
	// Env holds KEY=value pairs. Nothing is inherited.
	Env []string
	// Proxy, if set, stands between the manager and the API server.
	Proxy *Proxy
	// Config is by default the shipped service account's.
	Config *rest.Config
}

// Manager is `sluice manager` as a child process.
type Manager struct {
	sandbox *Sandbox
	options ManagerOptions

	mutex   sync.Mutex
	process *process
	health  string
}

// ServiceAccountConfig returns a client configuration with a service account's token.
func (s *Sandbox) ServiceAccountConfig(ctx context.Context, namespace, name string) (*rest.Config, error) {
	const week = 7 * 24 * 60 * 60
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(week))}}
	token, err := s.Clientset.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("getting a token for service account %s/%s: %w", namespace, name, err)
	}
	return s.configWithToken(token.Status.Token), nil
}

// StartManager runs the manager and returns once it is ready. Install comes first.
func (s *Sandbox) StartManager(ctx context.Context, options ManagerOptions) (*Manager, error) {
	var err error
	options.Name = cmp.Or(options.Name, managerAccount)
	if options.Binary == "" {
		if options.Binary, err = Binary(); err != nil {
			return nil, err
		}
	}
	if options.Config == nil {
		if options.Config, err = s.ServiceAccountConfig(ctx, ManagerNamespace, managerAccount); err != nil {
			return nil, err
		}
	}
	config := rest.CopyConfig(options.Config)
	if options.Proxy != nil {
		config.Host = options.Proxy.URL
	}
	kubeconfig, err := s.WriteKubeconfig(options.Name, config)
	if err != nil {
		return nil, err
	}
	options.Env = append([]string{"KUBECONFIG=" + kubeconfig, "POD_NAMESPACE=" + ManagerNamespace, "POD_NAME=" + options.Name}, options.Env...)
	m := &Manager{sandbox: s, options: options}
	s.onStop(m.Kill)
	if err := m.Start(ctx); err != nil {
		m.Kill()
		return nil, err
	}
	return m, nil
}

// Launch starts the manager unless it is running, and does not wait for it.
func (m *Manager) Launch() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.process != nil && m.process.running() {
		return nil
	}
	port, err := FreePort()
	if err != nil {
		return err
	}
	m.health = loopback(port)
	args := append([]string{"manager", "--metrics-bind-address=0", "--health-probe-bind-address=" + m.health}, m.options.Args...)
	process, err := startProcess(m.logPath(), slices.Concat(m.sandbox.environment(), m.options.Env), m.options.Binary, args...)
	if err == nil {
		m.process = process
	}
	return err
}

// Start starts the manager unless it is running, and returns once it is ready.
func (m *Manager) Start(ctx context.Context) error {
	if err := m.Launch(); err != nil {
		return err
	}
	process, health := m.current()
	return process.await(ctx, func() error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+health+"/readyz", nil)
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("/readyz answers %s", response.Status)
		}
		return nil
	})
}

func (m *Manager) current() (*process, string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.process, m.health
}

// Kill sends SIGKILL and returns once the process is gone. A proxy's callback may call it.
func (m *Manager) Kill() {
	if process, _ := m.current(); process != nil {
		process.kill()
	}
}

// Stop sends SIGTERM and waits. It is an error if the manager does not then exit cleanly.
func (m *Manager) Stop(ctx context.Context) error {
	process, _ := m.current()
	if !process.running() {
		return nil
	}
	if err := process.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	select {
	case <-process.done:
	case <-ctx.Done():
		process.kill()
	}
	if state := process.cmd.ProcessState; !state.Success() {
		return fmt.Errorf("after SIGTERM the manager ended with %s", state)
	}
	return nil
}

// Restart kills the manager and starts it again.
func (m *Manager) Restart(ctx context.Context) error {
	m.Kill()
	return m.Start(ctx)
}

// Running tells whether the process is alive.
func (m *Manager) Running() bool {
	process, _ := m.current()
	return process.running()
}

// PID is that of the latest process.
func (m *Manager) PID() int {
	process, _ := m.current()
	return process.cmd.Process.Pid
}

func (m *Manager) logPath() string { return m.sandbox.path(m.options.Name + ".log") }

// Log returns what the manager has written, across restarts.
func (m *Manager) Log() string {
	log, err := os.ReadFile(m.logPath())
	if err != nil {
		return err.Error()
	}
	return string(log)
}

// crashPattern finds what a manager survives or is restarted after, and a test would therefore miss.
var crashPattern = regexp.MustCompile(`(?m)^.*(WARNING: DATA RACE|Observed a panic).*|^(panic|fatal error): .*`)

// Crashes returns the lines of the log that tell of a panic or a data race.
func (m *Manager) Crashes() []string { return crashPattern.FindAllString(m.Log(), -1) }

// ClearLog forgets what the manager has written so far.
func (m *Manager) ClearLog() error { return os.Truncate(m.logPath(), 0) }
