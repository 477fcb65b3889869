package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func v1Resources(group string, names ...string) []schema.GroupVersionResource {
	var resources []schema.GroupVersionResource
	for _, name := range names {
		resources = append(resources, schema.GroupVersionResource{Group: group, Version: "v1", Resource: name})
	}
	return resources
}

var (
	// admissionResources go first, since they could refuse the other deletions.
	admissionResources = v1Resources("admissionregistration.k8s.io",
		"validatingwebhookconfigurations", "mutatingwebhookconfigurations", "validatingadmissionpolicybindings", "validatingadmissionpolicies")
	// scenarioResources list owners before what they would make again.
	scenarioResources = slices.Concat(
		v1Resources("policy", "poddisruptionbudgets"),
		v1Resources("autoscaling", "horizontalpodautoscalers"),
		v1Resources("apps", "deployments", "replicasets", "statefulsets", "daemonsets", "controllerrevisions"),
		v1Resources("batch", "jobs"),
		v1Resources("", "services", "pods", "nodes", "persistentvolumeclaims", "persistentvolumes", "resourcequotas", "limitranges", "configmaps", "secrets"),
		v1Resources("discovery.k8s.io", "endpointslices"),
		v1Resources("storage.k8s.io", "volumeattachments", "storageclasses", "csinodes", "csidrivers"),
		v1Resources("scheduling.k8s.io", "priorityclasses"),
	)
)

// Reset empties the cluster of nodes, workloads, volumes, webhooks, ConfigMaps, Secrets, Events and every
// custom resource, without regard for finalizers. CRDs, RBAC and namespaces stay, and so do managers.
func (s *Sandbox) Reset(ctx context.Context) error {
	api, err := metadata.NewForConfig(s.configWithToken(s.credentials.clusterToken))
	if err != nil {
		return err
	}
	var crds apiextensionsv1.CustomResourceDefinitionList
	if err := s.Client.List(ctx, &crds); err != nil {
		return err
	}
	var custom []schema.GroupVersionResource
	for _, crd := range crds.Items {
		custom = append(custom, schema.GroupVersionResource{Group: crd.Spec.Group, Version: crd.Status.StoredVersions[0], Resource: crd.Spec.Names.Plural})
	}
	// Controllers may still create something from their caches, so go round until a pass finds nothing.
	err = Await(ctx, func() error {
		var errs []error
		for _, resource := range slices.Concat(admissionResources, custom, scenarioResources) {
			errs = append(errs, purge(ctx, api.Resource(resource), resource.Resource))
		}
		return errors.Join(errs...)
	})
	if err != nil {
		return err
	}
	if s.Kubelets != nil {
		s.Kubelets.reset(s.options.Delays)
	}
	return Await(ctx, func() error { return s.resetNamespaces(ctx) })
}

// purge deletes a resource's objects. It returns nil only if there were none.
func purge(ctx context.Context, api metadata.Getter, resource string) error {
	list, err := api.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	objects := slices.DeleteFunc(list.Items, func(o metav1.PartialObjectMetadata) bool { return permanent(resource, &o) })
	if len(objects) == 0 {
		return nil
	}
	err = InParallel(objects, func(o metav1.PartialObjectMetadata) error {
		api := api.Namespace(o.Namespace)
		err := api.Delete(ctx, o.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(metav1.DeletePropagationBackground)})
		if err == nil && len(o.Finalizers) > 0 {
			_, err = api.Patch(ctx, o.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
		}
		return client.IgnoreNotFound(err)
	})
	return errors.Join(fmt.Errorf("%d %s were left", len(objects), resource), err)
}

func permanent(resource string, o metav1.Object) bool {
	switch resource {
	case "services", "endpointslices":
		return o.GetName() == "kubernetes"
	case "configmaps":
		return o.GetNamespace() == metav1.NamespaceSystem
	case "priorityclasses":
		return strings.HasPrefix(o.GetName(), "system-")
	}
	return o.GetName() == placerName
}

// resetNamespaces drops Events, and ends the deletion of a namespace sooner than its controller would.
func (s *Sandbox) resetNamespaces(ctx context.Context) error {
	namespaces, err := s.Clientset.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	return InParallel(namespaces.Items, func(namespace corev1.Namespace) error {
		err := s.Client.DeleteAllOf(ctx, &corev1.Event{}, client.InNamespace(namespace.Name))
		if err == nil && namespace.DeletionTimestamp != nil {
			namespace.Finalizers, namespace.Spec.Finalizers = nil, nil
			_, err = s.Clientset.CoreV1().Namespaces().Finalize(ctx, &namespace, metav1.UpdateOptions{})
		}
		return client.IgnoreNotFound(err)
	})
}
