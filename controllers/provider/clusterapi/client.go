package clusterapi

import (
	"errors"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/provider"
	"github.com/sluice-operator/sluice/controllers/provider/access"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=list;patch;delete
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinesets;machinedeployments,verbs=get;patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=get

// New returns the provider for the management cluster in the Secret, or else for the manager's own cluster. It
// makes no request.
func New(settings provider.Settings, own *rest.Config, view *cluster.View) (*Provider, error) {
	p := &Provider{view: view}
	config := own
	if settings.Secret != nil {
		if err := settings.Require("kubeconfig"); err != nil {
			return nil, err
		}
		var err error
		if config, err = load(settings.Get("kubeconfig")); err != nil {
			return nil, err
		}
		p.namespace = settings.Get("namespace")
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clusterv1.AddToScheme(scheme), authorizationv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	mapper := meta.NewDefaultRESTMapper(nil)
	for _, kind := range []string{"Cluster", "Machine", kindSet, kindDeployment} {
		mapper.Add(clusterv1.GroupVersion.WithKind(kind), meta.RESTScopeNamespace)
	}
	mapper.Add(authorizationv1.SchemeGroupVersion.WithKind("SelfSubjectAccessReview"), meta.RESTScopeRoot)
	var err error
	p.client, err = client.New(config, client.Options{Scheme: scheme, Mapper: mapper})
	p.access = access.New(p.client)
	return p, err
}

// load never passes on the parser's errors, which quote the text.
func load(kubeconfig string) (*rest.Config, error) {
	file, err := clientcmd.Load([]byte(kubeconfig))
	if err != nil {
		return nil, errors.New("kubeconfig does not parse")
	}
	for _, user := range file.AuthInfos {
		if user.Exec != nil || user.AuthProvider != nil || user.TokenFile != "" || user.ClientKey != "" || user.ClientCertificate != "" {
			return nil, errors.New("kubeconfig names a program or a file of the manager; embed a token or a client certificate")
		}
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, errors.New("kubeconfig is incomplete; it needs a current context with a server and a user")
	}
	config.QPS = -1 // As for the manager's own cluster, the server's priority and fairness sets the pace.
	return config, nil
}

func explain(action string, err error) error {
	if err == nil {
		return nil
	}
	explained := fmt.Errorf("%s: %w", action, provider.Unanswered(err))
	if apierrors.IsTooManyRequests(err) {
		return provider.Throttle(explained, nil)
	}
	return explained
}
