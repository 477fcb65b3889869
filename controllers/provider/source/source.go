// Package source builds providers from their credentials, and wraps them in what they all need: a metric, a
// steady pace, and errors that hold no secret.
package source

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/provider"
	"github.com/sluice-operator/sluice/controllers/provider/aws"
	"github.com/sluice-operator/sluice/controllers/provider/azure"
	"github.com/sluice-operator/sluice/controllers/provider/clusterapi"
	"github.com/sluice-operator/sluice/controllers/provider/gce"
	"github.com/sluice-operator/sluice/controllers/provider/nodeobject"
)

// +kubebuilder:rbac:groups="",namespace=sluice-system,resources=secrets,verbs=get

// Options are what providers are built from.
type Options struct {
	// Config, Writer and View are those of the manager's own cluster.
	Config *rest.Config
	Writer client.Writer
	View   *cluster.View
	// Secrets reads from the API server, not from a cache.
	Secrets   client.Reader
	Namespace string
	// Settle is the least time between two calls to delete one machine, which lets a cloud's reads show the first.
	Settle time.Duration
}

type source struct {
	Options
	mutex     sync.Mutex
	built     map[v1alpha1.Provider]built
	deletions map[v1alpha1.ProviderType]*deletions
}

type built struct {
	provider.Provider
	// version is that of the Secret.
	version string
}

// New returns a source that keeps each provider, and so its tokens, until its Secret changes.
func New(options Options) provider.Source {
	return (&source{Options: options, built: map[v1alpha1.Provider]built{}, deletions: map[v1alpha1.ProviderType]*deletions{}}).get
}

func (s *source) get(ctx context.Context, spec v1alpha1.Provider) (provider.Provider, error) {
	var settings provider.Settings
	origin, version := "the manager's own identity", ""
	if spec.SecretName != "" {
		origin, settings.Secret = fmt.Sprintf("Secret %s/%s", s.Namespace, spec.SecretName), &corev1.Secret{}
		if err := s.Secrets.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: spec.SecretName}, settings.Secret); err != nil {
			return nil, fmt.Errorf("reading the credentials of provider %s from %s: %w", spec.Type, origin, err)
		}
		version = settings.Secret.ResourceVersion
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if known, ok := s.built[spec]; ok && known.version == version {
		return known.Provider, nil
	}
	if s.deletions[spec.Type] == nil {
		s.deletions[spec.Type] = newDeletions(spec.Type, s.Settle)
	}
	g := &guard{kind: spec.Type, redactor: redactorOf(settings.Secret), deletions: s.deletions[spec.Type]}
	var err error
	if g.inner, err = s.build(ctx, spec.Type, settings); err != nil {
		return nil, fmt.Errorf("provider %s cannot use %s: %w", spec.Type, origin, g.redact(err))
	}
	s.built[spec] = built{g.expose(), version}
	return s.built[spec].Provider, nil
}

func (s *source) build(ctx context.Context, kind v1alpha1.ProviderType, settings provider.Settings) (provider.Provider, error) {
	switch kind {
	case v1alpha1.ProviderNodeObject:
		return nodeobject.New(s.Writer, s.View), nil
	case v1alpha1.ProviderClusterAPI:
		return clusterapi.New(settings, s.Config, s.View)
	case v1alpha1.ProviderAWS:
		return aws.New(ctx, settings)
	case v1alpha1.ProviderAzure:
		return azure.New(settings)
	case v1alpha1.ProviderGCE:
		return gce.New(settings)
	}
	return nil, fmt.Errorf("this release has no provider %q", kind)
}
