package e2e

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

// excess is a value with one field just past one of its bounds.
type excess struct {
	path, limit string
	value       any
}

// excesses returns one for each length, count and range in a schema.
func excesses(schema apiextensionsv1.JSONSchemaProps) (all []excess) {
	past := func(limit int64, value any) { all = append(all, excess{limit: fmt.Sprint(limit), value: value}) }
	within := func(inner apiextensionsv1.JSONSchemaProps, path string, wrap func(any) any) {
		for _, e := range excesses(inner) {
			all = append(all, excess{path + e.path, e.limit, wrap(e.value)})
		}
	}
	if limit := schema.MaxLength; limit != nil && schema.Enum == nil {
		past(*limit, strings.Repeat("a", int(*limit)+1))
	}
	if limit := schema.Maximum; limit != nil {
		past(int64(*limit), int64(*limit)+1)
	}
	if limit := schema.Minimum; limit != nil {
		past(int64(*limit), int64(*limit)-1)
	}
	if limit := schema.MaxItems; limit != nil {
		var item any = "a"
		if schema.Items.Schema.Type == "object" {
			item = map[string]any{}
		}
		past(*limit, slices.Repeat([]any{item}, int(*limit)+1))
	}
	if limit := schema.MaxProperties; limit != nil {
		entries := map[string]any{}
		for _, key := range sandbox.Names("key", int(*limit)+1) {
			entries[key] = "a"
		}
		past(*limit, entries)
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		within(schema.Properties[name], "."+name, func(value any) any { return map[string]any{name: value} })
	}
	if schema.Items != nil {
		within(*schema.Items.Schema, "[0]", func(value any) any { return []any{value} })
	}
	if schema.AdditionalProperties != nil {
		within(*schema.AdditionalProperties.Schema, ".key", func(value any) any { return map[string]any{"key": value} })
	}
	return all
}

var _ = Describe("A spec past a limit", func() {
	offer := func(kind string, spec any) error {
		return sb.Client.Create(ctx, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": v1alpha1.GroupVersion.String(), "kind": kind, "metadata": map[string]any{"name": "past"}, "spec": spec,
		}}, client.DryRunAll)
	}

	It("is refused with the field and the limit, for every bound in the schemas", func() {
		for _, kind := range []string{"nodedrains", "scaledownpolicies", "remedypolicies"} {
			var crd apiextensionsv1.CustomResourceDefinition
			Expect(sb.Client.Get(ctx, client.ObjectKey{Name: kind + "." + v1alpha1.GroupVersion.Group}, &crd)).To(Succeed())
			all := excesses(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"])
			Expect(all).NotTo(BeEmpty())
			GinkgoWriter.Println(kind, "have", len(all), "bounds")
			for _, e := range all {
				Expect(offer(crd.Spec.Names.Kind, e.value)).To(MatchError(MatchRegexp(
					`spec%s: [^,]*(more than|at most|or equal to) %s\b`, regexp.QuoteMeta(e.path), e.limit)), "%s%s", kind, e.path)
			}
		}
	})

	It("is refused with the limit, for the ranges that rules hold", func() {
		const pool, remedy = "nodeSelector: {matchLabels: {a: b}}, ", "nodeSelector: {matchLabels: {a: b}}, provider: {type: AWS}, "
		for _, c := range []struct{ kind, spec, most, past, message string }{
			{"NodeDrain", "nodeNames: [a], maxConcurrent: %s", "1000", "1001", "from 1 to 1000,"},
			{"NodeDrain", "nodeNames: [a], maxConcurrent: %s", "100%", "101%", "to 100%"},
			{"ScaleDownPolicy", pool + "maxNodesPerRound: %s", "1000", "1001", "from 1 to 1000,"},
			{"ScaleDownPolicy", pool + "maxEmptyNodesPerRound: %s", "1000", "1001", "from 1 to 1000,"},
			{"ScaleDownPolicy", pool + "drain: {maxConcurrent: %s}", "1000", "1001", "from 1 to 1000,"},
			{"ScaleDownPolicy", pool + "maxUnreadyNodes: %s", "100000", "100001", "from 1 to 100000,"},
			{"ScaleDownPolicy", pool + "utilizationThreshold: %s", "100%", "101%", "to 100%"},
			{"RemedyPolicy", remedy + "maxUnhealthy: %s", "10000", "10001", "from 1 to 10000,"},
			{"RemedyPolicy", remedy + "maxUnhealthy: %s", "100%", "101%", "to 100%"},
		} {
			with := func(value string) (spec map[string]any) {
				Expect(yaml.Unmarshal(fmt.Appendf(nil, "{"+c.spec+"}", value), &spec)).To(Succeed())
				return spec
			}
			Expect(offer(c.kind, with(c.most))).To(Succeed(), c.spec)
			Expect(offer(c.kind, with(c.past))).To(MatchError(ContainSubstring(c.message)), c.spec)
		}
	})
})
