package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	operators "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/hack/render"
)

// csv completes config/olm/csv.yaml with the install's objects and the samples.
func (r release) csv(root string, objects []*unstructured.Unstructured) (*operators.ClusterServiceVersion, error) {
	base, err := os.ReadFile(root + "/config/olm/csv.yaml")
	if err != nil {
		return nil, err
	}
	csv := &operators.ClusterServiceVersion{}
	if err := yaml.UnmarshalStrict(base, csv); err != nil {
		return nil, err
	}
	if csv.Spec.Version.Version, err = semver.Parse(r.version); err != nil {
		return nil, fmt.Errorf("version %q: %w", r.version, err)
	}
	csv.Name = packageName + ".v" + r.version
	csv.Annotations["containerImage"] = r.image
	csv.Spec.RelatedImages = []operators.RelatedImage{{Name: "manager", Image: r.image}}
	if csv.Annotations["alm-examples"], err = examples(root); err != nil {
		return nil, err
	}
	if csv.Spec.InstallStrategy, err = strategy(objects); err != nil {
		return nil, err
	}
	crds, err := render.CRDs(objects)
	for _, crd := range crds {
		csv.Spec.CustomResourceDefinitions.Owned = append(csv.Spec.CustomResourceDefinitions.Owned, describe(crd))
	}
	return csv, err
}

// examples returns the samples. A console offers the first of each kind.
func examples(root string) (string, error) {
	samples, err := render.Files(root + "/config/samples/*.yaml")
	if err != nil {
		return "", err
	}
	text, err := json.MarshalIndent(samples, "", "  ")
	return string(text), err
}

func strategy(objects []*unstructured.Unstructured) (operators.NamedInstallStrategy, error) {
	objects = slices.DeleteFunc(slices.Clone(objects), shipped)
	deployments, deploymentsErr := render.OfKind[appsv1.Deployment](objects, "Deployment")
	clusterRoles, clusterRolesErr := render.OfKind[rbacv1.ClusterRole](objects, "ClusterRole")
	roles, rolesErr := render.OfKind[rbacv1.Role](objects, "Role")
	var spec operators.StrategyDetailsDeployment
	for _, d := range deployments {
		spec.DeploymentSpecs = append(spec.DeploymentSpecs, operators.StrategyDeploymentSpec{Name: d.Name, Label: d.Labels, Spec: d.Spec})
	}
	for _, role := range clusterRoles {
		spec.ClusterPermissions = append(spec.ClusterPermissions, operators.StrategyDeploymentPermissions{ServiceAccountName: manager, Rules: role.Rules})
	}
	for _, role := range roles {
		spec.Permissions = append(spec.Permissions, operators.StrategyDeploymentPermissions{ServiceAccountName: manager, Rules: role.Rules})
	}
	return operators.NamedInstallStrategy{StrategyName: operators.InstallStrategyNameDeployment, StrategySpec: spec},
		errors.Join(deploymentsErr, clusterRolesErr, rolesErr)
}

// describe gives a console the words for a kind and for each field of its spec and status.
func describe(crd *apiextensionsv1.CustomResourceDefinition) operators.CRDDescription {
	version := crd.Spec.Versions[0]
	schema := version.Schema.OpenAPIV3Schema
	description := operators.CRDDescription{
		Name: crd.Name, Version: version.Name, Kind: crd.Spec.Names.Kind,
		DisplayName: title(crd.Spec.Names.Kind), Description: render.Prose(schema.Description),
	}
	spec, status := schema.Properties["spec"].Properties, schema.Properties["status"].Properties
	for _, name := range slices.Sorted(maps.Keys(spec)) {
		description.SpecDescriptors = append(description.SpecDescriptors, operators.SpecDescriptor{
			Path: name, DisplayName: title(name), Description: render.Prose(spec[name].Description), XDescriptors: specWidgets[spec[name].Type],
		})
	}
	for _, name := range slices.Sorted(maps.Keys(status)) {
		description.StatusDescriptors = append(description.StatusDescriptors, operators.StatusDescriptor{
			Path: name, DisplayName: title(name), Description: render.Prose(status[name].Description), XDescriptors: statusWidgets[name],
		})
	}
	return description
}

var (
	specWidgets = map[string][]string{
		"boolean": {"urn:alm:descriptor:com.tectonic.ui:booleanSwitch"},
		"integer": {"urn:alm:descriptor:com.tectonic.ui:number"},
	}
	statusWidgets = map[string][]string{
		"conditions": {"urn:alm:descriptor:io.kubernetes.conditions"},
		"phase":      {"urn:alm:descriptor:io.kubernetes.phase"},
	}
	wordBreak = regexp.MustCompile(`([a-z])([A-Z])`)
)

// title turns nodeNames into Node Names.
func title(name string) string {
	return strings.ToUpper(name[:1]) + wordBreak.ReplaceAllString(name, "$1 $2")[1:]
}
