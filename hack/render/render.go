// Package render builds the kustomizations under config/, for the installer, the bundle and the tests.
package render

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// Objects returns what `kubectl kustomize dir` prints: namespaces and CRDs first, so that they apply in order.
func Objects(dir string) ([]*unstructured.Unstructured, error) {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionLegacy
	built, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		return nil, fmt.Errorf("render %s: %w", dir, err)
	}
	objects := make([]*unstructured.Unstructured, built.Size())
	for i, resource := range built.Resources() {
		// Through JSON, because an Unstructured must hold int64 where YAML gives int.
		text, err := resource.MarshalJSON()
		if err == nil {
			objects[i] = &unstructured.Unstructured{}
			err = objects[i].UnmarshalJSON(text)
		}
		if err != nil {
			return nil, fmt.Errorf("render %s: %s: %w", dir, resource.CurId(), err)
		}
	}
	return objects, nil
}
