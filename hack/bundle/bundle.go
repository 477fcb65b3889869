package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	operators "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/sluice-operator/sluice/hack/render"
)

const (
	packageName = "sluice"
	channel     = "candidate"
	// manager names the service account, its roles and their bindings. OLM makes them all from the CSV.
	manager = "sluice-manager"
)

var annotations = map[string]string{
	"operators.operatorframework.io.bundle.mediatype.v1":       "registry+v1",
	"operators.operatorframework.io.bundle.manifests.v1":       "manifests/",
	"operators.operatorframework.io.bundle.metadata.v1":        "metadata/",
	"operators.operatorframework.io.bundle.package.v1":         packageName,
	"operators.operatorframework.io.bundle.channels.v1":        channel,
	"operators.operatorframework.io.bundle.channel.default.v1": channel,
}

const catalogDockerfile = `FROM scratch
LABEL operators.operatorframework.io.index.configs.v1=/configs
COPY catalog /configs/
`

type release struct{ version, image, bundleImage string }

// files returns the text of each file of the bundle, by its path in bundle/.
func (r release) files(root string) (map[string][]byte, error) {
	objects, err := render.Install(root, r.image)
	if err != nil {
		return nil, err
	}
	csv, err := r.csv(root, objects)
	if err != nil {
		return nil, err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(csv)
	if err != nil {
		return nil, err
	}
	delete(fields, "status")
	documents := map[string][]any{
		"manifests/sluice.clusterserviceversion.yaml": {fields},
		"metadata/annotations.yaml":                   {map[string]any{"annotations": annotations}},
		"catalog/sluice/catalog.yaml":                 r.catalog(csv),
	}
	for _, object := range objects {
		if shipped(object) {
			object.SetNamespace("") // The installer picks it.
			documents[fmt.Sprintf("manifests/%s.%s.yaml", object.GetName(), strings.ToLower(object.GetKind()))] = []any{object}
		}
	}
	files := map[string][]byte{"Dockerfile": dockerfile(), "catalog.Dockerfile": []byte(catalogDockerfile)}
	for path, values := range documents {
		if files[path], err = render.Write(values...); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// shipped reports whether an object goes in the bundle as a manifest of its own.
func shipped(object *unstructured.Unstructured) bool {
	switch object.GetKind() {
	case "Namespace", "Deployment":
		return false
	case "ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding":
		return object.GetName() != manager
	}
	return true
}

func dockerfile() []byte {
	text := []byte("FROM scratch\n")
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		text = fmt.Appendf(text, "LABEL %s=%s\n", key, annotations[key])
	}
	return append(text, "COPY manifests /manifests/\nCOPY metadata /metadata/\n"...)
}

// catalog returns the entries of a file-based catalog that holds this one release.
func (r release) catalog(csv *operators.ClusterServiceVersion) []any {
	type entry = map[string]any
	properties := []entry{{"type": "olm.package", "value": entry{"packageName": packageName, "version": r.version}}}
	for _, crd := range csv.Spec.CustomResourceDefinitions.Owned {
		_, group, _ := strings.Cut(crd.Name, ".")
		properties = append(properties, entry{"type": "olm.gvk", "value": entry{"group": group, "version": crd.Version, "kind": crd.Kind}})
	}
	return []any{
		entry{"schema": "olm.package", "name": packageName, "defaultChannel": channel, "icon": csv.Spec.Icon[0]},
		entry{"schema": "olm.channel", "package": packageName, "name": channel, "entries": []entry{{"name": csv.Name}}},
		entry{
			"schema": "olm.bundle", "package": packageName, "name": csv.Name, "image": r.bundleImage, "properties": properties,
			"relatedImages": []entry{{"name": "bundle", "image": r.bundleImage}, {"name": "manager", "image": r.image}},
		},
	}
}
