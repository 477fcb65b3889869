package sandbox

import (
	"context"
	"errors"
	"net/url"
	"os"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

var controllers = []string{
	"deployment-controller", "replicaset-controller", "statefulset-controller", "daemonset-controller", "job-controller",
	"disruption-controller", "endpointslice-controller", "namespace-controller", "garbage-collector-controller",
	"pod-garbage-collector-controller", "resourcequota-controller", "serviceaccount-controller",
	"persistentvolume-binder-controller", "persistentvolumeclaim-protection-controller",
	"persistentvolume-protection-controller", "clusterrole-aggregation-controller", "horizontal-pod-autoscaler-controller",
}

// launch starts a program of the control plane. Collecting garbage less often trades a little memory for CPU.
func (s *Sandbox) launch(name, program string, args ...string) (*process, error) {
	p, err := startProcess(s.path(name+".log"), append(s.environment(), "GOGC=200"), program, args...)
	if err == nil {
		s.onStop(p.kill)
	}
	return p, err
}

func (s *Sandbox) startEtcd() error {
	clientPort, clientErr := FreePort()
	peerPort, peerErr := FreePort()
	if err := errors.Join(clientErr, peerErr); err != nil {
		return err
	}
	s.etcd = "http://" + loopback(clientPort)
	peer := "http://" + loopback(peerPort)
	_, err := s.launch("etcd", s.programs.etcd,
		"--data-dir="+s.path("etcd"), "--unsafe-no-fsync", "--log-level=error", "--quota-backend-bytes=8000000000",
		"--listen-client-urls="+s.etcd, "--advertise-client-urls="+s.etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	return err
}

func (s *Sandbox) startAPIServer(ctx context.Context) error {
	if err := s.startEtcd(); err != nil {
		return err
	}
	address, err := url.Parse(s.Config.Host)
	if err != nil {
		return err
	}
	// Pods need not wait for their service account, and only the lifecycle controller would lift the not-ready taint.
	disabled := "ServiceAccount"
	if !s.options.NodeLifecycle {
		disabled += ",TaintNodesByCondition"
	}
	args := []string{
		"--etcd-servers=" + s.etcd, "--bind-address=127.0.0.1", "--secure-port=" + address.Port(),
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16",
		"--tls-cert-file=" + s.path("tls.crt"), "--tls-private-key-file=" + s.path("tls.key"),
		"--token-auth-file=" + s.path("tokens.csv"), "--authorization-mode=RBAC",
		"--service-account-issuer=" + s.Config.Host, "--service-account-key-file=" + s.path("signing.key"),
		"--service-account-signing-key-file=" + s.path("signing.key"),
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement", "--disable-admission-plugins=" + disabled,
		"--allow-privileged",
	}
	if s.options.Audit {
		if err := os.WriteFile(s.path("audit.yaml"), []byte(auditPolicy), 0o600); err != nil {
			return err
		}
		// A size that the log never reaches, because rotation would move the offsets that AuditMark gives out.
		args = append(args, "--audit-policy-file="+s.path("audit.yaml"), "--audit-log-path="+s.path(auditLog), "--audit-log-maxsize=100000")
	}
	return s.runAPIServer(ctx, append(args, s.options.APIServerArgs...))
}

func (s *Sandbox) runAPIServer(ctx context.Context, args []string) (err error) {
	if s.apiServer, err = s.launch("kube-apiserver", s.programs.kubernetes("kube-apiserver"), args...); err != nil {
		return err
	}
	return s.apiServer.await(ctx, func() error {
		return s.Clientset.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
}

// RestartAPIServer kills the API server and returns once a new one serves at the same address.
func (s *Sandbox) RestartAPIServer(ctx context.Context) error {
	s.apiServer.kill()
	if err := s.dropTornAuditLine(); err != nil {
		return err
	}
	return s.runAPIServer(ctx, s.apiServer.cmd.Args[1:])
}

func (s *Sandbox) startControllers(context.Context) error {
	kubeconfig, err := s.WriteKubeconfig(clusterUser, s.configWithToken(s.credentials.clusterToken))
	if err != nil {
		return err
	}
	args := []string{"--kubeconfig=" + kubeconfig, "--kube-api-qps=1000", "--kube-api-burst=1000", "--secure-port=0", "--leader-elect=false"}
	if _, err := s.launch("kube-scheduler", s.programs.kubernetes("kube-scheduler"), args...); err != nil {
		return err
	}
	// A claim that the binder sees before its volume waits for the next sync.
	args = append(args, "--pvclaimbinder-sync-period=1s")
	enabled := strings.Join(controllers, ",")
	if s.options.NodeLifecycle {
		enabled += ",node-lifecycle-controller,taint-eviction-controller"
		args = append(args, "--node-monitor-period=1s", "--node-monitor-grace-period=10s", "--node-eviction-rate=100")
	}
	_, err = s.launch("kube-controller-manager", s.programs.kubernetes("kube-controller-manager"), append(args, "--controllers="+enabled)...)
	return err
}

// awaitControllers runs a workload, since the controllers and the scheduler serve no health checks here.
func (s *Sandbox) awaitControllers(ctx context.Context) error {
	probe := []client.Object{Node("probe").Obj(), Deployment("probe").StartDelay(0).Obj(), Budget("probe").MaxUnavailable(1).Obj()}
	if err := s.Run(ctx, probe...); err != nil {
		return err
	}
	return s.Reset(ctx)
}
