package controllers

import (
	"cmp"
	"fmt"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/sluice-operator/sluice/controllers/remedy"
)

func setupRemedy(e env) error {
	control, namespace, err := controlCluster(e.controlKubeconfig)
	if err != nil {
		return fmt.Errorf("reading --control-kubeconfig %s: %w", e.controlKubeconfig, err)
	}
	records, err := remedy.NewStore(e.ctx, e.manager, control, cmp.Or(namespace, e.namespace))
	if err != nil {
		return err
	}
	return remedy.Setup(e.manager, remedy.Options{View: e.view, Providers: e.providers, Records: records})
}

// controlCluster returns the cluster and namespace of a kubeconfig's current context, or nothing for no path.
func controlCluster(path string) (*rest.Config, string, error) {
	if path == "" {
		return nil, "", nil
	}
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	if err != nil {
		return nil, "", err
	}
	current, ok := file.Contexts[file.CurrentContext]
	if !ok {
		return nil, "", fmt.Errorf("it has no context named %q; set current-context", file.CurrentContext)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, "", err
	}
	config.QPS = -1 // As for the manager's own cluster, the server's priority and fairness sets the pace.
	return config, current.Namespace, nil
}
