package render

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// OfKind returns the objects of one kind as values of its Go type.
func OfKind[T any](objects []*unstructured.Unstructured, kind string) ([]*T, error) {
	var typed []*T
	for _, object := range objects {
		if object.GetKind() == kind {
			value := new(T)
			if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, value, true); err != nil {
				return nil, err
			}
			typed = append(typed, value)
		}
	}
	return typed, nil
}

// CRDs returns the CustomResourceDefinitions among the objects.
func CRDs(objects []*unstructured.Unstructured) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	return OfKind[apiextensionsv1.CustomResourceDefinition](objects, "CustomResourceDefinition")
}

// Prose returns a description from a CRD as one line.
func Prose(description string) string { return strings.Join(strings.Fields(description), " ") }
