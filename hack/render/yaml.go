package render

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// Install returns the objects of config/default under root, with the manager's image replaced unless image is empty.
func Install(root, image string) ([]*unstructured.Unstructured, error) {
	objects, err := Objects(root + "/config/default")
	if err != nil || image == "" {
		return objects, err
	}
	i := slices.IndexFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetKind() == "Deployment" })
	if i < 0 {
		return nil, errors.New("config/default has no Deployment")
	}
	containers, _, _ := unstructured.NestedFieldNoCopy(objects[i].Object, "spec", "template", "spec", "containers")
	containers.([]any)[0].(map[string]any)["image"] = image
	return objects, nil
}

// Write returns the values as a stream of YAML documents.
func Write[T any](values ...T) ([]byte, error) {
	documents := make([][]byte, len(values))
	for i, value := range values {
		var err error
		if documents[i], err = yaml.Marshal(value); err != nil {
			return nil, err
		}
	}
	return bytes.Join(documents, []byte("---\n")), nil
}

// Read returns the objects in a stream of YAML documents.
func Read(text []byte) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for decoder := utilyaml.NewYAMLToJSONDecoder(bytes.NewReader(text)); ; {
		var object *unstructured.Unstructured
		switch err := decoder.Decode(&object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, fmt.Errorf("document %d: %w", len(objects)+1, err)
		case object != nil:
			objects = append(objects, object)
		}
	}
}

// Files returns the objects in the files that match a pattern, in the order of the files' names.
func Files(pattern string) ([]*unstructured.Unstructured, error) {
	paths, err := filepath.Glob(pattern)
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		found, err := Read(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		objects = append(objects, found...)
	}
	return objects, nil
}
