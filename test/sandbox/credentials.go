package sandbox

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// The users that the audit log names. The controllers, the scheduler and the kubelets share one, which it leaves out.
const (
	AdminUser   = "admin"
	ManagerUser = "system:serviceaccount:" + ManagerNamespace + ":" + managerAccount
	clusterUser = "cluster"
)

// credentials hold one certificate for 127.0.0.1, which the API server, webhooks and proxies all serve.
type credentials struct {
	certificate         []byte
	keyPair             tls.Certificate
	token, clusterToken string
}

func (s *Sandbox) writeCredentials(context.Context) error {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	keyPair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	s.credentials = credentials{certificate: certificate, keyPair: keyPair, token: rand.Text(), clusterToken: rand.Text()}
	tokens := s.credentials.token + "," + AdminUser + ",1,system:masters\n" +
		s.credentials.clusterToken + "," + clusterUser + ",2,system:masters\n"
	return errors.Join(
		os.WriteFile(s.path("tls.crt"), certificate, 0o600),
		os.WriteFile(s.path("tls.key"), key, 0o600),
		os.WriteFile(s.path("signing.key"), signingKey, 0o600),
		os.WriteFile(s.path("tokens.csv"), []byte(tokens), 0o600),
	)
}

func (s *Sandbox) configWithToken(token string) *rest.Config {
	config := rest.CopyConfig(s.Config)
	config.BearerToken = token
	return config
}

// ConfigFor returns an administrator whose requests the audit log shows under its own name.
func (s *Sandbox) ConfigFor(user string) *rest.Config {
	config := rest.CopyConfig(s.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: []string{"system:masters"}}
	return config
}

// WriteKubeconfig stores one of the sandbox's configs in Dir and returns the file's path.
func (s *Sandbox) WriteKubeconfig(name string, config *rest.Config) (string, error) {
	const entry = "sandbox"
	path := s.path(name + ".kubeconfig")
	return path, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{entry: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{entry: {
			Token: config.BearerToken, Impersonate: config.Impersonate.UserName, ImpersonateGroups: config.Impersonate.Groups,
		}},
		Contexts:       map[string]*clientcmdapi.Context{entry: {Cluster: entry, AuthInfo: entry}},
		CurrentContext: entry,
	}, path)
}

// serve runs a handler on loopback under the sandbox's certificate, until Stop.
func (s *Sandbox) serve(handler http.Handler) string {
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{Certificates: []tls.Certificate{s.credentials.keyPair}}
	// Clients are killed on purpose, often in mid-request.
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	s.onStop(func() { _ = server.Config.Close() })
	return server.URL
}
