package sandbox

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/hack/render"
)

// Install applies what config/default ships, except the Deployment: StartManager stands in for that.
func (s *Sandbox) Install(ctx context.Context) error {
	objects, err := render.Objects(filepath.Join(Root(), "config", "default"))
	if err != nil {
		return err
	}
	return s.Apply(ctx, slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetKind() == "Deployment" })...)
}

// Apply applies manifests server-side, and returns once the kinds of any CRDs among them are served.
func (s *Sandbox) Apply(ctx context.Context, objects ...*unstructured.Unstructured) error {
	var lists []schema.GroupVersionKind
	for _, object := range objects {
		if err := s.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("sandbox"), client.ForceOwnership); err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
		if object.GetKind() == "CustomResourceDefinition" {
			var crd apiextensionsv1.CustomResourceDefinition
			if err := s.Client.Scheme().Convert(object, &crd, nil); err != nil {
				return err
			}
			lists = append(lists, schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Status.StoredVersions[0], Kind: crd.Spec.Names.ListKind})
		}
	}
	return InParallel(lists, func(kind schema.GroupVersionKind) error {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		return Await(ctx, func() error { return s.Client.List(ctx, list) })
	})
}
